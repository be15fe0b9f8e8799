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
            "jointdx": partial(ours, size, windows(1)[0]),
            "fCWT, then the magnitude": partial(theirs, size, magnitude=True),
            "fCWT, left complex": partial(theirs, size, magnitude=False),
        }
        results = race(preparers, rounds=3 if options.quick else 15, calls=10)
        show(f"Wavelet transform, {size} × {size}", results)
        errors = (f"{name} {worst_error(signals, size):.2%}" for name, signals in trial_signals().items())
        print(f"  The worst error, over the peak of its own scale: {', '.join(errors)}")
        if options.profile:
            show_profile(preparers["jointdx"], calls=100)


def trial_signals():
    """Tones are the hardest: the scales far from one hold only the faint trace of the window's ends."""
    return {
        "the timed window": windows(1)[0],
        "noise": np.random.default_rng(0).normal(size=(18, WINDOW)),
        "impulses": np.eye(WINDOW)[[0, 1, 7, 100, 255, 256, -1]],
        "tones": np.sin(2 * np.pi * np.geomspace(0.004, 0.49, 100)[:, None] * np.arange(WINDOW) + 1),
    }


def worst_error(signals, size):
    exact = integral(signals, size)
    return (abs(ours(size, signals)().numpy() - exact).max(2) / exact.max(2)).max()


def ours(size, signals):
    import torch

    from jointdx.methods.networks.scalogram import Scalogram

    torch.set_num_threads(1)
    return partial(torch.inference_mode()(Scalogram(WINDOW, size)), torch.from_numpy(signals).float())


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


def integral(signals, size):
    """The definition, summed over the samples in double precision, with no tail cut: (signals, scales, times)."""
    signals = np.pad(signals.astype(np.float64), [(0, 0), (WINDOW, WINDOW)], "edge")
    hop = WINDOW // size
    frames = np.lib.stride_tricks.sliding_window_view(signals, 2 * WINDOW + 1, axis=1)[:, hop // 2 :: hop]
    scales = wavelet_scales(WINDOW, count=size)[:, None]
    t = np.arange(-WINDOW, WINDOW + 1) / scales
    wavelets = np.exp(-1j * MORLET_RAD * t - t**2 / 2) / (np.sqrt(2 * np.pi) * scales)
    return np.stack([abs(wavelets @ own.T) for own in frames])
