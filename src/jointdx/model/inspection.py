"""One recording on its way from blocks to a verdict."""

import math
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from jointdx.arrays import FloatArray
from jointdx.channels import is_context, motion_rows
from jointdx.data.ranges import Finding
from jointdx.data.stretches import Segmenter
from jointdx.diagnosis import Diagnosis, ReasonCode, cannot_judge
from jointdx.health.baseline import Baseline
from jointdx.health.examination import Examination
from jointdx.health.health import Reading
from jointdx.io.clock.rate import Clock
from jointdx.methods.interface import Fitted
from jointdx.model.card import Card
from jointdx.model.timeline import Timeline
from jointdx.model.verdict import verdict, with_health
from jointdx.recording import Stretch

_SHORTEST_STRETCH_S = 1.0
_HEALTHY_NEEDS_SHARE = 0.75
_ODD_STRETCHES, _ODD_SHARE = 3, 0.1


class Scored(NamedTuple):
    """What the method and the health model make of one stretch."""

    scores: FloatArray
    reading: Reading


def stretch_samples(card: Card, fitted: Fitted) -> int:
    """Whole windows of the method, for about a second, and enough for a window of the health model."""
    window, least = card.health.cycle or fitted.window, max(fitted.window, card.health.window)
    return window * max(math.ceil(least / window - 0.1), round(_SHORTEST_STRETCH_S * card.sample_rate / window))


