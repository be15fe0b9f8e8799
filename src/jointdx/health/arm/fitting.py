"""Fitting the model of a moving arm. Each part also scores the windows that it is held out from."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from jointdx.arrays import FloatArray, IntArray
from jointdx.channels import is_error, joint_of, signal_of
from jointdx.features.dynamics.fitting import ROBOT_SPREADS, DynamicsFit
from jointdx.features.dynamics.model import Dynamics
from jointdx.features.dynamics.residual import SHAPES, project
from jointdx.features.dynamics.start import first_fit
from jointdx.features.levels import frame_levels
from jointdx.features.motion import Motion
from jointdx.features.orders import LEAST_SAMPLE_RATE_HZ, OrderGrid, order_spectra, strokes
from jointdx.health.arm.efforts import FRICTION, score_efforts
from jointdx.health.arm.familiarity import Repertoire, motion_overlaps
from jointdx.health.arm.levels import LevelsFit, fit_levels, level_weights
from jointdx.health.arm.model import ArmModel, Work
from jointdx.health.arm.ripple import SEARCHES, HealthySpectrum, fit_spectrum
from jointdx.health.arm.sample import LEAST_WINDOWS, HealthyWindows, deal_folds, find_sensors, sample_windows
from jointdx.health.arm.sensors import Sensors, window_load
from jointdx.health.arm.thresholds import NOISE_LIMITS, HeldOutScores, arm_limits, odd_recordings
from jointdx.health.offsets import FleetOffsets, robot_variance
from jointdx.recording import Stretch
from jointdx.robot import Robot

# How well one recording measures an effort's offsets, beside how they vary from day to day.
_MEASURED_SPREAD = 0.02
# As a share of the joint's friction, or of a following error's usual size.
_FAINTEST_RIPPLE = 0.01


class ArmFit(NamedTuple):
    model: ArmModel
    sample: HealthyWindows
    aside: dict[int, str]
    """The recordings that stand out from the others, each with the joint that does."""


def fit_arm(stretches: Sequence[Stretch], numbers: tuple[IntArray, ...], *, count: int, robot: Robot) -> ArmFit | None:
    """From healthy stretches of ``count`` robots. None if no joint has both a motion and a signal, or in too little."""
    if not (stretches and (sensors := find_sensors(stretches, robot))):
        return None
    sample = sample_windows(sensors, stretches, HealthyWindows([], *numbers))
    if len(sample.motions) < LEAST_WINDOWS:
        return None
    usual_c = np.mean([motion.temperature_c.mean(-1) for motion in sample.motions], axis=0)
    sensors = replace(sensors, usual_temperature_c=usual_c)
    model, scores = _Fitting(sensors, sample, count, robot).model_and_scores()
    if aside := odd_recordings(scores, sample.recordings):
        sample = sample.rows(~np.isin(sample.recordings, list(aside)))
        model, _ = _Fitting(sensors, sample, count, robot).model_and_scores()
    return ArmFit(model, sample, {number: sensors.axes[row].joint for number, row in aside.items()})


class _Fitting:
    def __init__(self, sensors: Sensors, sample: HealthyWindows, count: int, robot: Robot) -> None:
        self._sensors, self._sample, self._count, self._robot = sensors, sample, count, robot
        self._motions, self._groups = sample.motions, len(np.unique(sample.groups))
        self._overlaps = motion_overlaps(sample.motions)
        self._folds = deal_folds(sample, self._overlaps)
        self._work = [Work.of(motion) for motion in sample.motions]
        shape = len(HeldOutScores._fields), len(sample.motions), len(sensors.axes)
        self._scores = HeldOutScores(*np.full(shape, np.nan))
        self._loads: list[FloatArray | None] = [None] * len(sample.motions)
        self._payloads = np.zeros(len(sample.motions))

    def model_and_scores(self) -> tuple[ArmModel, HeldOutScores]:
        fit, spectra, levels, offsets = self._dynamics(), {}, {}, {}
        dynamics = fit.dynamics if fit else None
        efforts = dynamics.design.channels if dynamics else []
        for joint, row in self._sensors.joints.items():
            parts = list(self._effort_offsets(fit, joint)) if fit else []
            if self._sensors.axes[row].moves:
                loads = [
                    self._sensors.load(m, joint, efforts, own)
                    for m, own in zip(self._motions, self._loads, strict=True)
                ]
                if spectrum := self._spectrum(joint, loads, dynamics):
                    spectra[joint] = spectrum
                if own := self._levels(joint, loads):
                    levels[joint] = own.healthy
                    parts.append((own.healthy.variance, own.robot_offsets, own.robot_variance))
            if parts:
                offsets[joint] = FleetOffsets(*(np.concatenate(part, axis=-1) for part in zip(*parts, strict=True)))
        limits = arm_limits(
            self._scores, groups=self._groups, days=self._sample.days, frames=[*map(len, self._motions)]
        )
        speeds = np.ma.masked_array([own.speed for own in self._work], [~own.is_measurable for own in self._work])
        temperatures = np.array([own.temperature_c for own in self._work])
        model = ArmModel(
            self._sensors,
            dynamics,
            spectra,
            levels,
            offsets,
            limits,
            Repertoire.of(self._motions, self._overlaps),
            self._scores.usual_distance(limits),
            np.stack([speeds.min(0).filled(0), speeds.max(0).filled(0)], axis=-1),
            np.stack([temperatures.min(0), temperatures.max(0)], axis=-1),
            (float(self._payloads.min()), float(self._payloads.max())),
            {},
        )
        return model, self._scores

    def _dynamics(self) -> DynamicsFit | None:
        if not (start := first_fit(self._motions)):
            return None
        robots, repeats, scores = self._sample.robots, self._overlaps.sum(1), self._scores
        fit = DynamicsFit(
            *start,
            self._motions,
            repeats=repeats,
            robots=robots,
            count=self._count,
            groups=self._groups,
            days=self._sample.days,
        )
        for fold in np.unique(self._folds):
            partial = fit.without(self._folds == fold)
            for n in np.flatnonzero(self._folds == fold).tolist():
                projection, offsets = project(partial, self._motions[n]), fit.robot_offsets[robots[n]]
                baseline = np.array([offsets, np.zeros_like(offsets)])
                found = score_efforts(partial, projection, self._work[n].is_measurable, NOISE_LIMITS, baseline, 0)
                self._loads[n], self._payloads[n] = projection.load, found.estimates.payload
                # Of a joint's efforts, the first speaks for its friction: a current before a torque.
                for row in np.flatnonzero(found.is_judged)[::-1]:
                    cell = n, partial.design.joints[row]
                    scores.friction[cell] = found.z[row, FRICTION]
                    scores.spot[cell] = np.fmax(scores.spot[cell], found.z[row, len(SHAPES) :].max())
                    scores.roughness[cell] = np.fmax(scores.roughness[cell], found.roughness[row])
        return fit

    def _effort_offsets(self, fit: DynamicsFit, joint: str) -> Iterator[tuple[FloatArray, FloatArray, FloatArray]]:
        for row, channel in enumerate(fit.dynamics.design.channels):
            if joint_of(channel) == joint:
                own, daily = fit.robot_offsets[:, row], fit.dynamics.offset_variances[row]
                yield daily + _MEASURED_SPREAD**2, own, robot_variance(own, prior=ROBOT_SPREADS)

    def _spectrum(self, joint: str, loads: Sequence[FloatArray], dynamics: Dynamics | None) -> HealthySpectrum | None:
        row, channels = self._sensors.joints[joint], self._sensors.channels_of(joint)
        if not (grid := _order_grid(self._motions, row)):
            return None
        spectra = {n: order_spectra(motion, row, channels, grid) for n, motion in enumerate(self._motions)}
        windows = {n: (own, window_load(loads[n])) for n, own in spectra.items() if own}
        folds = np.unique(self._folds[list(windows)])
        if len(folds) < 2:
            return None
        design = dynamics.design if dynamics else None
        friction = dict(zip(design.channels, design.friction * design.scale, strict=True)) if design else {}
        sizes = [self._sensors.scales[c] if is_error(c) else friction.get(c, 0) for c in channels]
        faintest, parts = _FAINTEST_RIPPLE * np.array(sizes), _parts(self._robot, joint)
        currents = np.array([signal_of(channel) == "current" for channel in channels])

        def without(fold: int | None) -> HealthySpectrum:
            kept = [own for n, own in windows.items() if self._folds[n] != fold]
            return fit_spectrum(kept, channels=channels, grid=grid, parts=parts, faintest=faintest)

        for fold in folds:
            partial = without(fold)
            for n in (n for n in windows if self._folds[n] == fold):
                ripple = partial.ripple(*windows[n])
                self._scores.current_ripple[n, row] = ripple.scores[currents].max(initial=0)
                self._scores.ripple[n, row] = ripple.scores[~currents].max(initial=0)
                self._scores.comb[n, row] = ripple.capped_scores[:, :SEARCHES].max()
                self._scores.part_comb[n, row] = ripple.capped_scores[:, SEARCHES:].max(initial=0)
        return without(None)

    def _levels(self, joint: str, loads: Sequence[FloatArray]) -> LevelsFit | None:
        frames = {n: self._sensors.level_frames(motion, joint, loads[n]) for n, motion in enumerate(self._motions)}
        if not (rows := [n for n, own in frames.items() if own]):
            return None
        channels = self._sensors.channels_of(joint)
        levels = [level for level, _ in frame_levels(self._motions[0], channels, np.ones(len(channels)))]
        fit = fit_levels(
            [own for own in frames.values() if own],
            levels,
            folds=self._folds[rows],
            groups=self._groups,
            robots=self._sample.robots[rows],
            count=self._count,
        )
        self._scores.level[rows, self._sensors.joints[joint]] = level_weights(fit.scores, levels).max(-1)
        return fit


def _order_grid(motions: Sequence[Motion], row: int) -> OrderGrid | None:
    rate = motions[0].stretch.sample_rate
    ends = [(motion.step_angle[row], *strokes(motion.step_speed[row])) for motion in motions]
    travels = np.abs(np.concatenate([angle[last] - angle[first] for angle, first, last in ends]))
    if rate < LEAST_SAMPLE_RATE_HZ or not travels.any():
        return None
    speed = motions[0].axes[row].usual_speed_rad_s
    return OrderGrid.of(stroke_rad=float(np.quantile(travels[travels > 0], 0.9)), speed_rad_s=speed, sample_rate=rate)


def _parts(robot: Robot, joint: str) -> dict[str, float]:
    """Parts that share an order share a name."""
    reducer, names = robot.joints.get(joint), dict[float, list[str]]()
    for part, order in reducer.orders.items() if reducer else ():
        names.setdefault(order, []).append(part)
    if reducer and joint in robot.pole_pairs:
        names.setdefault(robot.pole_pairs[joint] * reducer.ratio, []).append("motor_supply")
    return {" or ".join(parts): order for order, parts in names.items()}
