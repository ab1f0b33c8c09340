"""What requests may hold, and how results become JSON."""

import inspect
import json
from dataclasses import is_dataclass
from typing import Annotated, Any

from fastapi import HTTPException, Query, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, Field

Json = dict[str, Any]
Text = Annotated[str, Query(min_length=1, max_length=2000)]
OptionalText = Annotated[str | None, Query(min_length=1, max_length=2000)]
Words = Annotated[list[str], Query(min_length=1, max_length=200)]
Count = Annotated[int, Query(ge=1, le=100)]
Skip = Annotated[int, Query(ge=0, le=10_000)]

MOST_IN_BATCH = 1000
_MOST_BYTES = 2**24


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")

    vectors: Annotated[str | None, Field(max_length=64)] = None


async def check_request(request: Request) -> None:
    """FastAPI would ignore an unknown parameter, and keep the last of a repeated one."""
    parameters = inspect.signature(request.scope["endpoint"]).parameters
    known = [name for name in parameters if name != "body"]
    for name in request.query_params:
        if name not in (*known, "token"):
            takes = ", ".join(known) or "none"
            raise HTTPException(422, f"There is no parameter {name!r}. This takes: {takes}.")
        may_repeat = name in parameters and parameters[name].annotation is Words
        if len(request.query_params.getlist(name)) > 1 and not may_repeat:
            raise HTTPException(422, f"{name!r} is given more than once, and only one can apply.")


def is_too_large(request: Request) -> bool:
    return int(request.headers.get("content-length") or 0) > _MOST_BYTES


def answer(value: Any) -> JSONResponse:
    """Metadata can be nested deeper than FastAPI's encoder can follow, and can hold NaN."""
    text = json.dumps(value, default=lambda each: vars(each) if is_dataclass(each) else str(each))
    return JSONResponse(json.loads(text, parse_constant=lambda name: None))
