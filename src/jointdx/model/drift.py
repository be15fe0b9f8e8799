"""Keeping wear out of training, where a fleet's past has times and no labels."""

import logging
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime

import numpy as np

from jointdx.data.dataset import Dataset
from jointdx.data.entry import Entry
from jointdx.data.events import Event, events_of
from jointdx.errors import InputError
from jointdx.labels import HEALTHY
from jointdx.model.diagnosing import diagnose_entries
from jointdx.model.following import timestamp
from jointdx.model.model import Model

log = logging.getLogger(__name__)

_EARLY_SHARE, _LEAST_EARLY = 0.25, 4
_MOST_FOLLOWED = 100


def before_any_change(dataset: Dataset, events: Sequence[Event], fit: Callable[[Dataset], Model]) -> Dataset:
    """With each robot's healthy recordings of one span between its events, up to when it began to change.

    A model of each span's first quarter follows the rest, as ``diagnose`` would. That is only for a data set with no
    labels, since a label is taken at its word.
    """
    by_robot = defaultdict[str | None, list[Entry]](list)
    for entry in sorted(dataset.entries, key=lambda entry: (entry.robot or "", entry.recorded_s)):
        if entry.recorded_at and entry.label == HEALTHY:
            by_robot[entry.robot].append(entry)
    events = events_of(events, by_robot)
    spans = {robot: _span(own, [e for e in events if (e.robot or None) == robot]) for robot, own in by_robot.items()}

    early, later = [], []
    for own in spans.values():
        count = max(round(_EARLY_SHARE * len(own)), _LEAST_EARLY)
        early += own[:count]
        later += own[count :: -(-len(own) // _MOST_FOLLOWED)]
    onsets = {} if dataset.is_labelled else _onsets(dataset, early, later, fit)

    dropped = set()
    for robot, own in spans.items():
        why = "has a failure or a repair"
        if robot in onsets:
            at_s, joint = onsets[robot]
            own = [entry for entry in own if entry.recorded_s < at_s]
            why = f"began to change at {joint or 'no one joint'} on {_day(at_s)}"
        if len(own) < len(by_robot[robot]):
            dropped |= set(by_robot[robot]) - set(own)
            first, last = _day(own[0].recorded_s), _day(own[-1].recorded_s)
            log.warning("%s %s, so it is learned from %s to %s only.", robot or "The robot", why, first, last)
    return replace(dataset, entries=[entry for entry in dataset.entries if entry not in dropped])


def _span(entries: list[Entry], events: Sequence[Event]) -> list[Entry]:
    """A robot has one baseline, and a repair changes it. The first span serves best, unless it is very short."""
    times_s, spans = [event.at.timestamp() for event in events], defaultdict[int, list[Entry]](list)
    for entry in entries:
        spans[bisect(times_s, entry.recorded_s)].append(entry)
    sound = [own for before, own in spans.items() if not before or events[before - 1].event == "repair"]
    if not sound:
        raise InputError(f"{entries[0].name} and all later recordings follow a failure. Add its repair to the events.")
    return next(own for own in sound if len(own) >= _EARLY_SHARE * max(map(len, sound)))


def _onsets(
    dataset: Dataset, early: list[Entry], later: list[Entry], fit: Callable[[Dataset], Model]
) -> dict[str | None, tuple[float, str | None]]:
    """By robot, when the first change that lasted began, and its joint."""
    if not later:
        return {}
    # Whatever is wrong with a recording is said when the final model is trained.
    quiet = logging.getLogger("jointdx")
    level = quiet.level
    quiet.setLevel(logging.ERROR)
    try:
        model = fit(replace(dataset, entries=early))
        diagnoses = diagnose_entries(model.card, model.fitted, later)
    except InputError:
        return {}
    finally:
        quiet.setLevel(level)
    onsets: dict[str | None, tuple[float, str | None]] = {}
    for found in diagnoses:
        for alarm in found.alarms:
            onset = datetime.fromisoformat(alarm.onset).timestamp(), alarm.joint
            onsets[found.robot] = min(onsets.get(found.robot, (np.inf, None)), onset, key=lambda pair: pair[0])
    return onsets


def _day(at_s: float) -> str:
    return timestamp(at_s)[:10]
