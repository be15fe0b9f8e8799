"""Fitting the health model: sharing out the joints between its two parts, and saying what its limits rest on."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, cast

import numpy as np

from jointdx.arrays import IntArray
from jointdx.channels import is_context, is_effort, is_motion, joint_of
from jointdx.data.entry import Entry
from jointdx.errors import InputError
from jointdx.features.dynamics.fitting import ROBOT_SPREADS
from jointdx.features.motion import LEAST_FRAMES
from jointdx.health.alarms import DAY_S
from jointdx.health.arm.fitting import fit_arm
from jointdx.health.arm.model import ArmModel
from jointdx.health.arm.sample import find_sensors
from jointdx.health.arm.thresholds import friction_limit
from jointdx.health.health import Health
from jointdx.health.signals.expectation import odd_robots
from jointdx.health.signals.fitting import SignalFit, fit_signals
from jointdx.labels import HEALTHY
from jointdx.recording import Stretch
from jointdx.robot import Robot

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
    """A sentence for each robot that is unlike the others, and so is set aside."""


class HealthFit(NamedTuple):
    health: Health
    min_samples: int
    grounds: Grounds | None
    set_aside: set[Entry]


def fit_health(
    stretches: Sequence[Stretch], entries: Sequence[Entry], labels: IntArray, groups: IntArray, robot: Robot
) -> HealthFit:
    """``entries``, ``labels`` and ``groups`` go with the stretches. Healthy, if there is any, is label 0."""
    number_of = {entry: number for number, entry in enumerate(dict.fromkeys(entries))}
    listed, channels = list(number_of), stretches[0].channels
    healthy = [entry for entry in listed if entry.label == HEALTHY]
    names = sorted({entry.robot or "" for entry in healthy})
    robots = np.array([names.index(entry.robot or "") if entry.label == HEALTHY else 0 for entry in entries])
    recordings, rows = np.array([number_of[e] for e in entries]), np.flatnonzero((labels == 0) & bool(healthy))

    sound = [stretches[row] for row in rows.tolist()]
    dates = np.array([entry.recorded_s // DAY_S if entry.recorded_at else -1 for entry in entries], np.int64)
    arm = fit_arm(sound, tuple(own[rows] for own in (groups, recordings, robots, dates)), count=len(names), robot=robot)
    if not arm and labels.max() == 0:
        _require_no_arm(sound, robot)
    sensed = {joint_of(channel) for channel in channels if not is_context(channel)}
    left = [c for c in channels if not arm or joint_of(c) in sensed - arm.model.sensors.joints.keys()]
    signals = left and fit_signals(
        [s.of(left) for s in stretches], labels, groups, recordings, robots, count=len(names)
    )

    aside = (arm.aside if arm else {}) | (signals.aside if signals else {})
    # A joint is left to the signals whenever there is no arm.
    normal = arm.sample if arm else cast(SignalFit, signals).normal
    until: dict[str, float] = {}
    for entry in (entry for entry in healthy if entry.recorded_at):
        until[entry.robot or ""] = max(until.get(entry.robot or "", -np.inf), entry.recorded_s)
    health = Health(
        arm.model if arm else None,
        signals.model if signals else None,
        {name: len(np.unique(normal.groups[normal.robots == row])) for row, name in enumerate(names)},
        until,
        sorted(set(map(joint_of, channels)) - sensed),
    )
    least = max(
        2 * LEAST_FRAMES * arm.model.sensors.framing.samples if arm else 0, signals.min_samples if signals else 0
    )

    limit = signals.spread.given if signals and signals.spread else arm and _arm_limit(arm.model)
    if not limit:
        return HealthFit(health, least, None, set())
    reasons = [
        f"{listed[number].name} stands out from the other healthy recordings at {joint}, so it is set aside. "
        "Check whether that robot was healthy."
        for number, joint in aside.items()
    ]
    odd = {names[row]: joint for row, joint in _odd_robots(health)}
    if 0 < 2 * len(odd) < len(names):
        # As a baseline, a worn joint would pass for healthy from then on.
        strangers = {entry for entry in healthy if (entry.robot or "") in odd}
        kept = [row for row, entry in enumerate(entries) if entry not in strangers]
        fit = fit_health([stretches[n] for n in kept], [entries[n] for n in kept], labels[kept], groups[kept], robot)
        sentences = [
            f"{name or 'The unnamed robot'} differs from the other robots at {joint} throughout, so it is set aside "
            "and will be judged against them. Check that joint."
            for name, joint in odd.items()
        ]
        rest = fit.grounds and replace(fit.grounds, odd_robots=sentences + fit.grounds.odd_robots)
        return fit._replace(grounds=rest, set_aside=fit.set_aside | strangers)
    grounds = _grounds(limit, len(np.unique(normal.groups)), reasons)
    return HealthFit(health, least, grounds, {listed[number] for number in aside})


def _require_no_arm(stretches: Sequence[Stretch], robot: Robot) -> None:
    """The signals of an arm mostly show its path, so without its dynamics they would vouch for any fault."""
    channels = stretches[0].channels
    driven = {joint_of(c) for c in channels if is_motion(c)} & {joint_of(c) for c in channels if is_effort(c)}
    if find_sensors(stretches, robot) or len(driven) > 1:
        raise InputError(
            "The recordings hold too little motion to learn the arm's dynamics. Record it at work for a minute or more."
        )


def _arm_limit(arm: ArmModel) -> Callable[[int], float]:
    return lambda groups: friction_limit(groups=groups, joints=len(arm.sensors.joints))


def _odd_robots(health: Health) -> Iterator[tuple[int, str]]:
    """Those whose baseline in a joint lies far from the others', or whose friction lies far above."""
    if len(health.robots) < _LEAST_ROBOTS_TO_COMPARE:
        return
    if arm := health.arm:
        for joint in filter(arm.efforts_of, arm.offsets):
            friction = arm.offsets[joint].robot_offsets[:, 0]
            is_odd = friction - np.median(friction) > 3 * ROBOT_SPREADS[0]
            yield from ((row, joint) for row in np.flatnonzero(is_odd).tolist())
    if signals := health.signals:
        for joint, expected in signals.joints.items():
            is_odd = odd_robots(expected, signals.extractor.layouts[joint]) > signals.limit
            yield from ((row, joint) for row in np.flatnonzero(is_odd).tolist())


def _grounds(limit: Callable[[int], float], groups: int, set_aside: list[str]) -> Grounds:
    def allowance(count: int) -> float:
        return limit(count) / limit(_MANY_GROUPS) - 1

    enough = next(count for count in range(groups, groups + _MANY_GROUPS) if allowance(count) < _ENOUGH_ALLOWANCE)
    return Grounds(groups, round(max(allowance(groups), 0), 3), enough - groups, set_aside, [])
