"""A watch in the foreground: alerts on standard output, until it is told to stop."""

import json
import logging
import signal
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

import typer

from jointdx.cli.printer import Printer
from jointdx.cli.terminal import SOME_UNREAD, printable
from jointdx.live.alerts.alert import Alert
from jointdx.live.dashboard.server import Door, serving
from jointdx.live.fleet.fleet import Fleet
from jointdx.live.history.file import unusable
from jointdx.live.judging.verdicts import Verdict
from jointdx.live.service import Service
from jointdx.report.wording import counted

log = logging.getLogger(__name__)


def run_watch(fleet: Fleet, door: Door, *, as_json: bool = False, exit_at_end: bool = False) -> None:
    def print_verdict(verdict: Verdict) -> None:
        if as_json:
            times = {"robot": verdict.robot, "start_s": verdict.start_s, "stop_s": verdict.stop_s}
            found = verdict.diagnosis.to_dict() | {"status": verdict.status}
            out.print(json.dumps({"event": "verdict", **times, **found}))

    def print_alert(alert: Alert) -> None:
        notice = alert.notice()
        line = f"{notice['at']} {notice['event']}: {notice['message']}{' (simulated)' * alert.simulated}"
        out.print(json.dumps(notice) if as_json else printable(line))

    def warn_of_loss(lines: int) -> None:
        kept = " The history has every alert." * bool(fleet.history)
        log.warning("Left out %s, since the output wasn't read.%s", counted(lines, "line"), kept)

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with (
            _saying_every_warning() as err,
            # A replay that is run to its end is a batch job, whose reader wants every line.
            closing(Printer(sys.stdout, on_loss=warn_of_loss, patient=exit_at_end)) as out,
            Service(fleet, on_verdict=print_verdict, on_alert=print_alert) as service,
            serving(service, door),
        ):
            err.print(f"Watching {counted(len(fleet.robots), 'robot')}. The dashboard is at {door.url}")
            with suppress(KeyboardInterrupt):
                while not service.stopping.wait(0.2) and not (exit_at_end and service.finished):
                    pass
    except KeyboardInterrupt:  # It was told to stop while it started or stopped.
        return
    except sqlite3.Error as error:
        raise unusable(fleet.history, error) from None
    if exit_at_end and any(watcher.source_state.dropped["unusable"] for watcher in service.monitor.watchers.values()):
        raise typer.Exit(SOME_UNREAD)


@contextmanager
def _saying_every_warning() -> Iterator[Printer]:
    """Each time, since in a service a trouble that comes back is news."""

    class Handler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            printer.print(printable(record.getMessage()))

    logger, handler = logging.getLogger("jointdx"), Handler()
    with closing(Printer(sys.stderr)) as printer:
        logger.addHandler(handler)
        try:
            yield printer
        finally:
            logger.removeHandler(handler)
