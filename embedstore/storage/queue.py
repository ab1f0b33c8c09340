"""The order in which those who wait for a store get in.

Locks alone are unfair: overlapping readers would keep a writer out for ever. So whoever must wait
keeps an empty file, a ticket, in a folder beside the store. Tickets give fairness only, never
safety, so one that cannot be written or read is passed over.
"""

import os
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

from embedstore.storage.locks import Deadline, beside

_ABANDONED_SECONDS = 2.0
"""A ticket not renewed for this long is a killed process's. Until then it holds others up."""
_TICKET_NAME = re.compile(r"(\d+)-(read|write)-[0-9a-f]{32}")


class _Ticket(NamedTuple):
    arrival: int
    writes: bool


class Turn:
    """One caller's place in the queue. Closing it gives the place up."""

    def __init__(self, store: Path, deadline: Deadline, *, writes: bool) -> None:
        self.deadline = deadline
        self._folder = beside(store, "queue")
        self._ticket = _Ticket(time.time_ns(), writes)
        self._file: Path | None = None

    def wait(self) -> None:
        """Let those ahead go first, until the deadline."""
        if self._ticket.writes:
            while not self.deadline.is_over and any(t < self._ticket for t in self._tickets()):
                self._keep_place()
                self.deadline.sleep()
        elif writers := [ticket for ticket in self._tickets() if ticket.writes]:
            self._wait_to_read(min(writers))

    def pause(self, seconds: float = 0.02) -> None:
        """Keep the place while sleeping a moment. Past the deadline, raise `LockedError`."""
        self._keep_place()
        self.deadline.pause(seconds)

    def close(self) -> None:
        if self._file is not None:
            with suppress(OSError):
                self._file.unlink()
                self._folder.rmdir()  # only if empty
            self._file = None

    def _keep_place(self) -> None:
        if self._file is None:
            kind = "write" if self._ticket.writes else "read"
            self._file = self._folder / f"{self._ticket.arrival}-{kind}-{uuid4().hex}"
        with suppress(OSError):
            if not self._folder.exists():
                self._make_folder()
            self._file.touch()

    def _wait_to_read(self, first_writer: _Ticket) -> None:
        """Readers go in together, so that a writer sits through one round of reads at most.

        They join the queue only once its first writer is in. Until then earlier reads are in
        flight, and the writers who come meanwhile are waiting for those already.
        """
        while not self.deadline.is_over:
            tickets = self._tickets()
            if first_writer not in tickets or not all(ticket.writes for ticket in tickets):
                break
            self.deadline.sleep()
        place = self._ticket = _Ticket(time.time_ns(), writes=False)
        while not self.deadline.is_over:
            tickets = self._tickets()
            place = min([place, *(ticket for ticket in tickets if not ticket.writes)])
            if not any(ticket < place for ticket in tickets):
                break
            self._keep_place()
            self.deadline.sleep()

    def _tickets(self) -> list[_Ticket]:
        tickets = []
        with suppress(OSError):
            for file in self._folder.iterdir():
                if not (name := _TICKET_NAME.fullmatch(file.name)):
                    continue
                with suppress(OSError):  # its owner has just gone in
                    if abs(time.time() - file.stat().st_mtime) < _ABANDONED_SECONDS:
                        tickets.append(_Ticket(int(name[1]), name[2] == "write"))
                    else:
                        file.unlink()
                        self._folder.rmdir()
        return tickets

    def _make_folder(self) -> None:
        """Open to every account that may write beside the store."""
        parent = self._folder.parent.stat()
        self._folder.mkdir()
        self._folder.chmod(parent.st_mode & 0o7777)
        if hasattr(os, "chown"):
            os.chown(self._folder, -1, parent.st_gid)
