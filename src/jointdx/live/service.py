"""The threads of a running watch: one per source, one per lane that judges, and one per route for alerts."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from typing import Self

from jointdx.errors import InputError
from jointdx.io.limits import OutOfMemoryError, is_out_of_memory
from jointdx.live.alerts.alert import Alert
from jointdx.live.alerts.delivery import notifiers
from jointdx.live.alerts.store import AlertStore
from jointdx.live.fleet.addresses import Address
from jointdx.live.fleet.fleet import Fleet, Folder, Mqtt, OpcUa, Replay, Rtde
from jointdx.live.history.file import sole_use
from jointdx.live.history.tables import History
from jointdx.live.judging.inbox import CAPACITY_BYTES, Inbox
from jointdx.live.judging.monitor import Lane, Monitor
from jointdx.live.judging.scoring import scoring, shares_of
from jointdx.live.judging.verdicts import Verdict
from jointdx.live.sources.folder import follow_folder
from jointdx.live.sources.replay import replay
from jointdx.live.sources.rtde import listen_to_controller
from jointdx.live.sources.state import SourceState
from jointdx.live.standing import RobotStatus, standings
from jointdx.report.wording import counted

_JOIN_S = 15.0


class Service:
    """Runs inside a ``with`` block. If one of its threads fails they all stop, and the block's end raises the error.

    A service that is half alive would go on showing its robots as healthy.
    """

    def __init__(
        self,
        fleet: Fleet,
        *,
        on_verdict: Callable[[Verdict], None] = lambda _: None,
        on_alert: Callable[[Alert], None] = lambda _: None,
        inbox_bytes: int = CAPACITY_BYTES,
    ) -> None:
        self.fleet, self._on_verdict, self._on_alert = fleet, on_verdict, on_alert
        self._inbox_bytes = inbox_bytes
        self.lanes: list[Lane] = []
        self.stopping = threading.Event()
        self.notifiers = notifiers(fleet)
        self._failures: list[Exception] = []
        self._threads: list[threading.Thread] = []
        self._all_started = threading.Event()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.enter_context(sole_use(self.fleet.history))
            # The monitor has a connection of its own, so that no verdict waits for a page.
            self.history, own = (stack.enter_context(closing(History(self.fleet.history))) for _ in range(2))
            alert_store = AlertStore(
                own, routes=[notifier.route for notifier in self.notifiers], on_alert=self._on_alert
            )
            shares = shares_of(self.fleet.robots)
            for robots in shares:
                inbox = Inbox(self._inbox_bytes // len(shares))
                self.lanes.append(Lane(robots, inbox, stack.enter_context(scoring(robots))))
            self.monitor = Monitor(self.lanes, alert_store, on_verdict=self._on_verdict)
            jobs = self._listeners()
            jobs += [partial(self.monitor.tend, self.stopping, keep_days=self.fleet.keep_days)]
            jobs += [partial(self.monitor.judge, lane) for lane in self.lanes]
            jobs += [partial(notifier.run, self.history, self.stopping) for notifier in self.notifiers]
            stack.callback(self._stop_and_join)
            for job in jobs:
                self.start(job)
            if is_out_of_memory():
                raise self._too_large("is out of memory")
            self._all_started.set()
            self._resources = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()
        if self._failures:
            raise self._failures[0]

    def start(self, job: Callable[[], None]) -> threading.Thread:
        """Run a part of the service in a thread of its own."""
        thread = threading.Thread(target=self._run_or_stop, args=[job], daemon=True)
        try:
            thread.start()
        except (RuntimeError, MemoryError):
            raise self._too_large(f"can start no more than {len(self._threads)} threads") from None
        self._threads.append(thread)
        return thread

    def standings(self) -> list[RobotStatus]:
        return standings(self.monitor.watchers.values(), self.history.open_alerts())

    @property
    def finished(self) -> bool:
        """Every source was a replay that has ended, and every alert is delivered or was tried."""
        return all(watcher.source_state.finished for watcher in self.monitor.watchers.values()) and all(
            notifier.failures > 2 or not self.history.undelivered(notifier.route) for notifier in self.notifiers
        )

    def _stop(self) -> None:
        self.stopping.set()
        for lane in self.lanes:
            lane.inbox.close()

    def _stop_and_join(self) -> None:
        self._stop()
        self._all_started.set()
        deadline_s = time.monotonic() + _JOIN_S
        for thread in self._threads:
            thread.join(max(deadline_s - time.monotonic(), 0))

    def _run_or_stop(self, job: Callable[[], None]) -> None:
        try:
            # Work that began while the other threads take the last of the memory would fail in ways that hide why.
            self._all_started.wait()
            if not self.stopping.is_set():
                job()
        except Exception as error:
            is_short = isinstance(error, MemoryError | OutOfMemoryError) or is_out_of_memory()
            self._failures.append(self._too_large("is out of memory") if is_short else error)
        finally:
            if self._failures:
                self._stop()

    def _too_large(self, cause: str) -> InputError:
        return InputError(
            f"The watch of {counted(len(self.fleet.robots), 'robot')} stops, since this process {cause}. Raise its "
            "limits on memory and threads (ulimit -v, ulimit -u), or split the fleet file among several services."
        )

    def _listeners(self) -> list[Callable[[], None]]:
        jobs: list[Callable[[], None]] = []
        brokers: dict[Address, list[tuple[SourceState, Mqtt]]] = defaultdict(list)
        for watcher in self.monitor.watchers.values():
            source_state = watcher.source_state
            match source := watcher.robot.source:
                case Rtde():
                    jobs.append(partial(listen_to_controller, source_state, source))
                case Folder():
                    jobs.append(partial(follow_folder, source_state, source, self.history))
                case Replay():
                    jobs.append(partial(replay, source_state, source))
                case Mqtt():
                    source_state.trouble = f"{source.address.server} hasn't answered yet."
                    brokers[replace(source.address, path="")].append((source_state, source))
                case OpcUa():
                    from jointdx.live.sources.opcua import Subscriber

                    jobs.append(Subscriber(source_state, source).run)
        for broker, robots in brokers.items():
            from jointdx.live.sources.mqtt import listen_to_broker

            jobs.append(partial(listen_to_broker, broker, robots, self.stopping))
        return jobs
