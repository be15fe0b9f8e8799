"""Fitting the health model, with its limit from held-out groups."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from jointdx.arrays import IntArray
from jointdx.data.entry import Entry
from jointdx.labels import HEALTHY
from jointdx.model.health.distance import Limit
from jointdx.model.health.examples import fit_examples
from jointdx.model.health.expectation import Expectation, odd_robots
from jointdx.model.health.gauging import choose_gauge
from jointdx.model.health.health import Health
from jointdx.model.health.layout import Layout
from jointdx.model.health.screening import fit_joints, without_odd_ones
from jointdx.model.health.short_windows import least_useful_samples, with_slack
from jointdx.model.health.windows import sample_windows
from jointdx.recording import Stretch
from jointdx.robot import Robot

LEAST_HEALTHY_WINDOWS = 3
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
    windows, is_example = sample_windows(gauge, stretches, numbers, min_samples, has_healthy=bool(healthy))

    aside: dict[int, str] = {}
    joints, limit, usual, grounds = {}, 1.0, 0.0, None
    normal = windows.rows((windows.labels == 0) & bool(healthy))
    if len(normal.labels) >= LEAST_HEALTHY_WINDOWS:
        normal, distances, aside = without_odd_ones(normal, gauge.layouts, len(robots))
        joints, count = fit_joints(normal, gauge.layouts, len(robots)), len(np.unique(normal.groups))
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
