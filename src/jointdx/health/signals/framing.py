"""Choosing the extractor that suits a data set: its windows and scales."""

from collections.abc import Sequence

from jointdx.arrays import IntArray
from jointdx.health.signals.extractor import FeatureExtractor
from jointdx.methods.auto.framing import choose_framings
from jointdx.recording import Stretch, usual_spread, without_temperatures

_LEAST_WINDOWS = 4


def choose_extractor(stretches: Sequence[Stretch], labels: IntArray, groups: IntArray) -> tuple[FeatureExtractor, int]:
    """The extractor, and the shortest window that it can measure."""
    channels, rate = list(stretches[0].channels), stretches[0].sample_rate
    framing = choose_framings([without_temperatures(stretch) for stretch in stretches], labels, groups)[-1]
    scale = usual_spread([stretch.spread for stretch in stretches])
    if framing.template is not None:
        return FeatureExtractor(channels, rate, framing.window, scale, framing.template), framing.min_samples
    first = sum(stretch.samples for stretch, label in zip(stretches, labels, strict=True) if label == 0)
    window = min(framing.window, max(first // _LEAST_WINDOWS, framing.min_samples))
    return FeatureExtractor(channels, rate, window, scale, None), min(framing.min_samples, window)
