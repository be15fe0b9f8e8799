"""The windows that a network learns from."""

import zlib
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from jointdx.arrays import BoolArray, FloatArray, IntArray
from jointdx.methods.interface import Settings
from jointdx.methods.tiles import Tiles, fitting_window, held_out_quarter, least_samples, spread_evenly, tile
from jointdx.recording import Stretch
from jointdx.signal.windows import padded


def as_batch(windows: Sequence[FloatArray], *, window: int) -> Tensor:
    return torch.from_numpy(np.stack([padded(part, samples=window) for part in windows]))


class Examples:
    """Windows by row number, each with its label and group. A quarter of the groups ``is_held`` out."""

    def __init__(
        self, stretches: Sequence[Stretch], labels: IntArray, groups: IntArray, *, window: int, seed: int
    ) -> None:
        self.window, self.seed, self.stretches = window, seed, stretches
        self.tiles = tile(stretches, window=window, min_samples=least_samples(window))
        self.labels, self.groups = labels[self.tiles.owners], groups[self.tiles.owners]
        self.is_held = held_out_quarter(self.labels, self.groups, seed=seed)
        self.everything = np.ones_like(self.is_held)
        self.shape: dict[str, Any] = {"labels": int(labels.max()) + 1, "window": window}
        """What every network is built from."""

    @classmethod
    def for_training(cls, stretches: Sequence[Stretch], labels: IntArray, groups: IntArray, settings: Settings) -> Self:
        """In windows of the ``window`` setting, or as near to it as the recordings allow."""
        window = fitting_window(stretches, labels, groups, at_most=settings["window"])
        return cls(stretches, labels, groups, window=window, seed=settings["seed"])

    def views(self, rows: IntArray) -> list[FloatArray]:
        return self.tiles.select(rows).views(self.stretches, self.window)

    def spread(self, allowed: BoolArray, *, at_most: int) -> IntArray:
        rows = np.flatnonzero(allowed)
        return rows[spread_evenly(self.labels[rows], at_most=at_most)] if len(rows) else rows

    def sample(self, at_most: int = 256) -> Tensor:
        return as_batch(self.views(self.spread(self.everything, at_most=at_most)), window=self.window)

    def digest(self) -> int:
        """Changes with the data."""
        return zlib.crc32(b"".join(a.tobytes() for a in (self.sample().numpy(), self.labels, self.groups)))


class Sampler:
    """Batches in which every label is as frequent. A window slides toward the next at random, unless that is barred."""

    def __init__(self, examples: Examples, allowed: BoolArray) -> None:
        self._examples = examples
        follows = np.r_[(np.diff(examples.tiles.owners) == 0) & allowed[1:], False]
        self._room = np.where(follows, np.diff(examples.tiles.starts, append=0), 0)
        rows = np.flatnonzero(allowed)
        self._rows = rows[np.argsort(examples.labels[rows], kind="stable")]
        _, self._firsts, self._counts = np.unique(examples.labels[self._rows], return_index=True, return_counts=True)

    def draw(self, size: int, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
        """Labels come in twos or more, so that a batch always holds a pair to compare."""
        examples = self._examples
        labels = rng.permutation(len(self._counts))[np.arange(size) // 2 % len(self._counts)]
        rows = self._rows[self._firsts[labels] + rng.integers(0, self._counts[labels])]
        slid = Tiles(examples.tiles.owners[rows], examples.tiles.starts[rows] + rng.integers(0, self._room[rows] + 1))
        windows = as_batch(slid.views(examples.stretches, examples.window), window=examples.window)
        return windows, torch.from_numpy(examples.labels[rows]).long()
