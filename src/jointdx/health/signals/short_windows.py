"""Raising the limits for recordings shorter than a window, which may hold only part of a move."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from jointdx.arrays import FloatArray, IntArray
from jointdx.health.limits import Limit
from jointdx.health.offsets import Offset
from jointdx.health.signals.model import ShortWindowFactor, SignalModel, SignalReading
from jointdx.methods.tiles import spread_evenly, tile
from jointdx.recording import Stretch

_SHARES = (0.75, 0.5, 0.25, 0.125)
_CROPS = 48
_LEAST_SAMPLES = 8
_MOST_USEFUL_SLACK = 2.0


def with_slack(
    model: SignalModel, stretches: Sequence[Stretch], *, labels: IntArray, groups: IntArray, robots: IntArray
) -> SignalModel:
    """Parts of the training windows show how much farther short ones lie. The other arguments go with the stretches."""
    window = model.extractor.window
    tiles = tile(stretches, window=window, min_samples=window)
    if model.extractor.template is not None or not len(tiles.owners):
        return model
    tiles = tiles.select(spread_evenly(labels[tiles.owners], at_most=_CROPS * min(labels.max() + 1, 2)))
    owners, views, slacks = tiles.owners, tiles.views(stretches, window), list(model.slacks)
    healthy = np.flatnonzero((labels[owners] == 0) & bool(model.joints))
    for share in (share for share in _SHARES if share * window >= _LEAST_SAMPLES):
        length = round(share * window)
        starts = np.random.default_rng(0).integers(window - length, size=len(views), endpoint=True)
        readings = model.read(
            [replace(stretches[0], values=v[:, at : at + length]) for v, at in zip(views, starts, strict=True)]
        )
        joints, novelty = slacks[0].joints, slacks[0].novelty
        if len(healthy):
            distances = np.array([_farthest(model, readings[row], robots[owners[row]]) for row in healthy])
            joints = max(joints, _limit(distances, groups[owners[healthy]]))
        if model.examples:
            novelty = max(
                novelty,
                _limit(np.array([np.max(r.novelty) for r in readings if r.novelty is not None]), groups[owners]),
            )
        slacks.insert(0, ShortWindowFactor(share, joints, novelty))
    return replace(model, slacks=slacks)


def least_useful_samples(model: SignalModel) -> int:
    """In anything shorter, the limit is so high that the health model alone would miss plain faults.

    Half a window always does, since recordings of one kind differ by that much.
    """
    return round(model.extractor.window * min(0.5, *(s.share for s in model.slacks if s.joints <= _MOST_USEFUL_SLACK)))


def _farthest(model: SignalModel, reading: SignalReading, robot: int) -> float:
    distances = []
    for joint, expected in model.joints.items():
        layout, offset = model.extractor.layouts[joint], Offset(expected.robot_offsets[robot])
        changes, spreads = expected.standardise(reading.residuals[joint], layout, offset, reading.share)
        distances.append(expected.distances(changes, spreads, layout))
    return float(np.max(distances) / model.limit)


def _limit(distances: FloatArray, groups: IntArray) -> float:
    # The limit that this multiplies allows for few groups already.
    return Limit.of(distances, groups=len(np.unique(groups))).given(len(distances))
