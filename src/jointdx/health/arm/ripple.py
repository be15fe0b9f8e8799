"""A joint's healthy order spectrum by speed, and the lines that stand above it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from jointdx.arrays import FloatArray, IntArray
from jointdx.features.orders import OrderGrid, OrderSpectra
from jointdx.health.arm.combs import LINE_FROM, part_comb, strongest_comb, strongest_line
from jointdx.signal.windows import blocks_of, moving_max

SEARCHES = 2
"""A ripple's first scores are for a single line and a comb at any order. The others are for the known parts."""
_BINS_PER_OCTAVE = 2
_LEAST_WINDOWS = 3
# A healthy line's amplitude strays by this share above its usual highest. Its power may grow by the second with each
# octave of speed that training never saw, as it does where the amplitude follows the square of the speed.
_LINE_SPREAD, _PER_OCTAVE = 0.25, 16.0
_UNFILTERED = 0.75
_SHOWN_BANDS, _OCTAVES = 128, 6


class Ripple(NamedTuple):
    """Of one joint in one window. Arrays are (channels, ...)."""

    scores: FloatArray
    capped_scores: FloatArray
    """For the searches, and then for each part."""
    band_scores: FloatArray
    """The best single line in each of a few octaves of orders."""
    peaks: FloatArray
    """(..., 4) for each score: its strongest line's order and amplitude, and the amplitudes expected and allowed."""
    fits: FloatArray
    """For each score, how well its lines account for what stands out, whatever their size."""
    width: float
    """Of a line, in orders."""
    change_db: FloatArray
    healthy_db: FloatArray
    """By even bands of orders."""


@dataclass(frozen=True, eq=False)
class HealthySpectrum:
    channels: list[str]
    grid: OrderGrid
    parts: dict[str, float]
    """The orders of the reducer's and the motor's parts, where the robot file gives them."""
    faintest: FloatArray
    """For each channel, the amplitude under which a lone line counts for little."""
    speeds: IntArray
    """The half octaves of speed that training saw."""
    windows: IntArray
    """How many it saw of each."""
    loads: FloatArray
    """The highest in each."""
    lines: FloatArray
    """(speeds, channels, orders): the power of the healthy lines."""
    floors: FloatArray
    """The same for the noise, under which further lines may lie. Infinite at orders that were not seen."""

    @property
    def edges(self) -> FloatArray:
        """Of the bands of ``Ripple.change_db``, in orders."""
        return (np.linspace(0, self.grid.size, min(_SHOWN_BANDS, self.grid.size) + 1) - 0.5).clip(0) / self.grid.turns

    @property
    def profile_size(self) -> int:
        """How many scores and band scores each channel has."""
        return SEARCHES + len(self.parts) + _OCTAVES

    def ripple(self, spectra: OrderSpectra, load: float, caution: float = 0) -> Ripple:
        """On unfamiliar work, a healthy line may meet a resonance, and so ``caution`` widens its spread."""
        lines, floor = self._expected(spectra, load)
        is_seen, amplitude, healthy = np.isfinite(floor), np.sqrt(spectra.power), np.sqrt(lines)
        floor = np.where(is_seen, floor, 1)
        spread = floor + (_LINE_SPREAD + caution**0.5) ** 2 * lines
        excess = is_seen * ((amplitude - healthy).clip(0) ** 2 - floor) / spread
        combs = [strongest_line(excess), strongest_comb(excess, spectra)]
        combs += [part_comb(excess, spectra, order * self.grid.turns) for order in self.parts.values()]
        scores, capped, peaks = (np.stack(part, axis=-1) for part in zip(*combs, strict=True))

        expected, allowed = np.sqrt(floor + lines), healthy + np.sqrt(LINE_FROM * spread)
        sizes = [np.take_along_axis(part, peaks, axis=-1) for part in (amplitude, expected, allowed, spread)]
        # However far it stands above the noise, a line this faint may be an alias or a neighbour's.
        material = sizes[3] / (sizes[3] + self.faintest[:, None] ** 2)
        ratios = (np.where(is_seen, part / expected, 1) for part in (amplitude, allowed))
        shown = (blocks_of(part, size=max(self.grid.size // _SHOWN_BANDS, 1)).max(-1) for part in ratios)
        octaves = np.r_[0, self.grid.size >> np.arange(_OCTAVES - 1, 0, -1)]
        return Ripple(
            scores * material,
            capped,
            np.maximum.reduceat(excess * spread / (spread + self.faintest[:, None] ** 2), octaves, axis=-1),
            np.stack([peaks / self.grid.turns, *sizes[:3]], axis=-1),
            scores,
            spectra.width / self.grid.turns,
            *(20 * np.log10(part + 1e-9) for part in shown),
        )

    def _expected(self, spectra: OrderSpectra, load: float) -> tuple[FloatArray, FloatArray]:
        """The power of the healthy lines at this speed and load, and of the noise."""
        above = self.speeds - _speed_bin(spectra.speed)
        apart = np.abs(above)
        near, widening = apart <= 1, 1.0
        if self.windows[near].sum() < _LEAST_WINDOWS or not above[near].min() <= 0 <= above[near].max():
            # Another speed moves lines onto resonances, and may lift them out of the noise.
            near, widening = apart >= 0, _PER_OCTAVE ** (max(apart.min(), 1) / _BINS_PER_OCTAVE)
        heavier = max(load / float(self.loads[near].max()), 1) ** 2
        lines = moving_max(self.lines[near].max(0), reach=round(spectra.width / 2))
        floor = np.maximum(spectra.floor, np.float32(widening) * self.floors[near].min(0))
        if above[slowest := int((near & (self.windows >= min(_LEAST_WINDOWS, self.windows[near].max()))).argmax())] > 0:
            # Training saw its highest orders only through the logger's filter, which a slower joint's lines escape.
            floor[:, round(_UNFILTERED * np.isfinite(self.floors[slowest, 0]).nonzero()[0].max(initial=0)) :] = np.inf
        return np.float32(widening * heavier) * lines, floor


def fit_spectrum(
    windows: Sequence[tuple[OrderSpectra, float]],
    *,
    channels: list[str],
    grid: OrderGrid,
    parts: Mapping[str, float],
    faintest: FloatArray,
) -> HealthySpectrum:
    """Each window comes with its load."""
    bins = np.array([_speed_bin(spectra.speed) for spectra, _ in windows])
    speeds, counts = np.unique(bins, return_counts=True)
    lines, floors, loads = [], [], []
    for own in ([windows[n] for n in np.flatnonzero(bins == speed).tolist()] for speed in speeds):
        power, floor = (np.sort(part, axis=0) for part in zip(*(_lines_and_floor(s) for s, _ in own), strict=True))
        # All but the loudest tenth, so that neither chance nor one faulty recording becomes a healthy line.
        lines.append(power[-1 - len(own) // 10])
        floors.append(floor[len(own) // 4])
        loads.append(max(load for _, load in own))
    return HealthySpectrum(
        channels, grid, dict(parts), faintest, speeds, counts, np.array(loads), np.array(lines), np.array(floors)
    )


def _lines_and_floor(spectra: OrderSpectra) -> tuple[FloatArray, FloatArray]:
    return np.where(spectra.power > LINE_FROM * spectra.floor, spectra.power, 0), spectra.floor


def _speed_bin(speed: float) -> int:
    return round(_BINS_PER_OCTAVE * float(np.log2(speed)))
