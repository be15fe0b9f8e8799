"""The one thread that judges: it takes what the sources heard to each robot's watcher."""

import threading
import time
from collections.abc import Callable

from prometheus_client import Histogram

from jointdx.live.fleet import Fleet
from jointdx.live.inbox import Ended, Inbox, Rows
from jointdx.live.ledger import Ledger
from jointdx.live.scoring import Score
from jointdx.live.verdicts import Verdict
from jointdx.live.watcher import Watcher

_TICK_S = 0.2
_PRUNE_EVERY_S = 5.0
_OVERLOAD_CLEARS_S = 60.0


class Monitor:
    def __init__(
        self, fleet: Fleet, inbox: Inbox, ledger: Ledger, score: Score, *, on_verdict: Callable[[Verdict], None]
    ) -> None:
        self._keep_days, self._inbox, self._ledger, self._on_verdict = fleet.keep_days, inbox, ledger, on_verdict
        self.watchers = {robot.name: Watcher(robot, inbox, ledger, score) for robot in fleet.robots}
        self.delay = Histogram(
            "jointdx_verdict_delay_seconds", "From the arrival of a period's last row to its verdict", registry=None
        )
        self._lock = threading.Lock()
        self._overloads, self._overloaded_s = 0, time.monotonic()

    def run(self) -> None:
        tick_s = prune_s = 0.0
        while not self._inbox.closed.is_set():
            taken = self._inbox.take(timeout_s=_TICK_S)
            with self._lock:
                if taken:
                    robot, arrival = taken
                    for verdict in self.watchers[robot].receive(arrival):
                        if isinstance(arrival, Rows):
                            self.delay.observe(time.monotonic() - arrival.arrived_s)
                        self._on_verdict(verdict)
                    if isinstance(arrival, Ended):
                        arrival.judged.set()
                if time.monotonic() >= tick_s:
                    self._tick()
                    tick_s = time.monotonic() + _TICK_S
                if time.monotonic() >= prune_s:
                    self._ledger.history.prune(keep_days=self._keep_days, now_s=time.time())
                    prune_s = time.monotonic() + _PRUNE_EVERY_S

    def repair(self, robot: str, joint: str | None, note: str = "") -> None:
        with self._lock:
            self.watchers[robot].repair(joint, note)

    def _tick(self) -> None:
        for watcher in self.watchers.values():
            for verdict in watcher.tick():
                self._on_verdict(verdict)
        overloads = sum(watcher.inlet.dropped["overload"] for watcher in self.watchers.values())
        is_open = self._ledger.is_open(None, "overload")
        if overloads > self._overloads:
            self._overloads, self._overloaded_s = overloads, time.monotonic()
            if not is_open:
                message = "Samples come faster than they can be judged, and some are dropped. Watch fewer robots here."
                with self._ledger.transaction():
                    self._ledger.open(None, "overload", message=message, since_s=time.time(), at_s=time.time())
        elif is_open and time.monotonic() - self._overloaded_s > _OVERLOAD_CLEARS_S:
            with self._ledger.transaction():
                self._ledger.clear(None, "overload", why="No samples are dropped any more.", at_s=time.time())
