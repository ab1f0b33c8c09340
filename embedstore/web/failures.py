"""The library's errors, for people and programs that have no command line."""

import re

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from embedstore.errors import LockedError, NoVectorsError, StoreError, UnknownWordError
from embedstore.storage.database import Database

_FLAG = re.compile(r"(?<![\w\"-])--(?=[a-z])")


def explain(database: Database, request: Request, error: Exception) -> JSONResponse:
    is_missing = isinstance(error, UnknownWordError | NoVectorsError)
    status = 404 if is_missing else 503 if isinstance(error, StoreError) else 400
    if isinstance(error, LockedError):
        return JSONResponse({"detail": "Another process is writing to the store."}, status)
    message = str(error).partition(" Run: ")[0].partition("\n")[0].partition(" Say how to")[0]
    message = message.replace(
        database.name, database.path.name
    )  # the server's folders stay its own
    first, *advice = re.split(r"(?<=[.?])\s(?=[A-Z])", message)
    sentences = [_FLAG.sub("", first), *(each for each in advice if not _FLAG.search(each))]
    body: dict[str, object] = {"detail": " ".join(sentences)}
    if isinstance(error, UnknownWordError):  # the first word in quotes is the unknown one
        body["suggestions"] = re.findall('"([^"]+)"', str(error))[1:]
    return JSONResponse(body, status)


def explain_invalid(request: Request, error: Exception) -> JSONResponse:
    """FastAPI's own answer repeats the input, and fails on one that JSON cannot hold."""
    assert isinstance(error, RequestValidationError)
    faults = (
        f"{'.'.join(map(str, each['loc'][1:]))}: {each['msg']}." for each in error.errors()[:5]
    )
    return JSONResponse({"detail": " ".join(faults).encode(errors="replace").decode()}, 422)
