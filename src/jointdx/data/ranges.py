"""Whether a stretch can be judged at all, by how much each channel moved in training."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from jointdx.arrays import BoolArray, FloatArray, IntArray
from jointdx.channels import (
    evidence_rows,
    is_context,
    is_error,
    is_motion,
    is_speed,
    motion_rows,
    signal_of,
    tracking_rows,
)
from jointdx.data.conditioning import roughness
from jointdx.data.unit_changes import FAR_OUTSIDE, UnitCheck
from jointdx.recording import Stretch, usual_spread
from jointdx.signal.windows import blocks_of

_REST_SHARE = 0.2
_STILL_SHARE, _STUCK_SHARE = 0.03, 0.02
_LEAST_FLAT_SAMPLES = 8
_PIECE_SAMPLES = 1024
_PARKED = 1e-9


class Finding(NamedTuple):
    kind: Literal["rest", "dead", "unit", "odd", "far"]
    """A stretch at rest, with a dead channel or in another unit isn't scored. An odd one is, but isn't healthy if it
    lasts. One that is far outside training isn't a known fault either."""
    reason: str

    @property
    def is_scored(self) -> bool:
        return self.kind in ("odd", "far")


_AT_REST = Finding("rest", "the arm is at rest, or its signals are far weaker than in training, as in another unit")


