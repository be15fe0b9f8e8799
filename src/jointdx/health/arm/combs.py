"""Harmonic series in an order spectrum. ``excess`` is the power above what is healthy, in units of its spread."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from jointdx.arrays import BoolArray, FloatArray, IntArray
from jointdx.features.orders import OrderSpectra
from jointdx.signal.windows import moving_mean

LINE_FROM = 4
"""Noise passes this many times its floor at about one order in three hundred."""
_FEW, _SEARCHED, _MANY = 4, 12, 48
_LOWEST_FUNDAMENTAL = 16


class Comb(NamedTuple):
    """Arrays are (channels,). A score is a sum over harmonics, in units of what noise gives."""

    score: FloatArray
    capped_score: FloatArray
    """With every harmonic capped. No stray line sways it, so it can show a far fainter fault."""
    peak: IntArray
    """Where the strongest harmonic is."""


def strongest_line(excess: FloatArray) -> Comb:
    return Comb(excess.max(-1), np.zeros(len(excess)), excess.argmax(-1))


def strongest_comb(excess: FloatArray, spectra: OrderSpectra) -> Comb:
    """Of every fundamental whose harmonics are resolved."""
    combs = _all_combs(excess.shape[-1])
    combs = combs[combs[:, 0] >= 1.5 * spectra.width]
    combs = np.where((combs >= spectra.seen.start) & (combs < spectra.seen.stop), combs, 0)
    return _best(excess[:, combs], combs) if len(combs) else strongest_line(np.zeros_like(excess))


def part_comb(excess: FloatArray, spectra: OrderSpectra, order: float) -> Comb:
    """A worn bearing raises the first few harmonics of its order, and a damaged tooth those that ring a resonance."""
    harmonics = np.round(order * np.arange(1, _MANY + 1)).astype(np.int64)
    harmonics = harmonics[(harmonics >= spectra.seen.start) & (harmonics < spectra.seen.stop)]
    if not len(harmonics) or order < spectra.width:
        return strongest_line(np.zeros_like(excess))
    own = excess[:, harmonics]
    if len(harmonics) > 2 * _FEW:
        # A fault's many lines lift the floor that is measured round them. Halfway between them lies the true one.
        between = excess[:, harmonics - round(order / 2)].clip(None, LINE_FROM)
        own = (own + 1) / (1 + moving_mean(between, reach=_FEW) / 2) - 1
    runs = _runs(len(harmonics))
    return _best(own[:, None] * runs, harmonics * runs)


def _best(excess: FloatArray, combs: IntArray) -> Comb:
    """From (channels, combs, harmonics) and their places, where zero stands for a harmonic that is not there."""
    counts = np.count_nonzero(combs, axis=-1)
    scores, capped = (own.sum(-1) / np.sqrt(counts.clip(1)) for own in (excess, excess.clip(None, LINE_FROM)))
    best, channels = scores.argmax(-1), np.arange(len(excess))
    peak = combs[best, excess[channels, best].argmax(-1)]
    return Comb(scores[channels, best], (capped * (counts > _FEW)).max(-1), peak)


@lru_cache
def _all_combs(size: int) -> IntArray:
    fundamentals = np.arange(_LOWEST_FUNDAMENTAL, size / _FEW, 0.5)
    return np.round(fundamentals[:, None] * np.arange(1, _SEARCHED + 1)).astype(np.int64)


@lru_cache
def _runs(count: int) -> BoolArray:
    """(runs, count): each harmonic alone, and overlapping runs of them."""
    harmonics = np.arange(count)
    spans = [(start, start + length) for length in (1, 4, 8, 16, 32) for start in range(0, count, -(-length // 4))]
    return np.array([(harmonics >= start) & (harmonics < stop) for start, stop in spans])
