"""Choosing the gauge that suits a data set: its windows, scales and drives."""

from collections.abc import Sequence

import numpy as np

from jointdx.arrays import IntArray
from jointdx.methods.auto.framing import choose_framings
from jointdx.methods.tiles import spread_evenly, tile, usual_length
from jointdx.model.health.drive import find_drives
from jointdx.model.health.gauge import Gauge
from jointdx.recording import Stretch, usual_spread, without_temperatures
from jointdx.robot import Robot

# From and to. It takes a move there and back to tell friction from gravity, and a slow signal needs several.
_MOVING_WINDOW_S, _MOVING_WINDOW_SAMPLES = (4, 10), (1 << 12, 1 << 14)
_LEAST_WINDOWS = 4


def choose_gauge(stretches: Sequence[Stretch], labels: IntArray, groups: IntArray, robot: Robot) -> tuple[Gauge, int]:
    """The gauge, and the shortest window that it can measure."""
    channels, rate = list(stretches[0].channels), stretches[0].sample_rate
    usual = usual_length(stretches, labels, groups)
    framing = choose_framings([without_temperatures(stretch) for stretch in stretches], labels, groups)[-1]
    moving = min(max(_MOVING_WINDOW_SAMPLES[0], _MOVING_WINDOW_S[0] * rate), _MOVING_WINDOW_S[1] * rate)
    window = min(usual, max(framing.window, min(round(moving), _MOVING_WINDOW_SAMPLES[1])))
    tiles = tile(stretches, window=window, min_samples=window)
    examples = np.stack(tiles.select(spread_evenly(labels[tiles.owners], at_most=64)).views(stretches, window))
    drives = find_drives(examples, channels, sample_rate=rate, robot=robot)
    scale = usual_spread([stretch.spread for stretch in stretches])
    # The motion says more than the place in a cycle does, and holds on another path too.
    if drives:
        return Gauge(channels, rate, window, scale, None, drives), max(window // 4, min(window, 8))
    if framing.template is not None:
        return Gauge(channels, rate, framing.window, scale, framing.template, {}), framing.min_samples
    first = sum(stretch.samples for stretch, label in zip(stretches, labels, strict=True) if label == 0)
    window = min(framing.window, max(first // _LEAST_WINDOWS, framing.min_samples))
    return Gauge(channels, rate, window, scale, None, {}), min(framing.min_samples, window)
