"""The bounded queue between the sources' threads and one that judges."""

import threading
from collections import deque
from typing import NamedTuple

from jointdx.io.clock.rate import Clock
from jointdx.recording import Block

CAPACITY_BYTES = 256 << 20
# Files can wait, so they leave nearly all the room, and the monitor's time, to robots that can't.
_PATIENT_BYTES = 1 << 20
_OVERHEAD_BYTES = 1024


class Rows(NamedTuple):
    block: Block
    """The model's channels, in Unix time."""
    clock: Clock
    arrived_s: float
    """By the monotonic clock."""


class Ended(NamedTuple):
    """A file or a connection has no more rows."""

    judged: threading.Event


class Refused(NamedTuple):
    """Data came that the model can't use."""

    reason: str
    at_s: float


Arrival = Rows | Ended | Refused


class Inbox:
    def __init__(self, capacity_bytes: int = CAPACITY_BYTES) -> None:
        self._capacity_bytes = capacity_bytes
        self._waiting: deque[tuple[str, Arrival]] = deque()
        self._changed = threading.Condition()
        self.bytes = 0
        self.closed = threading.Event()

    def put(self, robot: str, arrival: Arrival, *, wait: bool = False) -> bool:
        """False if there is no room. There is always room for an end, of which a source has one a second at most."""
        with self._changed:
            if wait:
                room = min(_PATIENT_BYTES, self._capacity_bytes)
                self._changed.wait_for(lambda: self.bytes < room or self.closed.is_set())
            elif self.bytes + _size(arrival) > self._capacity_bytes and not isinstance(arrival, Ended):
                return False
            self._waiting.append((robot, arrival))
            self.bytes += _size(arrival)
            self._changed.notify_all()
            return True

    def take(self, *, timeout_s: float) -> tuple[str, Arrival] | None:
        with self._changed:
            if not self._changed.wait_for(lambda: self._waiting, timeout_s):
                return None
            robot, arrival = self._waiting.popleft()
            self.bytes -= _size(arrival)
            self._changed.notify_all()
            return robot, arrival

    def close(self) -> None:
        with self._changed:
            self.closed.set()
            self._changed.notify_all()


def _size(arrival: Arrival) -> int:
    return _OVERHEAD_BYTES + (sum(part.nbytes for part in arrival.block) if isinstance(arrival, Rows) else 0)
