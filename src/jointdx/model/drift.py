"""Keeping wear out of training, where a fleet's past has times and no labels."""

import logging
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
    """Without each robot's healthy recordings from its first event on, or from when it began to change.

    A model of each robot's first quarter follows the rest, as ``diagnose`` would. That is only for a data set with no
    labels, since a label is taken at its word.
    """
    by_robot = defaultdict[str | None, list[Entry]](list)
    for entry in sorted(dataset.entries, key=lambda entry: entry.recorded_s):
        if entry.recorded_at and entry.label == HEALTHY:
            by_robot[entry.robot].append(entry)
    ends: dict[str | None, tuple[float, str]] = {}
    for event in reversed(events_of(events, by_robot)):
        if (own := by_robot.get(event.robot or None)) and event.at.timestamp() > own[0].recorded_s:
            ends[event.robot or None] = event.at.timestamp(), f"has a {event.event} on {_day(event.at.timestamp())}"

    early, later = [], []
    for robot, entries in by_robot.items():
        own = [entry for entry in entries if robot not in ends or entry.recorded_s < ends[robot][0]]
        count = max(round(_EARLY_SHARE * len(own)), _LEAST_EARLY)
        early += own[:count]
        later += own[count :: -(-len(own) // _MOST_FOLLOWED)]
    for robot, (at_s, joint) in _onsets(dataset, early, [] if dataset.is_labelled else later, fit).items():
        ends[robot] = at_s, f"began to change at {joint or 'no one joint'} on {_day(at_s)}"

    dropped = set()
    for robot, (at_s, what) in sorted(ends.items(), key=lambda pair: pair[0] or ""):
        if own := [entry for entry in by_robot[robot] if entry.recorded_s >= at_s]:
            dropped |= set(own)
            log.warning(
                "%s %s, so its %d recordings from then on are not learned from.",
                *(robot or "The robot", what, len(own)),
            )
    return replace(dataset, entries=[entry for entry in dataset.entries if entry not in dropped])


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
