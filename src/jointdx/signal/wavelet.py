"""The complex Morlet bank behind every continuous wavelet transform here."""

import numpy as np

from jointdx.arrays import Array, FloatArray

MORLET_RAD = 6.0
"""The mother wavelet is exp(i·6t) · exp(−t²/2) / √(2π)."""
HIGHEST_FREQUENCY = 0.4
"""In cycles per sample. Any higher, and the sampled wavelet aliases."""
_SUPPORT_SIGMAS = 4.5


def wavelet_scales(window: int, *, count: int) -> FloatArray:
    """Scales in samples, evenly spaced in log frequency from 0.4 cycles per sample down to 8 cycles per window.

    A window under 128 samples goes down to 1/16 cycle per sample, so that its scales still differ.
    """
    frequencies = np.geomspace(HIGHEST_FREQUENCY, min(8 / window, 1 / 16), count)
    return MORLET_RAD / (2 * np.pi * frequencies)


def wavelet_bank(scales: FloatArray) -> Array:
    """Complex taps, conj(ψ(t / a)) / a, centred on the middle one: (scales,) -> (scales, taps).

    The product of a row with the samples around b is the transform at scale a and time b.
    """
    reach = int(np.ceil(_SUPPORT_SIGMAS * scales.max()))
    t = np.arange(-reach, reach + 1) / scales[:, None]
    bank = np.exp(-1j * MORLET_RAD * t - t**2 / 2) / (np.sqrt(2 * np.pi) * scales[:, None])
    # The far tails would be subnormal in float32, which some processors multiply very slowly.
    return np.where(np.abs(t) < 8, bank, 0)
