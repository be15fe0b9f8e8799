"""Indicators of wear. Each function takes one channel's (windows, time), in units of its usual spread.

A size is the natural logarithm of an amplitude, so that 0.1 is a tenth, as it is for a level.
"""

from typing import NamedTuple

import numpy as np

from jointdx.arrays import FloatArray
from jointdx.signal.spectra import band_edges, band_power, power_spectrum, whitened_envelopes
from jointdx.signal.windows import interval_means

TINY = 1e-3
_BANDS, _ENVELOPE_BANDS, _PLACES = 24, 16, 12
_CARRIER_BANDS = 2
_KNOCK = 6


class View(NamedTuple):
    kind: str
    channel: str
    values: FloatArray
    """(windows, indicators)"""
    edges: FloatArray | None = None
    """Of its bands: in Hz, or in seconds of the cycle."""
    source: str | None = None
    """The channel that it compares with."""


def log_size(amplitude: FloatArray) -> FloatArray:
    return np.log(amplitude + TINY)


def level(channel: str, windows: FloatArray) -> View:
    return View("level", channel, windows.mean(-1, keepdims=True))


def spread(channel: str, windows: FloatArray) -> View:
    return View("spread", channel, log_size(windows.std(-1, keepdims=True)))


def without_glitches(errors: FloatArray) -> FloatArray:
    """One misread angle makes an error far beyond any that a joint can have."""
    low, high = np.quantile(errors, [0.03, 0.97], axis=-1, keepdims=True).astype(errors.dtype)
    return errors.clip(2 * low - high, 2 * high - low)


def without_knocks(windows: FloatArray) -> FloatArray:
    """A single knock from outside would raise every band. A fault's impacts come often, and still show when cut."""
    mean = windows.mean(-1, keepdims=True)
    reach = _KNOCK * np.abs(windows - mean).mean(-1, keepdims=True)
    return windows.clip(mean - reach, mean + reach)


def following(channel: str, errors: FloatArray) -> list[View]:
    """Means of ranks: the start of a move would sway a plain mean, and an encoder's steps would show in a median."""
    offset = interval_means(np.sort(errors), count=3)[:, 1:2]
    sizes = interval_means(np.sort(np.abs(errors)), count=4)[:, :3]
    return [View("offset", channel, np.arcsinh(offset)), View("error", channel, np.log(sizes + 0.05))]


def lag(channel: str, measured: FloatArray, errors: FloatArray) -> View:
    """How much farther the command went than the joint."""
    commanded, moved = (np.ptp(np.quantile(s, [0.1, 0.9], axis=-1), axis=0) for s in (measured - errors, measured))
    return View("lag", channel, np.log((commanded + 0.05) / (moved + 0.05))[:, None])


def floor(channel: str, windows: FloatArray, *, frame: int, sample_rate: float) -> View:
    """The spectrum of a typical moment: a mean of logarithms, which the starts and stops of a move hardly raise."""
    frames = np.lib.stride_tricks.sliding_window_view(windows, min(frame, windows.shape[-1]), axis=-1)[:, :: frame // 2]
    sizes = _log_amplitude(power_spectrum(frames, size=frame)[..., 1:]).mean(-2)
    edges_hz = np.minimum((np.arange(frame // 2 + 1) + 0.5) / frame, 0.5) * sample_rate
    return View("floor", channel, sizes, edges_hz)


def bands(channel: str, windows: FloatArray, *, size: int, sample_rate: float) -> View:
    """Even bands, the lowest of them split into octaves."""
    power = power_spectrum(windows, size=size)
    even = band_edges(power.shape[-1], count=min(_BANDS, max(2, size // 32)))
    octaves = 2 ** np.arange(2, 16)
    edges = np.union1d(even, octaves[octaves < 0.7 * even[1]])
    return View("band", channel, _log_amplitude(band_power(power, edges=edges)), (edges - 0.5) * sample_rate / size)


def strikes(channel: str, windows: FloatArray, *, size: int, sample_rate: float) -> View:
    """How often something is struck, whatever its loudness."""
    envelopes = whitened_envelopes(windows, bands=_CARRIER_BANDS)
    power = power_spectrum(envelopes, size=size // (2 * _CARRIER_BANDS)).mean(-2)
    edges = band_edges(power.shape[-1] // 2, count=_ENVELOPE_BANDS)
    return View("envelope", channel, _log_amplitude(band_power(power, edges=edges)), (edges - 0.5) * sample_rate / size)


def places(channel: str, cycles: FloatArray, *, sample_rate: float) -> View:
    levels = interval_means(cycles, count=min(_PLACES, cycles.shape[-1]))
    return View("place", channel, levels, np.linspace(0, cycles.shape[-1] / sample_rate, levels.shape[-1] + 1))


def balance(channel: str, windows: FloatArray, other: str, others: FloatArray) -> View:
    """The ratio and the correlation of two motor phases. Load changes neither."""
    first, second = (phase - phase.mean(-1, keepdims=True) for phase in (windows, others))
    sizes = first.std(-1), second.std(-1)
    correlation = (first * second).mean(-1) / (sizes[0] * sizes[1] + 1e-9)
    return View("balance", channel, np.stack([log_size(sizes[0]) - log_size(sizes[1]), correlation], -1), source=other)


def _log_amplitude(power: FloatArray) -> FloatArray:
    return np.log(power + TINY**2) / 2
