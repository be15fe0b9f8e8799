"""Replaying a fleet's past: train on each robot's earliest recordings, and follow the rest as ``diagnose`` would."""

import logging
import math
import os
import statistics
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from jointdx.cluster import require_cluster
from jointdx.data.dataset import Dataset, list_entries, robot_file_beside
from jointdx.data.entry import Entry, require_times
from jointdx.data.events import Event, events_of, read_events
from jointdx.diagnosis import Diagnosis
from jointdx.errors import InputError
from jointdx.evaluation.episodes import RobotHistory, histories
from jointdx.evaluation.metrics import most_events
from jointdx.evaluation.outcomes import AlarmOutcome, FailureOutcome, alarm_outcomes, failure_outcomes, months_followed
from jointdx.health.alarms import DAY_S
from jointdx.io.formats.registry import is_path
from jointdx.labels import HEALTHY
from jointdx.methods.registry import DEFAULT_METHOD
from jointdx.model.diagnosing import diagnose_entries
from jointdx.model.following import timestamp
from jointdx.model.training import fit_model
from jointdx.robot import RobotLike, as_robot

log = logging.getLogger(__name__)

TRAIN_SHARE = 0.25


@dataclass(frozen=True)
class Followed:
    """One robot's part in a backtest. The counts are of recordings."""

    robot: str | None
    trained_on: int
    followed_from: str | None
    followed: int
    unjudged: int
    months: float


@dataclass(frozen=True, repr=False)
class Backtest:
    robots: list[Followed]
    failures: list[FailureOutcome]
    alarms: list[AlarmOutcome]
    simulated: bool
    skipped: list[str]
    notes: list[str]
    diagnoses: list[Diagnosis]
    histories: dict[str | None, RobotHistory]

    def summary(self) -> dict[str, Any]:
        warned = [failure for failure in self.failures if failure.outcome == "warned"]
        days = [failure.warning_days for failure in warned if failure.warning_days is not None]
        false = [alarm for alarm in self.alarms if alarm.outcome == "false"]
        months = sum(robot.months for robot in self.robots)
        return {
            "warned": len(warned),
            "missed": sum(failure.outcome == "missed" for failure in self.failures),
            "untested": sum(failure.outcome == "untested" for failure in self.failures),
            "right_joint": sum(failure.right_joint is True for failure in warned),
            "wrong_joint": sum(failure.right_joint is False for failure in warned),
            "median_warning_days": statistics.median(days) if days else None,
            "least_warning_days": min(days, default=None),
            "robot_months": months,
            "false_alarms": len(false),
            "false_alarms_still_open": sum(alarm.ended_at is None for alarm in false),
            "false_alarms_per_robot_month": len(false) / months if months else None,
            "false_alarms_per_robot_month_at_most": most_events(len(false)) / months if months else None,
            "other_joint_alarms": sum(alarm.outcome == "other_joint" for alarm in self.alarms),
            "late_alarms": sum(alarm.outcome == "late" for alarm in self.alarms),
        }

    def to_dict(self) -> dict[str, Any]:
        """What ``jointdx evaluate --events --json`` prints."""
        tables = {name: [asdict(row) for row in getattr(self, name)] for name in ("failures", "alarms", "robots")}
        return self.summary() | tables | {"simulated": self.simulated, "skipped": self.skipped, "notes": self.notes}

    def __repr__(self) -> str:
        return "<Backtest: {warned} failures warned of, {missed} missed, {false_alarms} false alarms>".format_map(
            self.summary()
        )


