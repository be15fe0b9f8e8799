"""The scalograms of one window of 18 × 512, beside fCWT. One thread each."""

from functools import partial

import numpy as np

from benchmarks.speed.inputs import RATE, WINDOW, windows
from benchmarks.speed.measuring import race, show, show_profile
from benchmarks.speed.peers import load_fcwt
from jointdx.signal.wavelet import MORLET_RAD, wavelet_scales


def transform(options):
    for size in 64, 512:
        preparers = {
            "jointdx": partial(ours, size),
            "fCWT, then the magnitude": partial(theirs, size, magnitude=True),
            "fCWT, left complex": partial(theirs, size, magnitude=False),
        }
        results = race(preparers, rounds=3 if options.quick else 15, calls=10)
        exact = integral(size)
        error = (abs(ours(size)().numpy() - exact).max(2) / exact.max(2)).max()
        results["jointdx"] = results["jointdx"]._replace(note=f"worst error {error:.2%} of its scale's peak")
        show(f"Wavelet transform, {size} × {size}", results)
        if options.profile:
            show_profile(preparers["jointdx"], calls=100)


def ours(size):
    import torch

    from jointdx.methods.networks.scalogram import Scalogram

    torch.set_num_threads(1)
    return partial(torch.inference_mode()(Scalogram(WINDOW, size)), torch.from_numpy(windows(1)[0]))


def theirs(size, *, magnitude):
    """At its fastest: objects and arrays are made once, and nothing is normalised. Tuned plans need 2,048 samples."""
    fcwt, signals = load_fcwt(), windows(1)[0]
    highest, lowest = RATE * MORLET_RAD / (2 * np.pi * wavelet_scales(WINDOW, count=2))
    morlet = fcwt.Morlet(MORLET_RAD / (2 * np.pi))
    scales, engine = (
        fcwt.Scales(morlet, fcwt.FCWT_LOGSCALES, RATE, lowest, highest, size),
        fcwt.FCWT(morlet, 1, False, False),
    )
    parts, images = np.zeros((size, WINDOW), np.complex64), np.zeros((len(signals), size, size), np.float32)
    hop = WINDOW // size

    # The engine doesn't keep its wavelet alive.
    def work(morlet=morlet):
        for signal, image in zip(signals, images, strict=True):
            engine.cwt(signal, scales, parts)
            if magnitude:
                np.abs(parts[:, hop // 2 :: hop], out=image)

    return work


def integral(size):
    """The definition, summed over the samples in double precision, with no tail cut off: (18, scales, times)."""
    signals = np.pad(windows(1)[0].astype(np.float64), [(0, 0), (WINDOW, WINDOW)], "edge")
    hop = WINDOW // size
    frames = np.lib.stride_tricks.sliding_window_view(signals, 2 * WINDOW + 1, axis=1)[:, hop // 2 :: hop]
    scales = wavelet_scales(WINDOW, count=size)[:, None]
    t = np.arange(-WINDOW, WINDOW + 1) / scales
    wavelets = np.exp(-1j * MORLET_RAD * t - t**2 / 2) / (np.sqrt(2 * np.pi) * scales)
    return np.stack([abs(wavelets @ own.T) for own in frames])
