"""One recording's windows on their way to each joint's distance."""

from collections import deque
from collections.abc import Iterable
from statistics import median
from typing import NamedTuple

import numpy as np

from jointdx.arrays import FloatArray
from jointdx.diagnosis import Evidence, Span, Spectrum
from jointdx.health.baseline import STILL_FAULTY, Baseline
from jointdx.health.findings import Findings, with_span
from jointdx.health.offsets import Offset
from jointdx.health.signals.distance import RUN
from jointdx.health.signals.evidence import condition_sentences, joint_evidence
from jointdx.health.signals.model import SignalModel, SignalReading

_NEW_CONDITIONS = "Under conditions this new, only a large change shows. Train with healthy recordings of them too."
_LONG_RUN, _LONG_FROM_WINDOWS = 9, 100
# With enough training data the limit is about twice the usual distance, and this is never reached below it.
_DOUBTFUL_TIMES_USUAL = 3.5


class _Window(NamedTuple):
    distance: float
    changes: FloatArray | None = None
    spreads: FloatArray | None = None


def _run_length(windows: int) -> int:
    """Among thousands of windows, a short run would pass the limit by chance."""
    return RUN if windows <= _LONG_FROM_WINDOWS else _LONG_RUN


class _Peak:
    """The run of windows with the highest median."""

    def __init__(self) -> None:
        self._run: deque[_Window] = deque(maxlen=_LONG_RUN)
        self._count = 0
        self.windows: list[_Window] = []
        self.distance = 0.0

    def add(self, window: _Window) -> float:
        self._run.append(window)
        self._count += 1
        run = list(self._run)[-_run_length(self._count) :]
        latest = median(window.distance for window in run)
        if len(self.windows) < RUN or latest > self.distance:
            self.windows, self.distance = run, latest
        return latest


