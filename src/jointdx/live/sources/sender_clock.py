"""Following a sender whose clock is set back, while the robot's time goes on forward."""

import logging
import math
import time

from jointdx.live.sources.state import SourceState

log = logging.getLogger(__name__)

_PROOF_S = 10.0
_PACE_TOLERANCE = 0.25
_JUMP_S = 5.0


class SenderClock:
    """A clock was set back if nothing but late stamps come for a while, and they keep pace with ours.

    A backlog that is sent again runs faster than that, and a sender that is stuck doesn't run at all.
    """

    def __init__(self, source_state: SourceState) -> None:
        self._source_state, self._newest_s, self._shift_s = source_state, source_state.latest_s, 0.0
        self._proof_s = min(_PROOF_S, source_state.robot.silent_s / 2)
        self._first_late: tuple[float, float] | None = None
        """Of the late stamps in a row: when it came by the monotonic clock, and what it said."""

    def shift_s(self, first_s: float, last_s: float) -> float:
        """What to add to the stamps of rows that just came. Late ones get nothing, and so stay late."""
        source_state = self._source_state
        present_s = max(time.time(), source_state.now_s())
        if first_s > self._newest_s:
            self._shift_s = 0.0
        elif not source_state.latest_s < first_s + self._shift_s < present_s + _JUMP_S:
            if not self._keeps_pace(last_s):
                return 0.0
            self._shift_s = max(present_s - last_s, self._newest_s + self._proof_s / 2 - first_s)
            log.warning(
                "%s: its clock was set back, so %.0f s are added to its stamps. Set its clock.",
                *(source_state.robot.name, self._shift_s),
            )
        self._first_late, self._newest_s = None, max(self._newest_s, last_s + self._shift_s)
        return self._shift_s

    def _keeps_pace(self, stamp_s: float) -> bool:
        now_s = time.monotonic()
        came_s, said_s = self._first_late = self._first_late or (now_s, stamp_s)
        if now_s - came_s < self._proof_s:
            return False
        self._first_late = now_s, stamp_s
        return math.isclose(stamp_s - said_s, now_s - came_s, rel_tol=_PACE_TOLERANCE)
