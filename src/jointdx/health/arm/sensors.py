"""The signals of a moving arm, and how they are cut into windows and frames."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from jointdx.arrays import FloatArray
from jointdx.channels import is_error, is_phase, joint_of
from jointdx.features.axes import Axis
from jointdx.features.levels import frame_levels, moment_terms
from jointdx.features.motion import LEAST_FRAMES, FrameSize, Motion
from jointdx.health.arm.levels import Frames
from jointdx.recording import Stretch
from jointdx.signal.windows import window_starts

_COARSER = 2
_LEAST_QUARTER_FRAMES = 24


@dataclass(frozen=True, eq=False)
class Sensors:
    """The signals of the joints whose motion is logged, and how they are cut up."""

    axes: list[Axis]
    framing: FrameSize
    window: int
    """In samples."""
    scales: dict[str, float]
    """Each signal that may show a fault -> its usual spread."""
    usual_temperature_c: FloatArray
    resolutions: dict[str, float]
    """Each following error -> the step in which its signal was logged."""

    @cached_property
    def joints(self) -> dict[str, int]:
        """Those with a signal, and their places among the axes."""
        return {axis.joint: row for row, axis in enumerate(self.axes) if self.channels_of(axis.joint)}

    def channels_of(self, joint: str) -> list[str]:
        return [channel for channel in self.scales if joint_of(channel) == joint]

    def windows(self, stretch: Stretch) -> list[Stretch]:
        return [
            self.window_at(stretch, stretch.start_s + at / stretch.sample_rate)
            for at in window_starts(stretch.samples, window=self.window).tolist()
            if stretch.samples >= LEAST_FRAMES * self.framing.samples
        ]

    def window_at(self, stretch: Stretch, start_s: float) -> Stretch:
        at = round((start_s - stretch.start_s) * stretch.sample_rate)
        return replace(stretch, values=stretch.values[:, at : at + self.window], start_s=start_s)

    def quarters(self, window: Stretch) -> list[Stretch]:
        """None of a short window."""
        size = window.samples // 4
        starts = range(0, 4 * size, size) if size >= _LEAST_QUARTER_FRAMES * self.framing.samples else ()
        return [
            replace(window, values=window.values[:, at : at + size], start_s=window.start_s + at / window.sample_rate)
            for at in starts
        ]

    def coarser_errors(self, window: Stretch) -> list[str]:
        """The following errors whose signal is rounded or held more than in training, which swamps them."""
        return [error for error, usual in self.resolutions.items() if resolution(window, error) > _COARSER * usual]

    def motions(self, windows: Sequence[Stretch]) -> Iterator[Motion]:
        """Of those in which the arm moves."""
        motions = (Motion(self.axes, self.framing, window) for window in windows)
        return (motion for motion in motions if len(motion) >= LEAST_FRAMES)

    def load(self, motion: Motion, joint: str, efforts: Sequence[str], loads: FloatArray | None) -> FloatArray:
        """In each frame, as a share of the usual: from the dynamics, or else the size of the phase currents."""
        if loads is not None and (own := [row for row, name in enumerate(efforts) if joint_of(name) == joint]):
            return loads[own[0]]
        if phases := [channel for channel in self.channels_of(joint) if is_phase(channel)]:
            return motion.frames(phases[:1])[0].std(-1) / self.scales[phases[0]]
        return np.zeros(len(motion))

    def level_frames(self, motion: Motion, joint: str, load: FloatArray) -> Frames | None:
        """Those in which the joint moves. A following error also counts while it waits for the others."""
        row, channels = self.joints[joint], self.channels_of(joint)
        used = motion.is_moving[row] | all(map(is_error, channels))
        levels = [values for _, values in frame_levels(motion, channels, np.array([self.scales[c] for c in channels]))]
        if used.sum() < LEAST_FRAMES or not levels:
            return None
        terms = moment_terms(motion, row, load, usual_temperature_c=float(self.usual_temperature_c[row]))
        return Frames(terms[used], np.array(levels, np.float64).T[used])


def resolution(stretch: Stretch, error: str) -> float:
    """Of the signal that the error is of: its least step, or its usual one if it holds each value for several rows."""
    signal = error.removesuffix("_error")
    if signal not in stretch.channels or not len(steps := np.diff(np.unique(stretch[signal]))):
        return 0.0
    moves = np.abs(np.diff(stretch[signal]))
    return float(np.median(moves[moves > 0]) if signal in stretch.held else steps.min())


def window_load(load: FloatArray) -> float:
    """A gear's lines don't vanish with its load, since friction loads it too."""
    return float(np.sqrt(np.mean(load**2) + 0.3**2))
