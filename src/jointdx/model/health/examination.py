"""One recording's windows on their way to each joint's distance."""

from collections import deque
from statistics import median
from typing import NamedTuple

import numpy as np

from jointdx.arrays import FloatArray
from jointdx.diagnosis import Evidence, Span, Spectrum
from jointdx.model.health.baseline import Baseline
from jointdx.model.health.distance import RUN
from jointdx.model.health.evidence import condition_sentences, joint_evidence
from jointdx.model.health.expectation import deviations
from jointdx.model.health.health import Health, Reading

_NEW_CONDITIONS = "Under conditions this new, only a large change shows. Train with healthy recordings of them too."


class Findings(NamedTuple):
    joints: dict[str, float]
    novelty: dict[str, float]
    """By joint, against every state in training. Empty if that had no faults."""
    new_conditions: list[str]
    spans: list[Span]
    """When a joint's distance was above 1."""
    warnings: list[str]


class _Window(NamedTuple):
    distance: float
    changes: FloatArray | None = None
    spreads: FloatArray | None = None


class _Peak:
    """The run of windows with the highest median."""

    def __init__(self) -> None:
        self._run: deque[_Window] = deque(maxlen=RUN)
        self.windows: list[_Window] = []
        self.distance = 0.0

    def add(self, window: _Window) -> float:
        self._run.append(window)
        latest = median(window.distance for window in self._run)
        if len(self.windows) < RUN or latest > self.distance:
            self.windows, self.distance = list(self._run), latest
        return latest


class Examination:
    def __init__(self, health: Health, baseline: Baseline) -> None:
        self._health, self._baseline = health, baseline
        self._peaks = {joint: _Peak() for joint in health.joints}
        self._novelties = {joint: _Peak() for joint in (health.examples.joints if health.examples else ())}
        self._windows = 0
        self._residuals: dict[str, FloatArray | float] = dict.fromkeys(health.joints, 0.0)
        self._new: dict[str, tuple[FloatArray, FloatArray]] = {}
        """By joint and condition: how many windows lay outside training, and the sum of their values."""
        self._recent: deque[tuple[float, float, bool]] = deque(maxlen=RUN)
        self._spans: list[Span] = []

    def add(self, reading: Reading) -> None:
        count, gauge = len(reading.starts_s), self._health.gauge
        worst, lasting = np.zeros(count), np.zeros(count)
        distances = {}
        for joint, residuals in reading.residuals.items():
            expected, layout = self._health.joints[joint], gauge.layouts[joint]
            changes, spreads = expected.standardise(residuals, layout, self._baseline.offset(joint), reading.share)
            own = distances[joint] = (
                expected.ruler.distances(deviations(changes, spreads, layout), layout) / self._health.limit
            )
            medians = [
                self._peaks[joint].add(_Window(*row)) for row in zip(own.tolist(), changes, spreads, strict=True)
            ]
            worst, lasting = np.maximum(worst, own), np.maximum(lasting, medians)
            if not self._baseline.is_trained:
                self._residuals[joint] += residuals.values.sum(0)
            if (outside := residuals.is_new).any():
                windows, total = self._new.get(joint, (0, 0))
                self._new[joint] = windows + outside.sum(0), total + (outside * residuals.conditions).sum(0)
        for column, (joint, peak) in enumerate(self._novelties.items() if reading.novelty is not None else ()):
            novelty = reading.novelty[:, column] * np.sqrt(reading.share)  # type: ignore[index]
            if joint in distances:
                # The examples know nothing of another load or another robot, and the healthy joint's model does.
                excused = reading.is_uncovered | (not self._baseline.is_trained)
                novelty = np.where(excused & (distances[joint] <= 1), np.minimum(novelty, distances[joint]), novelty)
            for distance in novelty.tolist():
                peak.add(_Window(distance))
        window_s = reading.share * gauge.window / gauge.sample_rate
        for start_s, distance, held in zip(reading.starts_s.tolist(), worst, lasting, strict=True):
            self._recent.append((start_s, start_s + window_s, bool(distance > 1)))
            if held > 1 and len(self._recent) == RUN:
                self._spans = _with_span(self._spans, self._recent)
        self._windows += count

    def findings(self) -> Findings:
        joints = {joint: peak.distance for joint, peak in self._peaks.items()}
        values = {}
        for joint, (windows, total) in self._new.items():
            lasting = windows >= min(self._windows / 2, max(RUN, self._windows / 10))
            values[joint] = np.where(lasting, total / np.maximum(windows, 1), np.nan)
        sentences = condition_sentences(self._health, values)
        spans = self._spans
        if self._windows < RUN and max(joints.values(), default=0) > 1:
            spans = _with_span([], self._recent)
        novelties = {joint: peak.distance for joint, peak in self._novelties.items()}
        warnings = self._baseline.warnings + [_NEW_CONDITIONS] * bool(sentences)
        return Findings(joints, novelties, sentences, spans, warnings)

    def evidence(self, joint: str) -> tuple[list[Evidence], Spectrum | None]:
        """From the windows in which the joint was at its worst."""
        _, changes, spreads = zip(*self._peaks[joint].windows, strict=True)
        return joint_evidence(self._health, joint, np.median(changes, axis=0), np.median(spreads, axis=0))

    def teach_baseline(self, *, at_s: float) -> None:
        for joint, peak in self._peaks.items():
            if self._windows and peak.distance <= 1 and not self._baseline.is_trained:
                self._baseline.learn(joint, np.asarray(self._residuals[joint]) / self._windows, at_s=at_s)


def _with_span(spans: list[Span], recent: deque[tuple[float, float, bool]]) -> list[Span]:
    """Extend the last span, or begin one, over the abnormal ones among the recent windows."""
    abnormal = [(round(start_s, 3), round(stop_s, 3)) for start_s, stop_s, is_abnormal in recent if is_abnormal]
    start_s, stop_s = abnormal[0][0], abnormal[-1][1]
    if spans and start_s <= spans[-1].stop_s:
        start_s = spans.pop().start_s
    spans.append(Span(start_s, stop_s, "anomaly", None))
    return spans
