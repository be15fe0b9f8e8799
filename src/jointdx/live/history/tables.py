"""What the service remembers, in one SQLite file. schema.sql describes the tables."""

import io
import json
import sqlite3
import threading
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, fields, replace
from itertools import starmap
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np

from jointdx.errors import InputError
from jointdx.health.alarms import DAY_S
from jointdx.live.alerts.alert import Alert, Review
from jointdx.live.history.file import connect, unusable
from jointdx.live.judging.verdicts import Verdict

_HOUR_S = 3600
# Older trends come from the hourly means.
_VERDICT_DAYS = 7
_SIGNAL_BYTES = 2 << 30
_PRUNED_AT_ONCE = 2000


class StoredVerdict(NamedTuple):
    start_s: float
    stop_s: float
    status: str
    label: str | None
    confidence: float | None
    novelty: float | None
    joints: dict[str, float] | None


class Signal(NamedTuple):
    id: int
    start_s: float
    shows_it: bool
    diagnosis: dict[str, Any]


class Repair(NamedTuple):
    at_s: float
    joint: str | None
    note: str


class FileMark(NamedTuple):
    head: int
    origin_s: float
    done: str | None


@contextmanager
def stored_at(path: Path) -> Iterator["History"]:
    """For a look from outside the service. Damage may show only at the page that it hit."""
    try:
        with closing(History(path)) as history:
            yield history
    except sqlite3.Error as error:
        raise unusable(path, error) from None


def require_known(path: Path, robot: str) -> None:
    """A robot that is named after its model would lose its past, and repeat its alerts, under a model of a new name."""
    if path.is_file():
        with stored_at(path) as history:
            names = history.robot_names()
        if names and robot not in names:
            raise InputError(
                f"{path} follows {', '.join(names[:3])}, and not {robot}. Pass --name with the name that this robot "
                "has there, or with a new one if it is another robot."
            )