class Inspection:
    """Put blocks through ``segmenter``, score the stretches that ``admits`` lets pass, and ``record`` their scores.

    Scoring is the caller's, so that stretches of many recordings can share a batch.
    """

    def __init__(
        self, card: Card, fitted: Fitted, *, name: str, clock: Clock, baseline: Baseline | None = None
    ) -> None:
        self._card, self._name, self._clock = card, name, clock
        self._needs_s = fitted.min_samples / card.sample_rate
        self._samples = stretch_samples(card, fitted)
        self.segmenter = Segmenter(
            clock,
            tuple(card.ranges.channels),
            sample_rate=card.sample_rate,
            samples=self._samples,
            min_samples=fitted.min_samples,
            units=card.robot.units,
            usual_roughness=card.ranges.roughness,
        )
        self._timeline = Timeline(len(card.labels) + len(fitted.extra_labels))
        self._extra_labels = fitted.extra_labels
        self.examination = Examination(card.health, baseline or Baseline(card.health))
        self._seconds: dict[Finding | None, float] = defaultdict(float)
        self._last_in_motion: Finding | None = None
        modelled = card.health.arm.sensors.scales if card.health.arm else ()
        self._faint = card.ranges.is_sensor & [channel not in modelled for channel in card.ranges.channels]
        """Per channel, whether it has been so in every stretch. On a moving arm, gentle work would explain that."""
        self._window_s = fitted.window / card.sample_rate
        self.problems: list[str] = []
        """What is wrong with the recording itself, for the caller to fill in once it is read."""

    def admits(self, stretch: Stretch) -> bool:
        finding = self._card.ranges.check(stretch)
        start_s, stop_s = stretch.new_s
        self._seconds[finding] += stop_s - start_s
        if finding is None or finding.kind != "rest":
            self._last_in_motion = finding
            if self._faint.any():
                self._faint &= self._card.ranges.is_faint(stretch)
        return finding is None or finding.is_scored

    def record(self, stretch: Stretch, scored: Scored) -> None:
        scores, reading = scored
        self.examination.add(reading, stretch)
        start_s, stop_s = stretch.new_s
        weight = max(stretch.samples - stretch.repeated, 1) / self._samples
        self._timeline.add(
            np.exp(self._card.calibration.log_probabilities(scores)), start_s=start_s, stop_s=stop_s, weight=weight
        )

    def conclude(self) -> Diagnosis:
        """A fault stands on the part that could be judged. Health needs most of the recording."""
        segments = self._timeline.segments()
        if not segments:
            return self._refusal()
        if self._card.method is None and all(map(is_context, self._card.ranges.channels)):
            why = "the model has no signal that could show a fault. Log a current or a torque, and train again"
            return cannot_judge(self._name, "no_evidence", why)
        diagnosis = verdict(self._name, segments, self._card.labels, self._extra_labels)
        diagnosis = with_health(replace(diagnosis, warnings=self._warnings()), self.examination)
        judged_s = self._seconds[None] + self._seconds_of("odd", "far")
        moving_s = judged_s + self._seconds_of("dead", "unit") + self._unused_s
        is_abnormal = diagnosis.status in ("fault", "anomaly")
        if not is_abnormal and (self._died() or judged_s < _HEALTHY_NEEDS_SHARE * moving_s):
            return self._refusal()
        if diagnosis.status == "fault":
            odd = self._lasting("far", judged_s)
        else:
            odd = self._lasting("far", judged_s) or self._lasting("odd", judged_s) or self._faintness(judged_s)
        if odd and not self.examination.findings.logger_change:
            reason = f"{self._name} is unlike the training data: {odd}. Check the joint, and its sensors."
            return replace(diagnosis, status="anomaly", reason=reason, reason_code="outside_training", faults=[])
        return diagnosis

    @property
    def duration_s(self) -> float:
        return self.segmenter.rows / self._clock.sample_rate

    @property
    def _unused_s(self) -> float:
        return self.segmenter.unused_rows / self._clock.sample_rate

    def _lasting(self, kind: str, judged_s: float) -> str | None:
        lasting_s = min((_ODD_STRETCHES - 0.5) * self._samples / self._card.sample_rate, _ODD_SHARE * judged_s)
        found = self._commonest(kind)
        return found.reason if found and self._seconds_of("odd", "far") >= lasting_s else None

    def _faintness(self, judged_s: float) -> str | None:
        # In less than a window, a joint may simply be waiting.
        if self._faint.any() and judged_s >= 0.9 * self._window_s:
            return f"{self._card.ranges.channels[self._faint.argmax()]} is far weaker throughout than ever in training"
        return None

    def _died(self) -> Finding | None:
        """A channel that is dead when the motion ends, or flat throughout though no one stretch could prove it."""
        if self._last_in_motion is not None and self._last_in_motion.kind == "dead":
            return self._last_in_motion
        ranges, stats = self._card.ranges, self.segmenter.stats
        samples = self.segmenter.rows * self._card.sample_rate / self._clock.sample_rate
        parked = {row for row, motion in motion_rows(ranges.channels).items() if stats.flat[motion]}
        rows = [row for row in np.flatnonzero(ranges.is_sensor & stats.flat).tolist() if row not in parked]
        return next((ranges.dead(n) for n in rows if samples > ranges.flat_limit[n] and self._seconds[None]), None)

    def _refusal(self) -> Diagnosis:
        segmenter, needs = self.segmenter, f"the model needs {self._needs_s:.3g} s"
        unbroken = f"too little lies in unbroken runs of the {self._needs_s:.3g} s that the model needs"
        code: ReasonCode
        if unit := self._commonest("unit"):
            code, why = (
                "logger_changed",
                f"{unit.reason}. Check the sensor, or declare the units in a robot file, for training too",
            )
        elif dead := self._died() or self._commonest("dead"):
            code, why = "dead_channel", f"{dead.reason}. Check the sensor and its logging"
        elif (rest := self._commonest("rest")) and self._seconds[rest] > self._unused_s:
            code, why = "at_rest", f"{rest.reason}. Record it while it moves, in the units of training"
        elif segmenter.missing.any():
            channel = self._card.ranges.channels[segmenter.missing.argmax()]
            code, why = (
                "gaps",
                f"{channel} has no value in {segmenter.missing.max()} of {segmenter.rows} rows, and {unbroken}. ",
            )
            why += "Check the sensor and its logging"
        elif segmenter.gaps:
            code, why = "gaps", f"its clock has {segmenter.gaps} gaps, and {unbroken}. Check that the logger keeps up"
        else:
            code, why = "too_short", f"it is too short, at {self.duration_s:.3g} s, and {needs}. Record for longer"
        return cannot_judge(self._name, code, why, warnings=self.problems)

    def _warnings(self) -> list[str]:
        warnings = [f"For {seconds:.4g} s, {found.reason}." for found, seconds in self._seconds.items() if found]
        if self._unused_s:
            warnings.append(f"Between gaps or missing values, {self._unused_s:.3g} s could not be used.")
        return warnings + self.problems

    def _seconds_of(self, *kinds: str) -> float:
        return sum(seconds for finding, seconds in self._seconds.items() if finding and finding.kind in kinds)

    def _commonest(self, kind: str) -> Finding | None:
        found = [finding for finding in self._seconds if finding and finding.kind == kind]
        return max(found, key=self._seconds.__getitem__, default=None)
