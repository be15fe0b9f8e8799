"""A watch in the foreground: alerts on standard output, until it is told to stop."""

import json
import logging
import signal
import sqlite3
from contextlib import suppress

import typer

from jointdx.cli.terminal import SOME_UNREAD, printable, say
from jointdx.live.alerts import Alert
from jointdx.live.dashboard.server import Door, serving
from jointdx.live.fleet import Fleet
from jointdx.live.history import unusable
from jointdx.live.service import Service
from jointdx.live.verdicts import Verdict


class _EveryWarning(logging.Handler):
    """A service says a warning each time, since a trouble that comes back is news."""

    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def run_watch(fleet: Fleet, door: Door, *, as_json: bool = False, exit_at_end: bool = False) -> None:
    def print_verdict(verdict: Verdict) -> None:
        if as_json:
            times = {"robot": verdict.robot, "start_s": verdict.start_s, "stop_s": verdict.stop_s}
            found = verdict.diagnosis.to_dict() | {"status": verdict.status}
            print(json.dumps({"event": "verdict", **times, **found}), flush=True)

    def print_alert(alert: Alert) -> None:
        notice = alert.notice()
        line = f"{notice['at']} {notice['event']}: {notice['message']}{' (simulated)' * alert.simulated}"
        print(json.dumps(notice) if as_json else printable(line), flush=True)

    logging.getLogger("jointdx").addHandler(_EveryWarning())
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with Service(fleet, on_verdict=print_verdict, on_alert=print_alert) as service, serving(service, door):
            say(f"Watching {len(fleet.robots)} robot{'s' * (len(fleet.robots) > 1)}. The dashboard is at {door.url}")
            with suppress(KeyboardInterrupt):
                while not service.stopping.wait(0.2) and not (exit_at_end and service.finished):
                    pass
    except sqlite3.Error as error:
        raise unusable(fleet.history, error) from None
    if exit_at_end and any(watcher.inlet.dropped["unusable"] for watcher in service.monitor.watchers.values()):
        raise typer.Exit(SOME_UNREAD)