def backtest(
    data: Any,
    events: str | os.PathLike[str],
    *,
    train_share: float | None = None,
    train_days: float | None = None,
    sample_rate: float | None = None,
    robot: RobotLike = None,
    cluster: str | None = None,
) -> Backtest:
    """Days of warning before each failure in the ``events`` file, and false alarms per robot-month.

    ``data`` is a manifest with ``recorded_at``. Training takes the first ``train_share`` of each robot's history, by
    default a quarter, or else its first ``train_days``, and never goes past its first failure. The robots are then
    followed on the Dask ``cluster``, if there is one.
    """
    _check_lengths(train_share, train_days)
    require_cluster(cluster)
    name = str(data) if is_path(data) else "The data"
    entries = list_entries(data, sample_rate=sample_rate)
    require_times(entries)
    by_robot: dict[str | None, list[Entry]] = {}
    for entry in sorted(entries, key=lambda entry: (entry.robot or "", entry.recorded_s)):
        by_robot.setdefault(entry.robot, []).append(entry)
    listed = read_events(events)
    if not (own_events := events_of(listed, by_robot)) and listed:
        raise InputError(f"{events} names no robot of {name}. Spell the robots as the manifest's robot column does.")

    early, later, notes = _split(by_robot, own_events, train_share or TRAIN_SHARE, train_days)
    if not later:
        raise InputError(f"{name} leaves no recording to follow. Add later ones, or train on less of it.")
    training = _healthy(early, name)
    dataset = Dataset(f"{name}, in its early part,", training, as_robot(robot or robot_file_beside(data)))
    model = fit_model(dataset, DEFAULT_METHOD, {})
    unlabelled = [replace(entry, label=None) for entry in later]
    diagnoses = diagnose_entries(model.card, model.fitted, unlabelled, listed, cluster=cluster)
    skipped = model.card.skipped + [str(diagnosis.reason) for diagnosis in diagnoses if not diagnosis.readable]
    for reason in skipped:
        log.warning("Left out: %s", reason)
    for reason in model.card.grounds.set_aside if model.card.grounds else ():
        log.warning("%s", reason)

    found = histories(diagnoses, own_events)
    # A robot with nothing left to follow still has its failures listed, as untested.
    found = {
        r: found.get(r) or RobotHistory([], [], [e for e in own_events if (e.robot or None) == r], []) for r in by_robot
    }
    return Backtest(
        robots=[_followed(r, history, sum(e.robot == r for e in training)) for r, history in found.items()],
        failures=[outcome for r, history in found.items() for outcome in failure_outcomes(r, history)],
        alarms=[outcome for r, history in found.items() for outcome in alarm_outcomes(r, history)],
        simulated=any(diagnosis.simulated for diagnosis in diagnoses),
        skipped=skipped,
        notes=notes,
        diagnoses=diagnoses,
        histories=found,
    )


def _check_lengths(share: float | None, days: float | None) -> None:
    if share is not None and days is not None:
        raise InputError("Both --train-share and --train-days were given. Give one of the two.")
    if share is not None and not 0 < share < 1:
        raise InputError(f"--train-share can't be {share:g}. Give a share between 0 and 1, such as 0.25.")
    if days is not None and not 0 < days < math.inf:
        raise InputError(f"--train-days can't be {days:g}. Give a number above zero.")


def _split(
    by_robot: dict[str | None, list[Entry]], events: Sequence[Event], share: float, days: float | None
) -> tuple[list[Entry], list[Entry], list[str]]:
    """The recordings to train on, those to follow, and a note for each robot that failed within its training."""
    early, later, notes = [], [], []
    for robot, own in by_robot.items():
        first_s = own[0].recorded_s
        until_s = first_s + (days * DAY_S if days else share * (own[-1].recorded_s - first_s))
        failures_s = [e.at.timestamp() for e in events if e.event == "failure" and (e.robot or None) == robot]
        if within := [at_s for at_s in failures_s if first_s <= at_s < until_s]:
            until_s = min(within)
            notes.append(
                f"{robot or 'The robot'} failed during its training period, which ends there and may hold the fault. "
                "Train on less of the history, to test that failure too."
            )
        early += [entry for entry in own if entry.recorded_s < until_s]
        later += [entry for entry in own if entry.recorded_s >= until_s]
    return early, later, notes


def _healthy(early: list[Entry], name: str) -> list[Entry]:
    labelled = any(entry.label for entry in early)
    if healthy := [replace(entry, label=HEALTHY) for entry in early if entry.label == HEALTHY or not labelled]:
        return healthy
    raise InputError(
        f"{name} has no healthy recording early enough to train on. Check its labels, its times and the failures' "
        "times, or raise --train-share."
    )


def _followed(robot: str | None, history: RobotHistory, trained_on: int) -> Followed:
    began = timestamp(history.times_s[0]) if history.times_s else None
    unjudged = sum(diagnosis.status == "cannot_judge" for diagnosis in history.diagnoses)
    return Followed(robot, trained_on, began, len(history.diagnoses), unjudged, months_followed(history))
