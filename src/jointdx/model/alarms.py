"""When an abnormal verdict becomes a lasting alarm, and when that ends. Trends and live alerts share this rule."""

from dataclasses import dataclass
from typing import Literal

_VERDICTS_TO_RAISE = 3
_VERDICTS_TO_CLEAR = 5
# Verdicts that follow each other within seconds share their accidents, so a change must also last by the clock.
LASTING_S = 60.0

Change = Literal["raised", "cleared"]


@dataclass
class Persistence:
    """One joint's state, as plain data. Times are in seconds, on any clock that runs forward."""

    raised: bool = False
    against: int = 0
    """The verdicts in a row that disagree with ``raised``."""
    since_s: float = 0.0
    """When the first of them began."""

    def add(self, abnormal: bool, *, start_s: float, stop_s: float, lasting_s: float = LASTING_S) -> Change | None:
        """Take one verdict. A recording that couldn't be judged gives none."""
        if abnormal == self.raised:
            self.against = 0
            return None
        if not self.against:
            self.since_s = start_s
        self.against += 1
        needed = _VERDICTS_TO_CLEAR if self.raised else _VERDICTS_TO_RAISE
        if self.against < needed or stop_s - self.since_s < lasting_s:
            return None
        self.raised, self.against = abnormal, 0
        return "raised" if abnormal else "cleared"
