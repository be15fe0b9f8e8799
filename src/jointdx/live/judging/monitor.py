"""The threads that judge. Each has a lane: some of the robots, their inbox, and a way to score."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from prometheus_client import Histogram

from jointdx.live.alerts.store import AlertStore
from jointdx.live.fleet.fleet import Watched
from jointdx.live.judging.inbox import Ended, Inbox, Rows
from jointdx.live.judging.scoring import Score
from jointdx.live.judging.verdicts import Verdict
from jointdx.live.judging.watcher import Watcher

_TICK_S = 0.2
_PRUNE_EVERY_S = 5.0
_OVERLOAD_CLEARS_S = 60.0


@dataclass(frozen=True)
class Lane:
    robots: Sequence[Watched]
    inbox: Inbox
    score: Score
    busy: threading.Lock = field(default_factory=threading.Lock)


class Monitor:
    def __init__(
        self, lanes: Sequence[Lane], alert_store: AlertStore, *, on_verdict: Callable[[Verdict], None]
    ) -> None:
        self._alert_store, self._on_verdict = alert_store, on_verdict
        self._lanes = {robot.name: lane for lane in lanes for robot in lane.robots}
        self.watchers = {
            robot.name: Watcher(robot, lane.inbox, alert_store, lane.score) for lane in lanes for robot in lane.robots
        }
        self.delay = Histogram(
            "jointdx_verdict_delay_seconds", "From the arrival of a period's last row to its verdict", registry=None
        )

    def judge(self, lane: Lane) -> None:
        tick_s = 0.0
        while not lane.inbox.closed.is_set():
            taken = lane.inbox.take(timeout_s=_TICK_S)
            with lane.busy:
                if taken:
                    name, arrival = taken
                    for verdict in self.watchers[name].receive(arrival):
                        if isinstance(arrival, Rows):
                            self.delay.observe(time.monotonic() - arrival.arrived_s)
                        self._tell(verdict)
                    if isinstance(arrival, Ended):
                        arrival.judged.set()
                if time.monotonic() >= tick_s:
                    for robot in lane.robots:
                        for verdict in self.watchers[robot.name].tick():
                            self._tell(verdict)
                    tick_s = time.monotonic() + _TICK_S

    def tend(self, stopping: threading.Event, *, keep_days: float) -> None:
        """What concerns the whole fleet: overload, and the history's age."""
        reported, overloaded_s, prune_s = 0, time.monotonic(), 0.0
        while not stopping.wait(_TICK_S):
            overloads = sum(watcher.source_state.dropped["overload"] for watcher in self.watchers.values())
            is_open, now_s = self._alert_store.is_open(None, "overload"), time.time()
            if overloads > reported:
                reported, overloaded_s = overloads, time.monotonic()
                if not is_open:
                    message = "Samples come faster than they can be judged, and some are dropped. Watch fewer robots."
                    with self._alert_store.transaction():
                        self._alert_store.open(None, "overload", message=message, since_s=now_s, at_s=now_s)
            elif is_open and time.monotonic() - overloaded_s > _OVERLOAD_CLEARS_S:
                with self._alert_store.transaction():
                    self._alert_store.clear(None, "overload", why="No samples are dropped any more.", at_s=now_s)
            if time.monotonic() >= prune_s:
                self._alert_store.history.prune(keep_days=keep_days, now_s=now_s)
                prune_s = time.monotonic() + _PRUNE_EVERY_S

    def repair(self, robot: str, joint: str | None, note: str = "") -> None:
        with self._lanes[robot].busy:
            self.watchers[robot].repair(joint, note)

    def _tell(self, verdict: Verdict) -> None:
        with self._alert_store.turn:
            self._on_verdict(verdict)
