"""The measured windows that the health model is fitted on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jointdx.arrays import BoolArray, IntArray
from jointdx.data.folds import held_out_units
from jointdx.health.signals.extractor import FeatureExtractor, Measured
from jointdx.methods.tiles import spread_evenly, tile
from jointdx.recording import Stretch

FOLDS = 7
_MAX_HEALTHY_WINDOWS = 2000
_MAX_EXAMPLES, _MAX_EXAMPLE_VALUES, _LEAST_EXAMPLES_PER_LABEL = 1000, 1_000_000, 16


class Windows(NamedTuple):
    measured: dict[str, Measured]
    labels: IntArray
    groups: IntArray
    recordings: IntArray
    robots: IntArray

    def rows(self, chosen: BoolArray | IntArray) -> "Windows":
        rows = np.arange(len(self.labels))[chosen]
        return Windows(
            {joint: own.rows(rows) for joint, own in self.measured.items()}, *(part[rows] for part in self[1:])
        )

    @property
    def units(self) -> IntArray:
        return held_out_units(self.labels, self.groups, blocks=FOLDS, recordings=self.recordings)


def sample_windows(
    extractor: FeatureExtractor,
    stretches: Sequence[Stretch],
    numbers: tuple[IntArray, ...],
    min_samples: int,
    *,
    has_healthy: bool,
) -> tuple[Windows, BoolArray]:
    """A bounded sample of windows, and which of them serve as examples."""
    tiles = tile(stretches, window=extractor.window, min_samples=min_samples)
    labels = numbers[0][tiles.owners]
    indicators = sum(layout.size for layout in extractor.layouts.values())
    room = max(min(_MAX_EXAMPLES, _MAX_EXAMPLE_VALUES // indicators), _LEAST_EXAMPLES_PER_LABEL * (labels.max() + 1))
    examples, healthy = spread_evenly(labels, at_most=room), np.flatnonzero(labels == 0)
    rows = (
        np.union1d(examples, healthy[spread_evenly(labels[healthy], at_most=_MAX_HEALTHY_WINDOWS)])
        if has_healthy
        else examples
    )
    tiles = tiles.select(rows)
    measured = extractor.measure(tiles.views(stretches, extractor.window))
    return Windows(measured, *(part[tiles.owners] for part in numbers)), np.isin(rows, examples)