class History:
    """One connection, which threads may share. Those that must not wait for each other open their own."""

    def __init__(self, path: Path) -> None:
        self._path, self._db, self._lock = path, connect(path), threading.RLock()

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def _run(self, statement: str, *values: object) -> list[Any]:
        with self._lock:
            return self._db.execute(statement, values).fetchall()

    @contextmanager
    def transaction(self, *, durable: bool = True) -> Iterator[None]:
        """Any commit survives a crash. A ``durable`` one waits for the disk, and survives a power cut too."""
        with self._lock, self._db:
            self._run(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            self._run("BEGIN IMMEDIATE")
            yield

    @contextmanager
    def decoding(self, what: str) -> Iterator[None]:
        """Around the reading of stored JSON or arrays. SQLite checks its own structure, and not what its cells hold."""
        try:
            yield
        except InputError:
            raise
        except (ValueError, LookupError, TypeError, AttributeError, BadZipFile) as error:
            raise InputError(
                f"{self._path} is damaged: {what} can't be read. Restore it from a backup, or choose another history "
                "file."
            ) from error

    def save_robot(self, robot: str, *, until_s: float | None, state: dict[str, Any]) -> None:
        self._run("REPLACE INTO robots VALUES (?, ?, ?)", robot, until_s, json.dumps(state))

    def robot(self, robot: str) -> tuple[float | None, dict[str, Any] | None]:
        """What ``save_robot`` was last given."""
        rows = self._run("SELECT until_s, state FROM robots WHERE robot = ?", robot)
        with self.decoding(f"the state of {robot}"):
            return (rows[0][0], json.loads(rows[0][1])) if rows else (None, None)

    def robot_names(self) -> list[str]:
        query = "SELECT robot FROM robots UNION SELECT robot FROM alerts WHERE robot IS NOT NULL"
        return [name for [name] in self._run(query)]

    def add_verdict(self, verdict: Verdict) -> None:
        found, now_s = verdict.diagnosis, time.time()
        self._run(
            "INSERT INTO verdicts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(verdict.robot, verdict.start_s, verdict.stop_s, verdict.status),
            *(found.label, found.confidence, found.novelty, json.dumps(found.joints), now_s),
        )
        self._run(
            "INSERT INTO hours SELECT ?, ?, key, value, 1, ? FROM json_each(?) WHERE true "
            "ON CONFLICT (robot, hour_s, joint) DO UPDATE SET total = total + excluded.total, verdicts = verdicts + 1",
            *(verdict.robot, verdict.start_s // _HOUR_S * _HOUR_S, now_s, json.dumps(found.joints or {})),
        )

    def verdicts(self, robot: str, *, at_most: int) -> list[StoredVerdict]:
        """The latest, in the order of time."""
        rows = self._run(
            f"SELECT {', '.join(StoredVerdict._fields)} FROM verdicts WHERE robot = ? ORDER BY start_s DESC LIMIT ?",
            *(robot, at_most),
        )
        with self.decoding(f"a verdict on {robot}"):
            return [StoredVerdict._make([*row, json.loads(joints)]) for *row, joints in reversed(rows)]

    def hourly_means(self, robot: str) -> dict[float, dict[str, float]]:
        """An hour's start -> each joint's distance from healthy."""
        hours: dict[float, dict[str, float]] = {}
        query = "SELECT hour_s, joint, total / verdicts FROM hours WHERE robot = ? ORDER BY hour_s"
        for hour_s, joint, mean in self._run(query, robot):
            hours.setdefault(hour_s, {})[joint] = mean
        return hours

    def add_alert(self, alert: Alert) -> None:
        row = asdict(alert)
        self._run(f"INSERT INTO alerts ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", *row.values())

    def clear_alert(self, alert: Alert) -> None:
        query = "UPDATE alerts SET cleared_s = ?, cleared_by = ? WHERE id = ?"
        self._run(query, alert.cleared_s, alert.cleared_by, alert.id)

    def review_alert(self, alert_id: str, review: Review, *, label: str | None, note: str) -> None:
        query = "UPDATE alerts SET review = ?, review_label = ?, note = ? WHERE id = ?"
        self._run(query, review, label, note, alert_id)

    def alert(self, alert_id: str) -> Alert | None:
        return next(iter(self._alerts("id = ?", alert_id)), None)

    def open_alerts(self) -> list[Alert]:
        return self._alerts("cleared_s IS NULL")

    def confirmed_alerts(self) -> list[Alert]:
        return self._alerts("review = 'confirmed' ORDER BY raised_s")

    def alerts_of(self, robot: str, *, at_most: int) -> list[Alert]:
        """The open ones, and then the newest."""
        return self._alerts("robot = ? ORDER BY cleared_s IS NOT NULL, raised_s DESC LIMIT ?", robot, at_most)

    def _alerts(self, condition: str, *values: object) -> list[Alert]:
        columns = ", ".join(field.name for field in fields(Alert))
        rows = self._run(f"SELECT {columns} FROM alerts WHERE {condition}", *values)
        return [replace(alert, simulated=bool(alert.simulated)) for alert in starmap(Alert, rows)]

    def add_signal(self, alert_id: str, verdict: Verdict, *, channels: Sequence[str], shows_it: bool) -> None:
        if verdict.signal is None:
            return
        npz, (values, time_s) = io.BytesIO(), verdict.signal
        # Unix time in a float is a tenth of a microsecond coarse, which would read as jitter at high rates.
        np.savez(npz, values=values, channels=list(channels), time_s=(time_s - verdict.start_s).round(6))
        self._run(
            "INSERT INTO signals VALUES (NULL, ?, ?, ?, ?, ?)",
            *(alert_id, verdict.start_s, shows_it, json.dumps(verdict.diagnosis.to_dict()), npz.getvalue()),
        )

    def signals(self, alert_id: str) -> list[Signal]:
        rows = self._run("SELECT id, start_s, shows_it, diagnosis FROM signals WHERE alert = ? ORDER BY id", alert_id)
        with self.decoding("the diagnosis of an alert"):
            return [Signal(id_, start_s, bool(shows_it), json.loads(found)) for id_, start_s, shows_it, found in rows]

    def signal_npz(self, signal_id: int) -> bytes | None:
        return next((npz for [npz] in self._run("SELECT npz FROM signals WHERE id = ?", signal_id)), None)

    def add_repair(self, robot: str, repair: Repair) -> None:
        self._run("INSERT INTO repairs VALUES (?, ?, ?, ?)", robot, *repair)

    def repairs(self, robot: str) -> list[Repair]:
        return [Repair(*row) for row in self._run("SELECT at_s, joint, note FROM repairs WHERE robot = ?", robot)]

    def post(self, route: str, notice: dict[str, Any]) -> None:
        self._run("INSERT INTO outbox VALUES (NULL, ?, ?, ?)", route, json.dumps(notice), time.time())

    def next_notice(self, route: str) -> tuple[int, dict[str, Any]] | None:
        rows = self._run("SELECT id, notice FROM outbox WHERE route = ? ORDER BY id LIMIT 1", route)
        if not rows:
            return None
        with self.decoding("a notice that waits to be sent"):
            notice = json.loads(rows[0][1])
            # A receiver knows a repeat by the id, so no notice goes without one.
            return rows[0][0], {"id": notice["id"], **notice}

    def delivered(self, number: int) -> None:
        self._run("DELETE FROM outbox WHERE id = ?", number)

    def undelivered(self, route: str) -> int:
        return self._run("SELECT count(*) FROM outbox WHERE route = ?", route)[0][0]

    def mark_file(self, robot: str, name: str, mark: FileMark) -> None:
        self._run("REPLACE INTO files VALUES (?, ?, ?, ?, ?)", robot, name, *mark)

    def file_marks(self, robot: str) -> dict[str, FileMark]:
        rows = self._run("SELECT name, head, origin_s, done FROM files WHERE robot = ?", robot)
        return {name: FileMark(*mark) for name, *mark in rows}

    def forget_files(self, robot: str, names: Collection[str]) -> None:
        for name in names:
            self._run("DELETE FROM files WHERE robot = ? AND name = ?", robot, name)

    def prune(self, *, keep_days: float, now_s: float) -> None:
        """A little at a time, so that no verdict waits. Open and confirmed alerts stay, and so do repairs."""
        before_s, verdicts_before_s = (now_s - days * DAY_S for days in (keep_days, min(keep_days, _VERDICT_DAYS)))
        with self.transaction(durable=False):
            for table, key, old_s in (
                ("verdicts", "rowid", verdicts_before_s),
                ("hours", "robot, hour_s, joint", before_s),
            ):
                old = f"SELECT {key} FROM {table} WHERE stored_s < ? LIMIT {_PRUNED_AT_ONCE}"
                self._run(f"DELETE FROM {table} WHERE ({key}) IN ({old})", old_s)
            self._run("DELETE FROM alerts WHERE cleared_s < ? AND review IS NOT 'confirmed'", before_s)
            self._run("DELETE FROM outbox WHERE stored_s < ?", before_s)
            self._run(
                "DELETE FROM signals WHERE id IN (SELECT id FROM ("
                "SELECT signals.id, sum(length(npz)) OVER (ORDER BY signals.id DESC) AS bytes "
                "FROM signals JOIN alerts ON alerts.id = alert WHERE review IS NOT 'confirmed') WHERE bytes > ?)",
                _SIGNAL_BYTES,
            )
