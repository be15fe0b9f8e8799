"""Fitting the health model: set the odd recordings aside, and take the limit from held-out groups."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from jointdx.arrays import BoolArray, FloatArray, IntArray
from jointdx.data.entry import Entry
from jointdx.data.folds import group_folds
from jointdx.labels import HEALTHY
from jointdx.methods.tiles import spread_evenly, tile
from jointdx.model.health.distance import FALSE_ALARM_SHARE, RUN, Limit
from jointdx.model.health.examples import fit_examples
from jointdx.model.health.expectation import Expectation, Offset, fit_expectation, odd_robots, residuals_of
from jointdx.model.health.gauge import Gauge, Measured
from jointdx.model.health.gauging import choose_gauge
from jointdx.model.health.health import Health
from jointdx.model.health.layout import Layout
from jointdx.model.health.short_windows import least_useful_samples, with_slack
from jointdx.recording import Stretch
from jointdx.robot import Robot

LEAST_HEALTHY_WINDOWS = 3
_FOLDS = 7
_MAX_HEALTHY_WINDOWS = 2000
_MAX_EXAMPLES, _MAX_EXAMPLE_VALUES, _LEAST_EXAMPLES_PER_LABEL = 1000, 1_000_000, 16
_ASIDE_SHARE = 0.2
_WRONGLY_ASIDE = 0.03
"""How many recordings of a wholly healthy data set would stand out, if the tail of their distances were normal."""
_LEAST_ROBOTS_TO_COMPARE = 3
_ENOUGH_ALLOWANCE = 0.05
_MANY_GROUPS = 10_000


@dataclass(frozen=True)
class Grounds:
    """What the limit rests on."""

    groups: int
    allowance: float
    """How much higher the limit is than many groups would make it, as a share."""
    groups_wanted: int
    """How many more would bring the allowance under 5%."""
    set_aside: list[str]
    """A sentence for each healthy recording that stands out."""
    odd_robots: list[str]
    """A sentence for each robot whose baseline is unlike the others'."""


class HealthFit(NamedTuple):
    health: Health
    min_samples: int
    grounds: Grounds | None
    set_aside: set[Entry]


class _Windows(NamedTuple):
    measured: dict[str, Measured]
    labels: IntArray
    groups: IntArray
    recordings: IntArray
    robots: IntArray

    def rows(self, chosen: BoolArray | IntArray) -> "_Windows":
        rows = np.arange(len(self.labels))[chosen]
        return _Windows(
            {joint: own.rows(rows) for joint, own in self.measured.items()}, *(part[rows] for part in self[1:])
        )

    @property
    def units(self) -> IntArray:
        """What is held out together: a group, or where a label has only one, a recording or a block of time."""
        units = self.groups.copy()
        for rows in (np.flatnonzero(self.labels == label) for label in np.unique(self.labels)):
            if np.ptp(self.groups[rows]) == 0:
                blocks = np.arange(len(rows)) * _FOLDS // len(rows)
                units[rows] = units.max() + 1 + (self.recordings[rows] if np.ptp(self.recordings[rows]) else blocks)
        return units


def fit_health(
    stretches: Sequence[Stretch], entries: Sequence[Entry], labels: IntArray, groups: IntArray, robot: Robot
) -> HealthFit:
    """``entries``, ``labels`` and ``groups`` go with the stretches. Healthy, if there is any, is label 0."""
    gauge, min_samples = choose_gauge(stretches, labels, groups, robot)
    number_of = {entry: number for number, entry in enumerate(dict.fromkeys(entries))}
    listed = list(number_of)
    healthy = [entry for entry in listed if entry.label == HEALTHY]
    robots = sorted({entry.robot or "" for entry in healthy})
    robot_of = [robots.index(entry.robot or "") if entry.label == HEALTHY else 0 for entry in entries]
    numbers = labels, groups, np.array([number_of[entry] for entry in entries]), np.array(robot_of)
    windows, is_example = _measure(gauge, stretches, numbers, min_samples, has_healthy=bool(healthy))

    aside: dict[int, str] = {}
    joints, limit, usual, grounds = {}, 1.0, 0.0, None
    normal = windows.rows((windows.labels == 0) & bool(healthy))
    if len(normal.labels) >= LEAST_HEALTHY_WINDOWS:
        normal, distances, aside = _without_odd_ones(normal, gauge.layouts, len(robots))
        joints, count = _fit_joints(normal, gauge.layouts, len(robots)), len(np.unique(normal.groups))
        spread = Limit.of(distances.max(1), groups=count)
        limit = spread.given(count)
        usual = float(np.median(distances) / limit)
        reasons = [
            f"{listed[number].name} stands out from the other healthy recordings at {joint}, so it is set aside. "
            "Check whether that robot was healthy."
            for number, joint in aside.items()
        ]
        grounds = _grounds(spread, count, reasons, _odd_robots(joints, gauge.layouts, robots, limit))

    examples, kept = None, windows.rows(is_example & ~np.isin(windows.recordings, list(aside)))
    if labels.max() > 0:
        examples = fit_examples(kept.measured, gauge.layouts, labels=kept.labels, units=kept.units)
    until: dict[str, float] = {}
    for entry in (entry for entry in healthy if entry.recorded_at):
        until[entry.robot or ""] = max(until.get(entry.robot or "", -np.inf), entry.recorded_s)
    counts = {name: len(np.unique(normal.groups[normal.robots == row])) for row, name in enumerate(robots)}
    health = Health(gauge, joints, limit, usual, counts, until, examples)
    rows = np.flatnonzero(~np.isin(numbers[2], list(aside)))
    health = with_slack(
        health,
        [stretches[row] for row in rows.tolist()],
        labels=labels[rows],
        groups=groups[rows],
        robots=numbers[3][rows],
    )
    if gauge.template is None:
        min_samples = max(min_samples, least_useful_samples(health))
    return HealthFit(health, min_samples, grounds, {listed[number] for number in aside})