class SignalExamination:
    def __init__(self, model: SignalModel, baseline: Baseline) -> None:
        self._model, self._baseline = model, baseline
        self._peaks = {joint: _Peak() for joint in model.joints}
        self._novelties = {joint: _Peak() for joint in (model.examples.joints if model.examples else ())}
        self._windows = 0
        self._residuals: dict[str, FloatArray | float] = dict.fromkeys(model.joints, 0.0)
        self._blind = dict.fromkeys(model.joints, 0)
        self._new: dict[str, tuple[FloatArray, FloatArray]] = {}
        """By joint and condition: how many windows lay outside training, and the sum of their values."""
        self._recent: deque[tuple[float, float, bool]] = deque(maxlen=_LONG_RUN)
        self._spans: list[Span] = []

    def add(self, reading: SignalReading) -> None:
        count, extractor = len(reading.starts_s), self._model.extractor
        worst, lasting = np.zeros(count), np.zeros(count)
        distances = {}
        for joint, residuals in reading.residuals.items():
            own, changes, spreads = self._judged(joint, reading)
            distances[joint] = own
            medians = [
                self._peaks[joint].add(_Window(*row)) for row in zip(own.tolist(), changes, spreads, strict=True)
            ]
            worst, lasting = np.maximum(worst, own), np.maximum(lasting, medians)
            self._residuals[joint] += residuals.values.sum(0)
            self._blind[joint] += int(residuals.is_blind.sum())
            if (outside := residuals.is_new).any():
                windows, total = self._new.get(joint, (0, 0))
                self._new[joint] = windows + outside.sum(0), total + (outside * residuals.conditions).sum(0)
        for column, (joint, peak) in enumerate(self._novelties.items() if reading.novelty is not None else ()):
            novelty = reading.novelty[:, column]  # type: ignore[index]
            if joint in distances:
                # The examples know nothing of another load or another robot, and the healthy joint's model does.
                excused = reading.is_uncovered | (not self._baseline.is_trained)
                novelty = np.where(excused & (distances[joint] <= 1), np.minimum(novelty, distances[joint]), novelty)
            for distance in novelty.tolist():
                peak.add(_Window(distance))
        window_s = reading.share * extractor.window / extractor.sample_rate
        for start_s, distance, held in zip(reading.starts_s.tolist(), worst, lasting, strict=True):
            self._recent.append((start_s, start_s + window_s, bool(distance > 1)))
            self._windows += 1
            if held > 1 and self._windows >= RUN:
                self._spans = _with_span(self._spans, list(self._recent)[-_run_length(self._windows) :])

    def findings(self) -> Findings:
        joints = {joint: peak.distance for joint, peak in self._peaks.items()}
        values = {}
        for joint, (windows, total) in self._new.items():
            lasting = windows >= min(self._windows / 2, max(RUN, self._windows / 10))
            values[joint] = np.where(lasting, total / np.maximum(windows, 1), np.nan)
        sentences = condition_sentences(self._model, values)
        spans = self._spans
        if self._windows < RUN and max(joints.values(), default=0) > 1:
            spans = _with_span([], self._recent)
        novelties = {joint: peak.distance for joint, peak in self._novelties.items()}
        examples = self._model.examples
        factor = examples.limit / examples.healthy_limit if examples else 1
        if_healthy = {j: max(factor * novelties.get(j, 0), joints.get(j, 0)) for j in joints | novelties}
        warnings, doubt = [_NEW_CONDITIONS] * bool(sentences), self._doubt(joints, sentences)
        warnings += filter(None, [self._model.extractor.OUTDATED])
        return Findings(joints, if_healthy, novelties, sentences, spans, warnings, [doubt] if doubt else [], {}, {})

    def evidence(self, joint: str) -> tuple[list[Evidence], Spectrum | None]:
        """From the windows in which the joint was at its worst."""
        _, changes, spreads = zip(*self._peaks[joint].windows, strict=True)
        return joint_evidence(self._model, joint, np.median(changes, axis=0), np.median(spreads, axis=0))

    def offsets(self) -> dict[str, FloatArray]:
        """What the recording would take for each joint's baseline."""
        return {joint: np.asarray(total) / self._windows for joint, total in self._residuals.items()}

    def _judged(self, joint: str, reading: SignalReading) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Each window's distance, changes and spreads. A joint that a repair left as it was keeps its old baseline."""
        expected, layout = self._model.joints[joint], self._model.extractor.layouts[joint]

        def beside(offset: Offset) -> tuple[FloatArray, FloatArray, FloatArray]:
            changes, spreads = expected.standardise(reading.residuals[joint], layout, offset, reading.share)
            return expected.distances(changes, spreads, layout) / (self._model.limit * reading.slack), changes, spreads

        if before := self._baseline.before_repair(joint):
            as_faulty, as_sound = map(beside, before)
            if np.median(as_faulty[0]) < max(1.0, STILL_FAULTY * float(np.median(as_sound[0]))):
                return as_sound
        return beside(self._baseline.offset(joint))

    def _doubt(self, joints: dict[str, float], sentences: list[str]) -> str | None:
        if blind := [joint for joint, windows in self._blind.items() if 2 * windows >= self._windows]:
            why = f"{', '.join(blind)} worked so far outside training that no fault would show."
            return " ".join([why, *sentences, "Check those signals, or train with healthy recordings of this work."])
        oddest = max(joints, key=joints.__getitem__, default=None)
        if oddest and joints[oddest] > _DOUBTFUL_TIMES_USUAL * self._model.usual:
            return (
                f"{oddest} is far from its usual behaviour, and the healthy training recordings were too few or too "
                "varied to say whether that is normal. Check the joint, or train with more."
            )
        return None


def _with_span(spans: list[Span], recent: Iterable[tuple[float, float, bool]]) -> list[Span]:
    """Over the abnormal ones among the recent windows."""
    abnormal = [(start_s, stop_s) for start_s, stop_s, is_abnormal in recent if is_abnormal]
    return with_span(spans, abnormal[0][0], abnormal[-1][1])