@dataclass(frozen=True)
class Ranges:
    """Per channel, what training saw. Movement is a channel's standard deviation, or a speed's RMS."""

    channels: list[str]
    typical_movement: list[float]
    least_movement: list[float]
    """In the quietest twentieth of the training data's short pieces."""
    largest: list[float]
    """The largest absolute value."""
    flat_limit: list[int]
    """A channel that stays exactly flat for more samples than this is dead."""
    rest_below: float
    """Where no motion is logged, the arm is at rest if no channel moves by this share of its typical movement."""
    must_update: list[str]
    """The sensors that gave a new value in nearly every sample."""
    roughness: list[float] | None
    """The usual size of a sensor's second difference, and zero for other channels. A model of format 1 has none."""
    flags: Sequence[str] = ()
    """Columns of 0 and 1, which only a model of format 1 reads."""

    def check(self, stretch: Stretch) -> Finding | None:
        values, movement, peaks = stretch.values, _movement(stretch), np.abs(stretch.values).max(-1)
        if cause := self._units.too_large(peaks, movement):
            return Finding("unit", cause)
        for measured, error in self._tracking_rows:
            typical = self.typical_movement[measured]
            if movement[measured] < _STUCK_SHARE * typical and movement[error] > _REST_SHARE * typical:
                return Finding("odd", f"{self.channels[measured]} stays still while its command moves: a stuck joint")
        if self._at_rest(movement):
            # A load that swings smoothly means that the arm moves or strains after all. Noise doesn't, and neither does
            # the step of a drive that is switched off.
            steps, half = np.abs(np.diff(values)), np.array(self.typical_movement) / 2
            swings = self.is_sensor & ~self._is_parked & (movement > half)
            swings &= (np.sqrt((steps**2).mean(-1)) < movement / 2) & (steps.max(-1) < 2 * movement)
            if not swings.any():
                return _AT_REST
            if cause := self._units.too_small(peaks, movement):
                return Finding("unit", cause)
            return Finding("odd", f"the angles and speeds stand still while {self.channels[swings.argmax()]} swings")
        # A run of a quarter of the stretch holds three of these samples in a row, so most channels need no search.
        steps = np.diff(values[:, :: max(1, stretch.samples // 16)]) == 0
        limits = np.where((steps[:, 1:] & steps[:, :-1]).any(1), self.flat_limit, stretch.samples).tolist()
        for row, start, stop, samples in _flat_runs(values, self.channels, longer_than=limits):
            if 4 * (stop - start) >= stretch.samples and not self.is_flag[row] and samples > self.flat_limit[row]:
                # A current is rightly flat while the drives are off.
                flat = replace(stretch, values=values[:, start:stop])
                return _AT_REST if self._at_rest(_movement(flat)) else self.dead(row)
        if held := [channel for channel in stretch.held if channel in self.must_update]:
            return Finding("dead", f"{held[0]} repeats its values, so it updates more slowly than in training")
        if cause := self._units.too_small(peaks, movement):
            return Finding("unit", cause)
        far = (peaks > FAR_OUTSIDE * np.array(self.largest)) & self._is_evidence & ~self._is_parked
        # A held angle lags its command, which is no error of the joint's.
        far &= [not (is_error(name) and name.removesuffix("_error") in stretch.held) for name in self.channels]
        if far.any():
            return Finding("far", f"{self.channels[far.argmax()]} is over {FAR_OUTSIDE} times its training range")
        return None

    def is_faint(self, stretch: Stretch) -> BoolArray:
        """Per channel: a sensor that moves far less than it ever did in training, as when it is unplugged."""
        return self.is_sensor & (_movement(stretch) < _REST_SHARE * np.array(self.least_movement))

    def dead(self, row: int) -> Finding:
        return Finding("dead", f"{self.channels[row]} is flat, though it varies in the training recordings")

    @cached_property
    def is_sensor(self) -> BoolArray:
        return _is_sensor(self.channels) & ~self.is_flag

    @cached_property
    def is_flag(self) -> BoolArray:
        return np.isin(self.channels, self.flags)

    @cached_property
    def _is_evidence(self) -> BoolArray:
        return np.isin(np.arange(len(self.channels)), evidence_rows(self.channels))

    @cached_property
    def _units(self) -> UnitCheck:
        return UnitCheck(self.channels, largest=self.largest, movement=self.typical_movement, is_sensor=self.is_sensor)

    def _at_rest(self, movement: FloatArray) -> bool:
        if not any(map(is_motion, self.channels)):
            return bool((movement / self.typical_movement)[self._moving_rows].max() <= self.rest_below)
        # A program of short or slow moves is still work, so only next to no motion counts as rest.
        return bool(
            (movement / self._of_liveliest_joint(self.typical_movement))[self._moving_rows].max() <= _STILL_SHARE
        )

    def _of_liveliest_joint(self, sizes: Sequence[float]) -> FloatArray:
        """Angles share a scale, and so do speeds, since a parked joint's own says nothing. Other sizes stay."""
        shared = np.array(sizes)
        for kind in self._motion_kinds:
            shared[kind] = shared[kind].max()
        return shared

    @cached_property
    def _is_parked(self) -> BoolArray:
        """Per channel: the effort of a joint that hardly moved in training."""
        shares, motions = (
            self.typical_movement / self._of_liveliest_joint(self.typical_movement),
            motion_rows(self.channels),
        )
        return np.array([row in motions and shares[motions[row]] < _STILL_SHARE for row in range(len(self.channels))])

    @cached_property
    def _motion_kinds(self) -> list[list[int]]:
        """The rows of each kind of motion."""
        kinds: dict[str, list[int]] = {}
        for row, channel in enumerate(self.channels):
            if is_motion(channel):
                kinds.setdefault(signal_of(channel).removesuffix("_setpoint"), []).append(row)
        return list(kinds.values())

    @cached_property
    def _moving_rows(self) -> list[int]:
        return _moving_rows(self.channels)

    @cached_property
    def _tracking_rows(self) -> list[tuple[int, int]]:
        return tracking_rows(self.channels)


def learn_ranges(stretches: Sequence[Stretch], labels: Sequence[str]) -> Ranges:
    """Medians keep a few bad recordings from setting the ranges."""
    channels = list(stretches[0].channels)
    movement = [_movement(stretch) for stretch in stretches]
    typical = usual_spread(movement)
    # A parked angle must not pass for the liveliest.
    typical[[is_motion(c) for c in channels] & ~np.any(movement, axis=0)] = _PARKED
    activity = (np.array(movement) / typical)[:, _moving_rows(channels)].max(1)
    peaks = np.stack([np.abs(stretch.values).max(-1) for stretch in stretches])
    flat = np.zeros(peaks.shape, np.int64)
    for lengths, stretch in zip(flat, stretches, strict=True):
        for row, _, _, samples in _flat_runs(stretch.values, channels, longer_than=[1] * len(channels)):
            lengths[row] = samples
    updates = np.stack([_updates(stretch) for stretch in stretches])
    by_label = [np.array(labels) == label for label in set(labels)]
    usual_flat: IntArray = np.max([np.quantile(flat[rows], 0.75, axis=0, method="lower") for rows in by_label], axis=0)
    always_updates = np.all([updates[rows].mean(0) > 0.8 for rows in by_label], axis=0) & _is_sensor(channels)
    usual_roughness = np.median([roughness(stretch.values[:, :_PIECE_SAMPLES]) for stretch in stretches], axis=0)
    return Ranges(
        channels,
        typical.tolist(),
        np.min(
            [_least_movement([stretches[n] for n in np.flatnonzero(rows).tolist()]) for rows in by_label], 0
        ).tolist(),
        peaks.max(0).tolist(),
        (2 * usual_flat + _LEAST_FLAT_SAMPLES).tolist(),
        _REST_SHARE * float(min(np.median(activity[rows]) for rows in by_label)),
        np.array(channels)[always_updates].tolist(),
        (usual_roughness * _is_sensor(channels)).tolist(),
    )


def _flat_runs(values: FloatArray, channels: Sequence[str], *, longer_than: list[int]) -> list[tuple[int, ...]]:
    """The longest flat run of each channel that may have one: its row, start and stop, and the samples that count.

    Context is rightly flat while its joint waits. So are a following error and an effort, where only samples in
    motion count.
    """
    if min(longer_than) >= values.shape[1]:
        return []
    changes = values[:, 1:] != values[:, :-1]
    runs: list[tuple[int, ...]] = []
    for row in np.flatnonzero(changes.shape[1] - np.count_nonzero(changes, axis=1) >= longer_than).tolist():
        if not is_context(channels[row]):
            edges = np.r_[0, np.flatnonzero(changes[row]) + 1, values.shape[1]]
            measured = motion_rows(channels).get(row)
            counts = np.diff(edges if measured is None else np.r_[0, 0, changes[measured].cumsum()][edges])
            longest = counts.argmax()
            runs.append((row, int(edges[longest]), int(edges[longest + 1]), int(counts[longest])))
    return runs


def _least_movement(stretches: Sequence[Stretch]) -> FloatArray:
    pieces = [blocks_of(stretch.values, size=min(_PIECE_SAMPLES, stretch.samples)).std(-1) for stretch in stretches]
    return np.quantile(np.concatenate(pieces, axis=1), 0.05, axis=1)


def _is_sensor(channels: Sequence[str]) -> BoolArray:
    return np.array([not is_context(channel) and not is_error(channel) for channel in channels])


def _updates(stretch: Stretch) -> BoolArray:
    changes = stretch.values[:, 1:] != stretch.values[:, :-1]
    return (changes.mean(1) > 0.9) & [channel not in stretch.held for channel in stretch.channels]


def _moving_rows(channels: Sequence[str]) -> list[int]:
    return [row for row, channel in enumerate(channels) if is_motion(channel)] or evidence_rows(channels)


def _movement(stretch: Stretch) -> FloatArray:
    spread, speeds = stretch.spread.astype(np.float64), [is_speed(channel) for channel in stretch.channels]
    return np.where(speeds, np.hypot(spread, stretch.values.mean(-1)), spread) if any(speeds) else spread
