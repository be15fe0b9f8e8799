"""Printing from a thread of its own, so that a full pipe or a paused terminal holds up nothing else."""

import errno
import os
import threading
from collections import deque
from collections.abc import Callable
from typing import TextIO

_MOST_WAITING = 10_000
_LAST_WAIT_S = 1.0


class Printer:
    """Past a bound the oldest lines are left out, and counted to ``on_loss``. A ``patient`` one waits instead."""

    def __init__(
        self, stream: TextIO | None, *, on_loss: Callable[[int], None] = lambda _: None, patient: bool = False
    ) -> None:
        self._stream, self._on_loss, self._patient = stream, on_loss, patient
        self._waiting: deque[str] = deque(maxlen=_MOST_WAITING)
        self._changed = threading.Condition()
        self._lost, self._closed = 0, False
        self._failure: OSError | None = None
        self._done = threading.Event()
        threading.Thread(target=self._run, daemon=True).start()

    def print(self, line: str) -> None:
        """Raises what an earlier line met, as when the reader has gone."""
        with self._changed:
            if self._patient:
                self._changed.wait_for(lambda: len(self._waiting) < _MOST_WAITING or self._failure)
            if self._failure:
                raise self._failure
            self._lost += len(self._waiting) == _MOST_WAITING
            self._waiting.append(line)
            self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        try:
            self._done.wait(None if self._patient else _LAST_WAIT_S)
        finally:
            if not self._done.is_set():
                self._on_loss(self._lost + len(self._waiting) + 1)
        if self._failure:
            raise self._failure

    def _run(self) -> None:
        try:
            if self._stream is None:
                raise OSError(errno.EBADF, "The output is closed")
            # Not through the stream's buffer: Python aborts if a stuck thread holds that one's lock at exit.
            with open(self._stream.fileno(), "wb", buffering=0, closefd=False) as raw:
                while (line := self._next()) is not None:
                    unwritten = f"{line}{os.linesep}".encode(self._stream.encoding, "backslashreplace")
                    while unwritten:
                        unwritten = unwritten[raw.write(unwritten) :]
        except OSError as error:
            with self._changed:
                self._failure = error
                self._changed.notify_all()
        finally:
            self._done.set()

    def _next(self) -> str | None:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._closed)
            line = self._waiting.popleft() if self._waiting else None
            lost, self._lost = self._lost, 0
            self._changed.notify_all()
        if lost:
            self._on_loss(lost)
        return line
