"""Who may use the explorer. Every account on a machine can reach its loopback address."""

import os
import re
import secrets
import time

from fastapi import Request, Response

from embedstore.errors import UsageError

_TICKET_SECONDS = 120
"""Long enough for a browser to start on a busy machine."""


class Access:
    """A token, and the two secrets that stand in for it: a browser's cookie, and a ticket."""

    def __init__(self, token: str | None = None) -> None:
        """Without `token`, take that of EMBEDSTORE_TOKEN, or else a random one."""
        if token is None:
            token = os.environ.get("EMBEDSTORE_TOKEN") or _secret()
        if not re.fullmatch("[!-~]+", token):
            raise UsageError(
                "The token (EMBEDSTORE_TOKEN) must be printable ASCII without spaces, so that an "
                "HTTP header can carry it."
            )
        self.token = token
        # Browsers send a cookie to every port of a host, so it must not give a fixed token away.
        self._cookie = _secret()
        self._ticket = ""
        self._ticket_ends = 0.0

    def ticket(self) -> str:
        """A token that works once and soon, for a command line, which other accounts can read."""
        self._ticket, self._ticket_ends = _secret(), time.monotonic() + _TICKET_SECONDS
        return self._ticket

    def admits(self, request: Request) -> bool:
        """Whether the request has any of the secrets. A ticket is used up."""
        in_url = request.query_params.get("token", "")
        if _same(in_url, self._ticket) and time.monotonic() < self._ticket_ends:
            self._ticket_ends = 0.0
            return True
        scheme, _, in_header = request.headers.get("authorization", "").partition(" ")
        return (
            _same(in_url, self.token)
            or (scheme.lower() == "bearer" and _same(in_header.strip(), self.token))
            or _same(request.cookies.get(_cookie_name(request), ""), self._cookie)
        )

    def remember(self, request: Request, response: Response) -> None:
        """Let the browser that made an admitted request go on without the token."""
        response.set_cookie(_cookie_name(request), self._cookie, httponly=True, samesite="strict")


def _secret() -> str:
    return secrets.token_hex(24)


def _same(given: str, secret: str) -> bool:
    # As bytes, because the constant-time comparison refuses text that is not ASCII.
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())


def _cookie_name(request: Request) -> str:
    """Two explorers on one host would otherwise overwrite each other's cookie."""
    return f"embedstore-{request.url.port or 80}"
