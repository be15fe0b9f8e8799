"""How loud a joint's signals are in each frame, and the speed and load of that moment."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from jointdx.arrays import FloatArray
from jointdx.channels import is_effort, is_error, is_phase, quantity_of
from jointdx.features.motion import Motion
from jointdx.signal.spectra import band_power, power_spectrum

_LEAST_BAND_FRAME = 8
_MOST_BANDS = 4
_TINY = 1e-3


class Level(NamedTuple):
    """A size is the natural logarithm of an amplitude."""

    measure: str
    """``floor`` and ``error`` are sizes. ``offset`` and ``balance`` may move either way."""
    channel: str
    band_hz: tuple[float, float] | None = None
    other: str | None = None
    """The phase that a balance compares with."""

    @property
    def is_size(self) -> bool:
        return self.measure in ("floor", "error")


def frame_levels(motion: Motion, channels: Sequence[str], scale: FloatArray) -> Iterator[tuple[Level, FloatArray]]:
    """Of one joint's channels, each with its value in every frame."""
    frames, size = np.divide(motion.frames(channels), scale[:, None, None], dtype=np.float32), motion.framing.samples
    if size >= _LEAST_BAND_FRAME:
        # Octaves, from the top down. A mean of logarithms hardly feels a line that the speed moves through the band.
        edges = np.unique(np.maximum((size // 2 + 1) >> np.arange(_MOST_BANDS + 1), 2))
        edges = edges[np.r_[True, np.diff(edges) >= 3] | (edges == edges[-1])]
        floors = band_power(np.log(power_spectrum(frames, size=size) + _TINY**2) / 2, edges=edges)
        bands_hz = list(pairwise(((edges - 0.5) * motion.stretch.sample_rate / size).tolist()))
        for channel, own in zip(channels, floors, strict=True):
            yield from ((Level("floor", channel, band), values) for band, values in zip(bands_hz, own.T, strict=True))
    for channel, own in zip(channels, frames, strict=True):
        if is_error(channel):
            yield Level("error", channel), np.log(np.abs(own).mean(-1) + 0.05)
        if not (is_effort(channel) or is_phase(channel) or (quantity_of(channel) == "vibration" and size > 1)):
            yield Level("offset", channel), np.arcsinh(own.mean(-1))
    phases = [(channel, own) for channel, own in zip(channels, frames, strict=True) if is_phase(channel)]
    for (channel, one), (other, two) in pairwise(phases):
        ratio = np.log((one.std(-1) + _TINY) / (two.std(-1) + _TINY))
        yield Level("balance", channel, other=other), ratio


def moment_terms(motion: Motion, joint: int, load: FloatArray, *, usual_temperature_c: float) -> FloatArray:
    """What a healthy level follows: (frames, terms). ``load`` is a share of the joint's usual effort."""
    speeds = np.log(np.abs(motion.speed) + 0.05)
    beside = np.pad(speeds, [(1, 1), (0, 0)])[[joint, joint + 2]]
    acceleration = np.arcsinh(motion.acceleration[joint] / motion.usual_speed[joint])
    warmth = np.nan_to_num(motion.temperature_c[joint] - usual_temperature_c) / 30
    singles = [np.ones(len(motion)), speeds[joint], *beside / 3, speeds.max(0) / 3, motion.speed[joint] / 3]
    singles += [acceleration / 3, np.abs(acceleration) / 3, np.log(np.abs(load) + 0.2), warmth]
    # Where no effort shows the load, the pose stands in for it.
    singles += [*np.r_[np.cos(motion.angle), np.sin(motion.angle)] * (not load.any()) / 2]
    return np.c_[np.array(singles).T, np.abs(motion.speed_basis[joint]), motion.speed_basis[joint] / 3]
