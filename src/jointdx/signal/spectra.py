"""Power spectra, bands and envelopes."""

from functools import lru_cache

import numpy as np

from jointdx.arrays import Array, FloatArray, IntArray
from jointdx.signal.windows import moving_mean

_TINY = 1e-12


def fast_size(samples: int) -> int:
    """Up to a quarter more, with no prime factor above 7: a large one makes an FFT several times as slow."""
    unit = 1 << max(samples.bit_length() - 3, 0)
    return -(-samples // unit) * unit


def power_spectrum(windows: FloatArray, *, size: int) -> FloatArray:
    """Hann-tapered power per bin, on the bins of ``size`` samples: (..., time) -> (..., size // 2 + 1).

    White noise gives its variance in every bin, whatever the window's length.
    """
    tapered = windows - windows.mean(-1, keepdims=True)
    tapered *= (_taper(windows.shape[-1]) * np.sqrt(size)).astype(tapered.dtype)
    spectrum = _spectrum(tapered, size)
    return spectrum.real**2 + spectrum.imag**2


def _spectrum(windows: FloatArray, size: int) -> Array:
    # NumPy transforms several rows at once only if it has no padding to do.
    if windows.shape[-1] < size:
        zeros = np.zeros((*windows.shape[:-1], size - windows.shape[-1]), windows.dtype)
        windows = np.concatenate([windows, zeros], axis=-1)
    # Without a norm, it transforms float32 as float64, which takes six times as long.
    return np.fft.rfft(windows, n=size, norm="ortho")


@lru_cache(maxsize=32)
def _taper(samples: int) -> FloatArray:
    taper = np.hanning(samples + 2)[1:-1]
    return taper / np.linalg.norm(taper)


def band_edges(bins: int, *, count: int, logarithmic: bool = False) -> IntArray:
    """Edges of up to ``count`` bands of at least one bin each, from bin 1 to ``bins``."""
    spacing = np.geomspace if logarithmic else np.linspace
    return np.unique(spacing(1, bins, count + 1).round().astype(np.int64))


def band_power(power: FloatArray, *, edges: IntArray) -> FloatArray:
    """Mean power between consecutive bin edges: (..., bins) -> (..., len(edges) - 1)."""
    return np.add.reduceat(power[..., : edges[-1]], edges[:-1], axis=-1) / np.diff(edges).astype(power.dtype)


def whitened_envelopes(windows: FloatArray, *, bands: int) -> FloatArray:
    """The amplitude in each of ``bands`` even carrier bands, over its mean: (..., time) -> (..., bands, fewer).

    Resonances are levelled first, so that the loudest doesn't drown the rest. Each band is shifted down to zero,
    and so has only the time // (2 × bands) samples that its width needs.
    """
    size = fast_size(max(windows.shape[-1], 8 * bands))
    width = size // (2 * bands)
    spectrum = _spectrum(windows - windows.mean(-1, keepdims=True), size)[..., 1 : bands * width + 1]
    spectrum *= 1 / (moving_mean(np.abs(spectrum), reach=size // 128) + _TINY)
    amplitude = np.abs(np.fft.ifft(spectrum.reshape(*spectrum.shape[:-1], bands, width)))
    amplitude = amplitude[..., : windows.shape[-1] // (2 * bands)]
    return amplitude / (amplitude.mean(-1, keepdims=True) + _TINY)
