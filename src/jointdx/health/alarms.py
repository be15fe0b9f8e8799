"""When an abnormal verdict becomes a lasting alarm, and when that ends. Trends and live alerts share this rule."""

from dataclasses import dataclass
from typing import Literal

_VERDICTS_TO_RAISE = 3
_VERDICTS_TO_CLEAR = 5
# Verdicts that follow each other within seconds share their accidents, so a change must also last by the clock.
LASTING_S = 60.0
DAY_S = 86_400
FAINT_BELOW = 1.5
"""One payload in a hundred puts a healthy joint just over its limit, for as long as it is carried. So a distance under
this must last a day."""

Change = Literal["raised", "cleared"]


@dataclass
class Persistence:
    """One joint's state, as plain data. Times are in seconds, on any clock that runs forward."""

    raised: bool = False
    against: int = 0
    """The verdicts in a row that disagree with ``raised``."""
    since_s: float = 0.0
    """When the first of them began."""
    plain: int = 0
    """The last of them that were not faint, in a row."""
    plain_since_s: float = 0.0

    def add(
        self, abnormal: bool, *, start_s: float, stop_s: float, lasting_s: float = LASTING_S, faint: bool = False
    ) -> Change | None:
        """Take one verdict. A recording that couldn't be judged gives none."""
        if abnormal == self.raised:
            self.against = self.plain = 0
            return None
        if not self.against:
            self.since_s = start_s
        if not self.plain:
            self.plain_since_s = start_s
        self.against, self.plain = self.against + 1, 0 if faint else self.plain + 1
        needed = _VERDICTS_TO_CLEAR if self.raised else _VERDICTS_TO_RAISE
        plainly = self.plain >= needed and stop_s - self.plain_since_s >= lasting_s
        faintly = self.against >= needed and stop_s - self.since_s >= max(lasting_s, DAY_S)
        if not (plainly or faintly):
            return None
        self.raised, self.against, self.plain = abnormal, 0, 0
        return "raised" if abnormal else "cleared"
