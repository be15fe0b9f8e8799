"""One recording on its way through both parts of the health model."""

from functools import cached_property, reduce

from jointdx.diagnosis import Evidence, Spectrum
from jointdx.health.arm.examination import ArmExamination
from jointdx.health.baseline import Baseline
from jointdx.health.findings import Findings
from jointdx.health.health import Health, Reading
from jointdx.health.signals.examination import SignalExamination
from jointdx.recording import Stretch

_UNWATCHED = "No current, torque, vibration or set-point of it is logged."


class Examination:
    def __init__(self, health: Health, baseline: Baseline) -> None:
        self._health, self._baseline = health, baseline
        self._arm = health.arm and ArmExamination(health.arm, baseline)
        self._signals = health.signals and SignalExamination(health.signals, baseline)
        self._parts = [part for part in (self._arm, self._signals) if part]

    def add(self, reading: Reading, stretch: Stretch) -> None:
        if self._arm:
            for window in reading.arm:
                self._arm.add(window, stretch)
        if self._signals and reading.signals:
            self._signals.add(reading.signals)

    @cached_property
    def findings(self) -> Findings:
        """Once all has been added."""
        found = reduce(Findings.joined, [part.findings() for part in self._parts])
        unwatched = {joint: _UNWATCHED for joint in self._health.unwatched if joint not in found.joints}
        return found._replace(
            joints=dict(sorted(found.joints.items())),
            spans=sorted(found.spans, key=lambda span: span.start_s),
            warnings=self._baseline.warnings + found.warnings,
            unjudged=dict(sorted((found.unjudged | unwatched).items())),
        )

    def evidence(self, joint: str) -> tuple[list[Evidence], Spectrum | None]:
        """From when the joint was at its worst."""
        is_of_arm = self._health.arm and joint in self._health.arm.sensors.joints
        return self._parts[0 if is_of_arm else -1].evidence(joint)

    def rules_out(self, joint: str | None) -> bool:
        """Whether a method's fault in this joint, or in any, is only the robot's own way.

        A method reads the raw signals, which differ between healthy robots, and knows only the robots that it was
        trained on. The arm's model allows for others.
        """
        arm, distances = self._health.arm, self.findings.joints
        if not arm or self._baseline.is_trained:
            return False
        return all(j in arm.sensors.joints and distances.get(j, 0) <= 1 for j in ([joint] if joint else distances))

    def teach_baseline(self, *, at_s: float) -> None:
        for part in self._parts:
            for joint, offsets in part.offsets().items():
                if joint in self.findings.joints:
                    self._baseline.learn(joint, offsets, abnormal=self.findings.joints[joint] > 1, at_s=at_s)
