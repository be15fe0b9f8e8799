"""Signals in memory: a whole recording, a block of one as it is read, and a stretch that is ready to score."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from jointdx.arrays import FloatArray
from jointdx.channels import signal_channels


@dataclass(frozen=True, eq=False)
class Recording:
    """What :func:`jointdx.read` returns."""

    values: FloatArray
    """(channels, time)"""
    channels: Sequence[str]
    sample_rate: float | None
    """In Hz. None if nothing gave it; a model's robot file may yet."""
    time_s: FloatArray | None = None
    """The file's own clock, from its first row. Several runs are laid end to end."""
    name: str = "recording"
    columns: Sequence[str] | None = None
    """The channels' names in the file, so that a model's robot file can still map them."""
    simulated: bool = False

    def __getitem__(self, channel: str) -> FloatArray:
        return self.values[{name: row for row, name in enumerate(self.channels)}[channel]]


class Block(NamedTuple):
    """Consecutive rows of a file or a stream, however many came at once."""

    values: FloatArray
    """(channels, time)"""
    time_s: FloatArray

    @classmethod
    def joined(cls, blocks: Sequence["Block"]) -> "Block":
        if len(blocks) == 1:
            return blocks[0]
        return cls(*(np.concatenate(parts, axis=-1) for parts in zip(*blocks, strict=True)))

    def part(self, start: int, stop: int | None) -> "Block":
        return Block(self.values[:, start:stop], self.time_s[start:stop])


class Residual(NamedTuple):
    """What the health model leaves unexplained of a moving arm."""

    profiles: dict[str, FloatArray]
    """By joint, how far each indicator stands out, from 0 to 1."""
    work: FloatArray
    """The arm's speeds and poses, in units in which 1 is another kind of work."""


@dataclass(frozen=True, eq=False)
class Stretch:
    """Finite, evenly spaced samples with no gap among them, and of bounded length."""

    values: FloatArray
    """(channels, time), float32"""
    channels: tuple[str, ...]
    sample_rate: float
    start_s: float = 0.0
    repeated: int = 0
    """How many of the first samples the stretch before also held. The last one of a run reaches back for them."""
    held: tuple[str, ...] = ()
    """The channels that were logged with new values at well below this rate, and repeats in between."""
    residual: Residual | None = None

    def __getitem__(self, channel: str) -> FloatArray:
        return self.values[self.channels.index(channel)]

    def of(self, channels: Sequence[str]) -> "Stretch":
        """With these channels alone."""
        if tuple(channels) == self.channels:
            return self
        return replace(self, values=self.values[[*map(self.channels.index, channels)]], channels=tuple(channels))

    @property
    def samples(self) -> int:
        return self.values.shape[-1]

    @cached_property
    def spread(self) -> FloatArray:
        """Each channel's standard deviation. Subtracting the first sample makes a flat one's exactly zero."""
        return (self.values - self.values[:, :1]).std(-1)

    @property
    def new_s(self) -> tuple[float, float]:
        """The time that this stretch is the first to cover."""
        return self.start_s + self.repeated / self.sample_rate, self.start_s + self.samples / self.sample_rate


def usual_spread(spreads: Sequence[FloatArray]) -> FloatArray:
    """Per channel, from each stretch's. The median of those in which it isn't flat ignores a logger's glitches."""
    table = np.array(spreads)
    return np.array([np.median(own[own > 0]) if own.any() else 1 for own in table.T], table.dtype)


def without_temperatures(stretch: Stretch) -> Stretch:
    """What a method gets: a temperature would tell it the day, and so the label. They are a stretch's last rows."""
    signals = signal_channels(stretch.channels)
    if len(signals) == len(stretch.channels):
        return stretch
    return replace(stretch, values=stretch.values[: len(signals)], channels=signals)