def _measure(
    gauge: Gauge, stretches: Sequence[Stretch], numbers: tuple[IntArray, ...], min_samples: int, *, has_healthy: bool
) -> tuple[_Windows, BoolArray]:
    """A bounded sample of windows, and which of them serve as examples."""
    tiles = tile(stretches, window=gauge.window, min_samples=min_samples)
    labels = numbers[0][tiles.owners]
    indicators = sum(layout.size for layout in gauge.layouts.values())
    room = max(min(_MAX_EXAMPLES, _MAX_EXAMPLE_VALUES // indicators), _LEAST_EXAMPLES_PER_LABEL * (labels.max() + 1))
    examples, healthy = spread_evenly(labels, at_most=room), np.flatnonzero(labels == 0)
    rows = (
        np.union1d(examples, healthy[spread_evenly(labels[healthy], at_most=_MAX_HEALTHY_WINDOWS)])
        if has_healthy
        else examples
    )
    tiles = tiles.select(rows)
    measured = gauge.measure(tiles.views(stretches, gauge.window))
    return _Windows(measured, *(part[tiles.owners] for part in numbers)), np.isin(rows, examples)


def _fit_joints(windows: _Windows, layouts: Mapping[str, Layout], robots: int) -> dict[str, Expectation]:
    return {
        joint: fit_expectation(
            windows.measured[joint], layout, groups=windows.groups, robots=windows.robots, count=robots
        )
        for joint, layout in layouts.items()
    }


def _held_out_distances(windows: _Windows, layouts: Mapping[str, Layout], robots: int) -> FloatArray:
    """(windows, joints). A robot whose every window is held out is judged as a robot never seen."""
    folds = group_folds(windows.robots.tolist(), windows.units.tolist(), count=_FOLDS, seed=0)
    distances = np.empty((len(folds), len(layouts)))
    for fold in np.unique(folds):
        known, held = windows.rows(folds != fold), windows.rows(folds == fold)
        unseen = ~np.isin(held.robots, known.robots)[:, None]
        joints = _fit_joints(known, layouts, robots)
        residuals = residuals_of(joints, held.measured)
        for column, (joint, expected) in enumerate(joints.items()):
            offset = Offset(expected.robot_offsets[held.robots], unseen * expected.robot_variance)
            changes, spreads = expected.standardise(residuals[joint], layouts[joint], offset)
            distances[folds == fold, column] = expected.distances(changes, spreads, layouts[joint])
    return distances


def _without_odd_ones(
    windows: _Windows, layouts: Mapping[str, Layout], robots: int
) -> tuple[_Windows, FloatArray, dict[int, str]]:
    """The windows to keep, their held-out distances, and the recordings set aside with the joint that was odd.

    The oddest recordings widen the spreads and hide lesser ones, so the search is run again without them.
    """
    aside: dict[int, str] = {}
    room = int(_ASIDE_SHARE * len(np.unique(windows.recordings)))
    distances = _held_out_distances(windows, layouts, robots)
    for _ in range(2):
        recordings = np.unique(windows.recordings)
        medians = np.array([np.median(distances[windows.recordings == number], axis=0) for number in recordings])
        ranked, odd = np.argsort(-medians.max(1))[: room - len(aside)], []
        # Healthy running has a long tail of its own, and the more recordings, the farther out their oddest lies.
        share = min(FALSE_ALARM_SHARE, _WRONGLY_ASIDE / len(recordings))
        each = min(len(distances) / len(recordings), RUN)
        for count, row in enumerate(ranked, start=1):
            rest, kept = (
                np.delete(medians.max(1), ranked[:count]),
                ~np.isin(windows.recordings, recordings[ranked[:count]]),
            )
            among_recordings = Limit.of(rest, groups=len(rest), windows=each).given(len(rest), share)
            # What a diagnosis would call healthy stays, however tight the others lie.
            among_windows = Limit.of(distances[kept].max(1), groups=len(rest)).given(len(rest))
            if medians[row].max() > max(among_recordings, among_windows):
                odd = ranked[:count].tolist()
        if not odd:
            break
        aside |= {int(recordings[row]): list(layouts)[medians[row].argmax()] for row in odd}
        windows = windows.rows(~np.isin(windows.recordings, list(aside)))
        distances = _held_out_distances(windows, layouts, robots)
    return windows, distances, aside


def _odd_robots(
    joints: Mapping[str, Expectation], layouts: Mapping[str, Layout], robots: list[str], limit: float
) -> list[str]:
    """They keep their baseline, since other tooling would explain it as well as a fault."""
    return [
        f"{robots[row] or 'The unnamed robot'} differs from the other robots at {joint} throughout, and that is now "
        "its baseline. Check whether it was healthy."
        for joint, expected in joints.items()
        if len(robots) >= _LEAST_ROBOTS_TO_COMPARE
        for row in np.flatnonzero(odd_robots(expected, layouts[joint]) > limit).tolist()
    ]


def _grounds(limit: Limit, groups: int, set_aside: list[str], odd: list[str]) -> Grounds:
    def allowance(count: int) -> float:
        return limit.given(count) / limit.given(_MANY_GROUPS) - 1

    enough = next(count for count in range(groups, groups + _MANY_GROUPS) if allowance(count) < _ENOUGH_ALLOWANCE)
    return Grounds(groups, round(max(allowance(groups), 0), 3), enough - groups, set_aside, odd)
