"""Choosing the signals and the healthy windows that the arm's model learns from, and dealing them into folds."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from jointdx.arrays import BoolArray, FloatArray, IntArray
from jointdx.channels import is_context, is_effort, is_error, joint_of
from jointdx.data.folds import group_folds, held_out_units
from jointdx.features.axes import find_axes
from jointdx.features.motion import FrameSize, Motion
from jointdx.health.arm.sensors import Sensors, resolution
from jointdx.health.offsets import SETTLED_GROUPS
from jointdx.recording import Stretch, usual_spread
from jointdx.robot import Robot

LEAST_WINDOWS = 3
_WINDOW_FRAMES, _LEAST_WINDOW_FRAMES = 128, 12
# These bound the time that training takes. More of the same motion teaches the model little.
_MOST_FRAMES, _MOST_WINDOWS, _MOST_FLEET_WINDOWS = 5000, 120, 360
_FOLDS = 5
_UNDATED_DAYS = 6
_SAME_PROGRAM, _LEAST_PROGRAMS, _MOST_HELD_OUT = 0.3, 3, 0.6


class HealthyWindows(NamedTuple):
    """The healthy windows that are learned from, with the number of each one's group, recording and robot."""

    motions: list[Motion]
    groups: IntArray
    recordings: IntArray
    robots: IntArray
    dates: IntArray
    """In days since 1970, or -1."""

    @property
    def days(self) -> int:
        """How many separate looks at a joint's friction it holds. Groups with no date may all be of one day."""
        groups = len(np.unique(self.groups))
        return min(groups, _UNDATED_DAYS if self.dates.min() < 0 else len(np.unique(self.dates)))

    def rows(self, kept: BoolArray) -> "HealthyWindows":
        return HealthyWindows(
            [m for m, keep in zip(self.motions, kept, strict=True) if keep], *(p[kept] for p in self[1:])
        )


def find_sensors(stretches: Sequence[Stretch], robot: Robot) -> Sensors | None:
    channels, axes = stretches[0].channels, find_axes(stretches, robot.units)
    spreads = dict(zip(channels, usual_spread([stretch.spread for stretch in stretches]).tolist(), strict=True))
    # The dynamics take the place of an effort's error against the controller's forecast.
    signals = [c for c in channels if not is_context(c) and not (c != (e := c.removesuffix("_error")) and is_effort(e))]
    scales = {channel: spreads[channel] for channel in signals if joint_of(channel) in {axis.joint for axis in axes}}
    if not any(axis.moves and axis.joint in map(joint_of, scales) for axis in axes):
        return None
    lengths = [stretch.samples for stretch in stretches]
    framing = FrameSize.of(stretches[0].sample_rate, usual_samples=int(np.median(lengths)))
    frames = np.clip(sum(lengths) // framing.samples // LEAST_WINDOWS, _LEAST_WINDOW_FRAMES, _WINDOW_FRAMES)
    examples = stretches[:: -(-len(stretches) // _MOST_WINDOWS)]
    # Below a thousandth of the error itself, a step is lost in any noise.
    resolutions = {
        error: max(float(np.quantile([resolution(stretch, error) for stretch in examples], 0.9)), scales[error] / 1000)
        for error in filter(is_error, scales)
    }
    return Sensors(axes, framing, int(frames) * framing.samples, scales, np.full(len(axes), np.nan), resolutions)


def sample_windows(sensors: Sensors, stretches: Sequence[Stretch], of: HealthyWindows) -> HealthyWindows:
    """Every robot and every group gives a window before any gives another."""
    found = [(row, window) for row, stretch in enumerate(stretches) for window in sensors.windows(stretch)]
    order = np.random.default_rng(0).permutation(len(found)).tolist()
    for numbers in of.recordings, of.groups, of.robots:
        turns = defaultdict[int, Iterator[int]](count)
        ranks = {n: next(turns[numbers[found[n][0]]]) for n in order}
        order.sort(key=ranks.__getitem__)
    chosen: dict[int, Motion] = {}
    frames, of_robot = 0, Counter[int]()
    for number in order:
        row, window = found[number]
        has_room = frames < _MOST_FRAMES and len(chosen) < _MOST_WINDOWS
        if has_room or (of_robot[of.robots[row]] < SETTLED_GROUPS and len(chosen) < _MOST_FLEET_WINDOWS):
            for motion in sensors.motions([window]):
                chosen[number], frames = motion, frames + len(motion)
                of_robot[of.robots[row]] += 1
    rows = [found[number][0] for number in sorted(chosen)]
    return HealthyWindows([chosen[number] for number in sorted(chosen)], *(part[rows] for part in of[1:]))


def deal_folds(sample: HealthyWindows, overlaps: FloatArray) -> IntArray:
    """Whole programs are held out where there are several, since the limits must hold on new ones."""
    from scipy.sparse.csgraph import connected_components

    blank = np.zeros(len(overlaps), np.int64)
    units = held_out_units(blank, sample.groups, blocks=_FOLDS, recordings=sample.recordings)
    count, programs = connected_components(np.minimum(overlaps, overlaps.T) > _SAME_PROGRAM, directed=False)
    if (
        count >= _LEAST_PROGRAMS
        and np.bincount(programs).max() <= _MOST_HELD_OUT * len(programs) < len(programs) - count
    ):
        units = programs
    return group_folds(sample.robots.tolist(), units.tolist(), count=_FOLDS, seed=0)
