"""Judging each healthy recording by the others, and setting aside those that stand out."""

from collections.abc import Mapping

import numpy as np

from jointdx.arrays import FloatArray
from jointdx.data.folds import group_folds
from jointdx.health.limits import FALSE_ALARM_SHARE, Limit
from jointdx.health.offsets import Offset
from jointdx.health.signals.distance import RUN
from jointdx.health.signals.expectation import NormalBehaviourModel, fit_expectation, residuals_of
from jointdx.health.signals.layout import IndicatorLayout
from jointdx.health.signals.windows import FOLDS, Windows

_ASIDE_SHARE = 0.2
_WRONGLY_ASIDE = 0.03
"""How many recordings of a wholly healthy data set would stand out, if the tail of their distances were normal."""


def fit_joints(
    windows: Windows, layouts: Mapping[str, IndicatorLayout], robots: int
) -> dict[str, NormalBehaviourModel]:
    return {
        joint: fit_expectation(
            windows.measured[joint], layout, groups=windows.groups, robots=windows.robots, count=robots
        )
        for joint, layout in layouts.items()
    }


def _held_out_distances(windows: Windows, layouts: Mapping[str, IndicatorLayout], robots: int) -> FloatArray:
    """(windows, joints). A robot whose every window is held out is judged as a robot never seen."""
    folds = group_folds(windows.robots.tolist(), windows.units.tolist(), count=FOLDS, seed=0)
    distances = np.empty((len(folds), len(layouts)))
    for fold in np.unique(folds):
        known, held = windows.rows(folds != fold), windows.rows(folds == fold)
        unseen = ~np.isin(held.robots, known.robots)[:, None]
        joints = fit_joints(known, layouts, robots)
        residuals = residuals_of(joints, held.measured)
        for column, (joint, expected) in enumerate(joints.items()):
            offset = Offset(expected.robot_offsets[held.robots], unseen * expected.robot_variance)
            changes, spreads = expected.standardise(residuals[joint], layouts[joint], offset)
            distances[folds == fold, column] = expected.distances(changes, spreads, layouts[joint])
    return distances


def without_odd_ones(
    windows: Windows, layouts: Mapping[str, IndicatorLayout], robots: int
) -> tuple[Windows, FloatArray, dict[int, str]]:
    """The windows to keep, their held-out distances, and the recordings set aside with the joint that was odd.

    The oddest recordings widen the spreads and hide lesser ones, so the search is run again without them.
    """
    aside: dict[int, str] = {}
    room = int(_ASIDE_SHARE * len(np.unique(windows.recordings)))
    distances = _held_out_distances(windows, layouts, robots)
    for _ in range(2):
        recordings = np.unique(windows.recordings)
        medians = np.array([np.median(distances[windows.recordings == number], axis=0) for number in recordings])
        ranked, odd = np.argsort(-medians.max(1))[: room - len(aside)], []
        # Healthy running has a long tail of its own, and the more recordings, the farther out their oddest lies.
        share = min(FALSE_ALARM_SHARE, _WRONGLY_ASIDE / len(recordings))
        each = min(len(distances) / len(recordings), RUN)
        for count, row in enumerate(ranked, start=1):
            rest, kept = (
                np.delete(medians.max(1), ranked[:count]),
                ~np.isin(windows.recordings, recordings[ranked[:count]]),
            )
            among_recordings = Limit.of(rest, groups=len(rest), windows=each).given(len(rest), share)
            # What a diagnosis would call healthy stays, however tight the others lie.
            among_windows = Limit.of(distances[kept].max(1), groups=len(rest)).given(len(rest))
            if medians[row].max() > max(among_recordings, among_windows):
                odd = ranked[:count].tolist()
        if not odd:
            break
        aside |= {int(recordings[row]): list(layouts)[medians[row].argmax()] for row in odd}
        windows = windows.rows(~np.isin(windows.recordings, list(aside)))
        distances = _held_out_distances(windows, layouts, robots)
    return windows, distances, aside
