"""When an abnormal verdict becomes a lasting alarm, and when that ends. Trends and live alerts share this rule."""

from dataclasses import dataclass
from typing import Literal

_VERDICTS_TO_RAISE = 3
_VERDICTS_TO_CLEAR = 5
# One verdict of another kind takes back this much of a plainly abnormal one, so one in two is enough for an alarm.
_RELIEF = 0.5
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
    against: float = 0
    """The weight of the verdicts that disagree with ``raised``, less that of those between them which agree."""
    since_s: float = 0.0
    """When the first of them began."""
    plain: float = 0
    """The same for those that were not faint."""
    plain_since_s: float = 0.0

    def add(
        self, abnormal: bool, *, start_s: float, stop_s: float, lasting_s: float = LASTING_S, faint: bool = False
    ) -> Change | None:
        """Take one verdict. A recording that couldn't be judged gives none.

        A fault that comes and goes must raise an alarm too, and must not clear it. So a normal verdict takes back only
        some of the evidence for an alarm, and an abnormal one all of that against it.
        """
        if abnormal == self.raised:
            self.against = 0 if self.raised else max(self.against - 1, 0)
            self.plain = 0 if self.raised else max(self.plain - _RELIEF, 0)
            return None
        if not self.against:
            self.since_s = start_s
        if not self.plain:
            self.plain_since_s = start_s
        needed = _VERDICTS_TO_CLEAR if self.raised else _VERDICTS_TO_RAISE
        # Capped, so that hours of one kind don't outweigh the hours that follow.
        self.against = min(self.against + 1, 2 * needed)
        self.plain = max(self.plain - _RELIEF, 0) if faint else min(self.plain + 1, 2 * needed)
        plainly = not faint and self.plain >= needed and stop_s - self.plain_since_s >= lasting_s
        faintly = self.against >= needed and stop_s - self.since_s >= max(lasting_s, DAY_S)
        if not (plainly or faintly):
            return None
        self.raised, self.against, self.plain = abnormal, 0, 0
        return "raised" if abnormal else "cleared"
