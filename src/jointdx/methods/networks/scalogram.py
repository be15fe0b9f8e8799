"""The continuous wavelet transform, as a layer.

It applies the bank by matrix products, and skips three kinds of waste. A fine scale needs few taps, so scales go in
bands. A coarse band changes slowly, so a block of times shares a few projections of the signal. Close scales are nearly
alike, so many of them are mixed from a few filters.
"""

from functools import lru_cache
from typing import NamedTuple, cast

import numpy as np
import torch
from torch import Tensor, nn

from jointdx.arrays import FloatArray
from jointdx.signal.wavelet import wavelet_bank, wavelet_scales

_BANDS = 4
_BLOCKS, _LONGEST_BLOCK = 4, 32
# Dropping singular values below this share of the largest moves a scale by 0.1% of its peak, or 0.7% far from a tone.
_NEGLIGIBLE = 1e-4
# With fewer scales for each filter, mixing costs more than it saves.
_SCALES_PER_FILTER = 2


class _Plan(NamedTuple):
    """A band's filters at ``block`` times in a row: each of the ``factors`` in turn, on the samples they reach."""

    reach: int
    block: int
    factors: list[FloatArray]


class _Band(nn.Module):
    def __init__(self, plan: _Plan, *, hop: int, times: int, margin: int) -> None:
        super().__init__()
        self.start, self.width, self.step = margin - plan.reach, plan.factors[0].shape[1], plan.block * hop
        self.stop = self.start + (times - 1) // plan.block * self.step + self.width
        self.times, self.filters = times, len(plan.factors[-1]) // plan.block // 2
        for number, factor in enumerate(plan.factors):
            self.register_buffer(f"factor_{number}", _constant(factor), persistent=False)

    def forward(self, padded: Tensor) -> Tensor:
        """(time, signals) -> (real and imaginary, filters, times, signals)"""
        values = padded[self.start : self.stop].unfold(0, self.width, self.step).mT
        for factor in self.buffers(recurse=False):
            values = torch.bmm(factor.expand(values.shape[0], -1, -1), values)
        return values.view(-1, 2, self.filters, padded.shape[1])[: self.times].permute(1, 2, 0, 3)


class Scalogram(nn.Module):
    """The transform's magnitude at ``size`` scales and at most ``size`` times: (..., time) -> (..., size, times).

    The times are ``hop`` samples apart, from ``hop // 2``.
    """

    places: Tensor
    mixing: Tensor | None

    def __init__(self, window: int, size: int) -> None:
        super().__init__()
        self.size, self.hop = size, -(-window // size)
        self.times = len(range(self.hop // 2, window, self.hop))
        plans, mixing = _plans(window, size, self.hop, self.times)
        margin = max(plan.reach for plan in plans)
        self.bands = nn.ModuleList(_Band(plan, hop=self.hop, times=self.times, margin=margin) for plan in plans)
        # A wavelet is blind to an offset or a slow slope, but not to the step that padding them with zeros would make.
        places = torch.arange(max(cast(int, band.stop) for band in self.bands)) + self.hop // 2 - margin
        # All this follows from the two sizes, so it stays out of the model file.
        self.register_buffer("places", places.clamp(0, window - 1), persistent=False)
        self.register_buffer("mixing", None if mixing is None else _constant(mixing), persistent=False)

    def forward(self, signal: Tensor) -> Tensor:
        # With time first, the samples that a wavelet reaches are one block of memory, and no frame is copied.
        padded = (signal - signal.mean(-1, keepdim=True)).flatten(0, -2).T.contiguous().index_select(0, self.places)
        real, imaginary = torch.stack([band(padded) for band in self.bands], dim=1).flatten(3).unbind()
        if (mixing := self.mixing) is None:
            power = real.square().addcmul_(imaginary, imaginary)
        else:
            power = (mixing @ real).square_()
            # A band at a time: a second array of the full size would leave the cache, and be paged in anew each time.
            for band in range(_BANDS):
                mixed = mixing[band] @ imaginary[band]
                power[band].addcmul_(mixed, mixed)
        magnitude = power.sqrt_().reshape(-1, self.times, *signal.shape[:-1])
        return magnitude[: self.size].movedim((0, 1), (-2, -1))


@lru_cache(maxsize=4)
def _plans(window: int, size: int, hop: int, times: int) -> tuple[list[_Plan], FloatArray | None]:
    """One for each band, and what mixes their filters into scales, if anything: (bands, scales, filters)."""
    scales = np.pad(wavelet_scales(window, count=size), (0, -size % _BANDS), "edge")
    # A real mixture serves both parts, since a Morlet wavelet's spectrum is real.
    banks = [np.hstack([bank.real, bank.imag]) for bank in map(wavelet_bank, np.split(scales, _BANDS))]
    axes, ranks = zip(*map(_principal_axes, banks), strict=True)
    mixing = None
    if _SCALES_PER_FILTER * max(ranks) <= len(banks[0]):
        mixing = np.stack([own[:, : max(ranks)] for own in axes])
        banks = [own.T @ bank for own, bank in zip(mixing, banks, strict=True)]
    block = min(-(-times // _BLOCKS), _LONGEST_BLOCK)
    return [_cheaper_plan(np.vstack(np.hsplit(bank, 2)), hop=hop, block=block) for bank in banks], mixing


def _cheaper_plan(taps: FloatArray, *, hop: int, block: int) -> _Plan:
    reach, slack = taps.shape[1] // 2, (block - 1) * hop
    shifted = np.vstack([np.pad(taps, [(0, 0), (lag, slack - lag)]) for lag in range(0, slack + 1, hop)])
    axes, rank = _principal_axes(shifted)
    if rank * sum(shifted.shape) < block * taps.size:
        return _Plan(reach, block, [axes[:, :rank].T @ shifted, axes[:, :rank]])
    return _Plan(reach, 1, [taps])


def _principal_axes(matrix: FloatArray) -> tuple[FloatArray, int]:
    """Its left singular vectors, the strongest first, and how many of them matter."""
    powers, axes = np.linalg.eigh(matrix @ matrix.T)
    return axes[:, ::-1], int((powers > _NEGLIGIBLE**2 * powers[-1]).sum())


def _constant(values: FloatArray) -> Tensor:
    return torch.tensor(np.ascontiguousarray(values), dtype=torch.float32)
