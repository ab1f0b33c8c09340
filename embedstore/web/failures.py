"""The library's errors, for people and programs that have no command line."""

import re

from fastapi import Request
from fastapi.responses import JSONResponse

from embedstore.errors import LockedError, NoVectorsError, StoreError, UnknownWordError

_FLAG = re.compile(r"(?<![\w\"-])--(?=[a-z])")


def explain(request: Request, error: Exception) -> JSONResponse:
    is_missing = isinstance(error, UnknownWordError | NoVectorsError)
    status = 404 if is_missing else 503 if isinstance(error, StoreError) else 400
    if isinstance(error, LockedError):
        return JSONResponse({"detail": "Another process is writing to the store."}, status)
    first, *advice = re.split(r"(?<=[.?])\s(?=[A-Z])", str(error).partition(" Run: ")[0])
    sentences = [_FLAG.sub("", first), *(each for each in advice if not _FLAG.search(each))]
    body: dict[str, object] = {"detail": " ".join(sentences)}
    if isinstance(error, UnknownWordError):  # the first word in quotes is the unknown one
        body["suggestions"] = re.findall('"([^"]+)"', str(error))[1:]
    return JSONResponse(body, status)
