"""Views of one joint: each takes (windows, channels, time), in units of the channel's spread, and gives features.

Each view gives as many features for a short window as for one of the full ``size``.
"""

import numpy as np

from jointdx.arrays import FloatArray
from jointdx.signal.couplings import lagged_covariance, matrix_logarithm
from jointdx.signal.orders import order_power
from jointdx.signal.spectra import band_edges, band_power, power_spectrum, whitened_envelopes
from jointdx.signal.windows import interval_means, moving_mean

_QUANTILES = np.array([0, 0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98, 1])
_CARRIER_BANDS = 4
_FARTHEST_PAIR = 11
_COUPLED_CHANNELS = 3
# (intervals, lags): a close look at the dynamics of each move, and a coarser one at shorter pieces.
_DYNAMICS_SCALES = ((6, 4), (16, 3))
_RIPPLE_STEP = 4
_TINY = 1e-4


def levels(windows: FloatArray) -> FloatArray:
    """Moments and quantiles: friction raises a level, and impacts fatten the tails."""
    mean, spread, standard = _standardised(windows)
    squares = standard * standard
    skewness, kurtosis = _mean_product(squares, standard), _mean_product(squares, squares)
    quantiles = _quantiles(windows, _QUANTILES)
    # Sorting is the dearest step, and part of a long window gives these two as well as all of it.
    typical = _quantiles(np.abs(windows[..., :: windows.shape[-1] // 1024 * 2 + 1]), np.array([0.5, 0.9]))
    sizes = np.concatenate([spread, np.hypot(mean, spread), kurtosis, typical], axis=-1)
    return np.concatenate([mean, skewness, quantiles, _log(sizes)], axis=-1)


def balance(windows: FloatArray) -> FloatArray:
    """Correlation and ratio of each pair of channels: two phases, or the torque per ampere. Load cancels out."""
    first, second = np.triu_indices(windows.shape[1], 1)
    near = second - first <= _FARTHEST_PAIR
    first, second = first[near], second[near]
    _, spread, standard = _standardised(windows)
    correlation = standard @ standard.swapaxes(-1, -2) / windows.shape[-1]
    size = _log(spread[..., 0])
    return np.concatenate([correlation[:, first, second], size[:, first] - size[:, second]], axis=-1)


def floor(power: FloatArray) -> FloatArray:
    """The shape of a power spectrum between its lines. Lines move with speed, while resonances stay.

    A mean of logarithms hardly feels a line.
    """
    bands = band_power(_log_power(power), edges=band_edges(power.shape[-1], count=min(128, power.shape[-1] // 4)))
    return bands - bands.mean(-1, keepdims=True)


def tones(power: FloatArray) -> FloatArray:
    """A power spectrum in logarithmic bands, which resolve the low orders of the shafts."""
    return _log_power(band_power(power, edges=band_edges(power.shape[-1], count=32, logarithmic=True)))


def impacts(windows: FloatArray, *, size: int) -> FloatArray:
    """The lines of the envelope spectrum, as a vector of length 1.

    How often a part is struck tells which part it is. How hard, and what rings, differs from one damage to the next.
    """
    envelopes = whitened_envelopes(windows, bands=_CARRIER_BANDS)
    power = power_spectrum(envelopes, size=size // (2 * _CARRIER_BANDS))
    amplitude = np.sqrt(power[..., 1:].mean((1, 2)))
    lines = amplitude - moving_mean(amplitude, reach=4)
    return lines / (np.linalg.norm(lines, axis=-1, keepdims=True) + _TINY)


def orders(windows: FloatArray, *, angle: FloatArray, bands: FloatArray) -> FloatArray:
    """Power against the joint's angle, where a gear's lines stay put. ``bands`` is (count, 2), per unit of angle."""
    # The slow torque of the motion itself would leak into every band, and differencing removes it.
    power = order_power(np.diff(windows), turns=angle[:, 1:], edges=bands.ravel())
    return _log_power(power[..., ::2].clip(0))


def shared_and_lost(drive: FloatArray) -> FloatArray:
    """Current and torque, as their mean and their difference: (windows, 2, time) -> the same.

    Both show a gear's ripple, each with its own noise, which the mean lowers. The difference is what the drive loses.
    """
    return np.stack([drive.mean(1), drive[:, 1] - drive[:, 0]], axis=1)


def drive_ripple(drive: FloatArray) -> FloatArray:
    """Of current and torque, (windows, 2, time), between the motion below and the sensors' noise above."""
    ripple = np.diff(interval_means(drive, count=drive.shape[-1] // _RIPPLE_STEP))
    return np.concatenate([*levels(shared_and_lost(ripple)).swapaxes(0, 1), balance(ripple)], axis=-1)


def place_in_cycle(cycles: FloatArray) -> FloatArray:
    """Level and roughness along the cycle: a damaged spot shows at the same place each time."""
    roughness = np.abs(np.diff(cycles))
    level = interval_means(cycles, count=min(32, cycles.shape[-1]))
    return np.concatenate([level, _log(interval_means(roughness, count=min(16, roughness.shape[-1] // 2)))], axis=-1)


def dynamics(cycles: FloatArray, *, step: int) -> FloatArray:
    """How the channels answer each other along the cycle. Play and friction change that, more than a load does.

    Means of ``step`` samples bring a fast signal down to the servo's own pace.
    """
    cycles = interval_means(cycles, count=cycles.shape[-1] // step)
    features = []
    for first in range(0, cycles.shape[1], _COUPLED_CHANNELS):
        coupled = cycles[:, first : first + _COUPLED_CHANNELS]
        for most, lags in _DYNAMICS_SCALES:
            width = lags * coupled.shape[1]
            intervals = min(most, max(cycles.shape[-1] // (2 * width), 1))
            logarithm = matrix_logarithm(lagged_covariance(coupled, lags=lags, intervals=intervals), floor=1e-6)
            rows, columns = np.triu_indices(width)
            features.append(logarithm[..., rows, columns].reshape(len(cycles), -1))
    return np.concatenate(features, axis=-1)


def tracking(measured: FloatArray, error: FloatArray) -> FloatArray:
    """How much of the commanded motion a joint carried out, whatever the path. Both are in the same units."""
    moved, commanded, missed = (_log(signal.std(-1)) for signal in (measured, measured - error, error))
    return np.stack([moved, moved - commanded, missed - commanded], axis=-1)


def _standardised(windows: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
    mean = windows.mean(-1, keepdims=True)
    centred = windows - mean
    spread = np.sqrt(_mean_product(centred, centred))
    return mean, spread, centred / (spread + _TINY)


def _mean_product(first: FloatArray, second: FloatArray) -> FloatArray:
    return np.vecdot(first, second)[..., None] / first.shape[-1]


def _quantiles(windows: FloatArray, shares: FloatArray) -> FloatArray:
    return np.sort(windows)[..., (shares * (windows.shape[-1] - 1)).round().astype(int)]


def _log(size: FloatArray) -> FloatArray:
    return np.log(size + _TINY)


def _log_power(power: FloatArray) -> FloatArray:
    return np.log(power + _TINY**2)
