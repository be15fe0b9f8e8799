"""Fitting the model of the signal indicators, with its limit from held-out groups."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jointdx.arrays import IntArray
from jointdx.health.limits import WINDOW_SHARE, Limit
from jointdx.health.signals.examples import fit_examples
from jointdx.health.signals.framing import choose_extractor
from jointdx.health.signals.model import SignalModel
from jointdx.health.signals.screening import fit_joints, without_odd_ones
from jointdx.health.signals.short_windows import least_useful_samples, with_slack
from jointdx.health.signals.windows import Windows, sample_windows
from jointdx.recording import Stretch

LEAST_HEALTHY_WINDOWS = 3


class SignalFit(NamedTuple):
    model: SignalModel
    min_samples: int
    normal: Windows
    """The healthy windows that it rests on."""
    spread: Limit | None
    """Of their held-out distances. None if they are too few."""
    aside: dict[int, str]
    """The recordings that stand out from the others, each with the joint that does."""


def fit_signals(
    stretches: Sequence[Stretch],
    labels: IntArray,
    groups: IntArray,
    recordings: IntArray,
    robots: IntArray,
    *,
    count: int,
) -> SignalFit:
    """The arrays go with the stretches. ``count`` robots have healthy recordings, whose label is then 0."""
    extractor, min_samples = choose_extractor(stretches, labels, groups)
    numbers = labels, groups, recordings, robots
    windows, is_example = sample_windows(extractor, stretches, numbers, min_samples, has_healthy=bool(count))

    aside: dict[int, str] = {}
    joints, limit, usual, spread = {}, 1.0, 0.0, None
    normal = windows.rows((windows.labels == 0) & bool(count))
    if len(normal.labels) >= LEAST_HEALTHY_WINDOWS:
        normal, distances, aside = without_odd_ones(normal, extractor.layouts, count)
        joints, normal_groups = fit_joints(normal, extractor.layouts, count), len(np.unique(normal.groups))
        spread = Limit.of(distances.max(1), groups=normal_groups)
        limit = spread.given(normal_groups, WINDOW_SHARE)
        usual = float(np.median(distances) / limit)

    examples, kept = None, windows.rows(is_example & ~np.isin(windows.recordings, list(aside)))
    if labels.max() > 0:
        examples = fit_examples(
            kept.measured, extractor.layouts, labels=kept.labels, units=kept.units, groups=kept.groups
        )
    rows = np.flatnonzero(~np.isin(recordings, list(aside)))
    model = with_slack(
        SignalModel(extractor, joints, limit, usual, examples),
        [stretches[row] for row in rows.tolist()],
        labels=labels[rows],
        groups=groups[rows],
        robots=robots[rows],
    )
    if extractor.template is None:
        min_samples = max(min_samples, least_useful_samples(model))
    return SignalFit(model, min_samples, normal, spread, aside)
