"""One window's readings against one robot's baseline: each joint's scores, in units of their limits."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from jointdx.arrays import FloatArray
from jointdx.features.dynamics.residual import SHAPES
from jointdx.health.arm.efforts import GAIN, ONE_WINDOW, EffortScores, score_efforts
from jointdx.health.arm.levels import level_weights
from jointdx.health.arm.model import ArmModel, ArmReading
from jointdx.health.arm.ripple import SEARCHES
from jointdx.health.offsets import Offset

# A joint's ripple and vibration reach its neighbours with up to this share of their size.
_SPILL = 0.3
# Outside training, a healthy level may follow this power of the speed or the load.
_STEEPEST_POWER = 2
# In a profile, an indicator begins to count at this distance.
_STANDS_OUT = 0.6


class WindowScores:
    def __init__(self, model: ArmModel, reading: ArmReading, offsets: Mapping[str, Offset]) -> None:
        self.model, self.reading = model, reading
        self.limits = model.limits.widened(reading.caution, frames=reading.work.frames)
        self._new_speed, self._new_load = model.beyond_training(reading)
        self._offsets = {
            joint: [np.broadcast_to(part, len(own.variance)) for part in offsets[joint]]
            for joint, own in model.offsets.items()
        }

    @cached_property
    def efforts(self) -> EffortScores | None:
        model, projection = self.model, self.reading.projection
        if not (model.dynamics and projection):
            return None
        baseline = np.zeros((2, len(model.efforts), 3))
        for joint, own in self._offsets.items():
            rows = model.efforts_of(joint)
            baseline[:, rows] = np.reshape([part[: 3 * len(rows)] for part in own], (2, -1, 3))
        moves, caution = self.reading.work.is_measurable, self.reading.caution
        return score_efforts(model.dynamics, projection, moves, self.limits, baseline, caution)

    def level_changes(self, joint: str) -> tuple[FloatArray, FloatArray]:
        """Beside this robot's baseline, and their standard errors."""
        change, variance = self.reading.levels[joint]
        offset, unsure = (part[-len(change) :] for part in self._offsets[joint])
        beyond = self._new_speed[self.model.sensors.joints[joint]] + self._new_load
        error = np.sqrt(variance + unsure) + _STEEPEST_POWER * beyond / self.limits.level
        is_swamped = [level.channel in self.reading.swamped for level in self.model.levels[joint].levels]
        return change - offset, np.where(is_swamped, np.inf, error)

    def level_distances(self, joint: str) -> FloatArray:
        change, error = self.level_changes(joint)
        return level_weights(change, self.model.levels[joint].levels) / error / self.limits.level

    def ripple_distances(self, joint: str) -> FloatArray:
        """(channels, scores). The root makes them grow as the amplitude does."""
        ripple, limits = self.reading.ripple[joint], self.limits
        capped = np.where(np.arange(ripple.scores.shape[1]) < SEARCHES, limits.comb, limits.part_comb)
        # A line that lay under the noise in training may rise out of it with the load.
        lines = limits.lines(self.model.spectra[joint].channels) * np.exp(2 * self._new_load)
        is_heard = [[channel not in self.reading.swamped] for channel in self.model.spectra[joint].channels]
        return np.maximum(np.sqrt(ripple.scores.clip(0) / lines), ripple.capped_scores / capped) * is_heard

    @cached_property
    def spill(self) -> dict[str, float]:
        """By joint, the share of its ripple's and its levels' distance that a louder neighbour doesn't explain."""
        loudest = np.zeros(len(self.model.sensors.axes) + 2)
        for joint, row in self.model.sensors.joints.items():
            loudest[row + 1] = self._signal_distance(joint)
        beside = np.maximum(loudest[:-2], loudest[2:])
        spilled = np.where(beside > np.maximum(loudest[1:-1], 1), _SPILL * beside, 0)
        left = (1 - spilled / (loudest[1:-1] + 1e-9)).clip(0)
        return {joint: float(left[row]) for joint, row in self.model.sensors.joints.items()}

    @cached_property
    def distances(self) -> dict[str, float]:
        """Of the joints that this window says anything about."""
        distances = {}
        for joint in self.model.sensors.joints:
            scores = self.efforts
            own = [float(scores.worst[n]) for n in self.model.efforts_of(joint) if scores and scores.is_judged[n]]
            if own or joint in self.reading.levels or joint in self.reading.ripple:
                distances[joint] = max([self.spill[joint] * self._signal_distance(joint), *own])
        return distances

    def _signal_distance(self, joint: str) -> float:
        ripple = self.ripple_distances(joint).max() if joint in self.reading.ripple else 0
        return float(max(ripple, self.level_distances(joint).max() if joint in self.reading.levels else 0))

    def measured_offsets(self, joint: str) -> FloatArray:
        """What this window alone would take for the joint's baseline."""
        measured, rows = self._offsets[joint][0].astype(np.float64), self.model.efforts_of(joint)
        if self.efforts:
            measured[: 3 * len(rows)] = self.efforts.estimates.offsets[rows].ravel()
        if joint in self.reading.levels and not self.reading.swamped:
            measured[3 * len(rows) :] = self.reading.levels[joint][0]
        return measured

    def profile(self, joint: str) -> FloatArray:
        """Which of the joint's indicators stand out, each from 0 to 1. Another program changes how far they do, and
        hardly changes which. All are zero while the joint is in its healthy range.
        """
        model, causes = self.model, np.zeros((len(self.model.efforts_of(joint)), 3))
        for own, row in zip(causes, model.efforts_of(joint), strict=True):
            if self.efforts:
                cause = self.efforts.cause(row)
                own[int(cause >= GAIN) + int(cause >= len(SHAPES))] = ONE_WINDOW * self.efforts.worst[row]
        parts = [causes.ravel()]
        if healthy := model.spectra.get(joint):
            parts.append(np.zeros(len(healthy.channels) * healthy.profile_size))
            if joint in self.reading.ripple:
                bands = np.sqrt(self.reading.ripple[joint].band_scores.clip(0) / self.limits.lines(healthy.channels))
                parts[-1] = self.spill[joint] * np.c_[self.ripple_distances(joint), bands].ravel()
        if joint in model.levels:
            parts.append(np.zeros(len(model.levels[joint].levels)))
            if joint in self.reading.levels:
                parts[-1] = self.spill[joint] * self.level_distances(joint) * np.sign(self.level_changes(joint)[0])
        distances = np.concatenate(parts)
        is_abnormal = np.abs(distances).max(initial=0) > 1
        return np.sign(distances) * np.tanh(2 * (np.abs(distances) - _STANDS_OUT).clip(0)) * is_abnormal
