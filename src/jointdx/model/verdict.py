"""From the labels that held over time to one answer."""

from collections.abc import Sequence
from dataclasses import replace

from jointdx.diagnosis import Diagnosis, Fault, Span, cannot_judge
from jointdx.health.examination import Examination
from jointdx.labels import HEALTHY, faults_of
from jointdx.model.timeline import Segment, pooled_probabilities

_DIGITS = 4
_EXTRA_LABEL_FROM = 0.01
_NAMED_FROM = 1 / 3


def verdict(name: str, segments: list[Segment], trained: Sequence[str], extra: Sequence[str] = ()) -> Diagnosis:
    """Any fault outranks health, and the fault that lasted longest gives the label."""
    labels = [*trained, *extra]
    by_label: dict[str, list[Segment]] = {}
    for segment in segments:
        by_label.setdefault(labels[segment.label], []).append(segment)
    ranked = sorted(by_label, key=lambda label: (label == HEALTHY, -sum(s.weight for s in by_label[label])))
    chances = {label: _chances(by_label[label], labels, always={*trained, label}) for label in ranked}
    faults: dict[tuple[str | None, str], float] = {}
    for label in ranked:
        for fault in faults_of(label):
            faults.setdefault(fault, sum(p for other, p in chances[label].items() if fault in faults_of(other)))
    label = ranked[0]
    probabilities = {other: round(p, _DIGITS) for other, p in chances[label].items()}
    return Diagnosis(
        name,
        "healthy" if label == HEALTHY else "fault",
        label,
        probabilities[label],
        probabilities,
        [Fault(joint, fault, round(p, _DIGITS)) for (joint, fault), p in faults.items()],
        [_span(segment, labels, trained) for segment in segments if labels[segment.label] != HEALTHY],
    )


def with_health(diagnosis: Diagnosis, examination: Examination) -> Diagnosis:
    """A label stands only on a recording that is like training's. Healthy also needs every joint in its range."""
    found = examination.findings
    if found.logger_change:
        return cannot_judge(diagnosis.file, "logger_changed", found.logger_change, warnings=diagnosis.warnings)
    if diagnosis.status == "fault" and all(examination.rules_out(fault.joint) for fault in diagnosis.faults):
        diagnosis = Diagnosis(diagnosis.file, "healthy", HEALTHY, warnings=diagnosis.warnings)
    distances = {joint: round(distance, _DIGITS) for joint, distance in found.joints.items()}
    novelties = found.novelty_if_healthy if diagnosis.status == "healthy" else found.novelty_if_faulty
    novelty = round(max(novelties.values(), default=0), _DIGITS)
    abnormal = sorted((joint for joint in distances if distances[joint] > 1), key=lambda joint: -distances[joint])
    reasons = [examination.evidence(joint) for joint in abnormal]
    evidence = [item for items, _ in reasons for item in items]
    diagnosis = replace(
        diagnosis,
        novelty=novelty,
        joints=distances or None,
        new_conditions=found.new_conditions,
        evidence=evidence,
        spectra=[spectrum for _, spectrum in reasons if spectrum],
        warnings=diagnosis.warnings + found.warnings,
        friction=found.friction,
        unjudged_joints=found.unjudged,
    )
    if novelty <= 1 and found.doubts and diagnosis.status == "healthy":
        reason = f"{diagnosis.file} can't be judged: {found.doubts[0]}"
        return replace(
            diagnosis,
            status="cannot_judge",
            label=None,
            confidence=None,
            probabilities={},
            reason=reason,
            reason_code="inconclusive",
        )
    if novelty <= 1 and diagnosis.status == "fault" and max(f.probability for f in diagnosis.faults) < _NAMED_FROM:
        reason = f"{diagnosis.file} doesn't look healthy, and no one known fault fits it well. Check the robot."
        return replace(diagnosis, status="anomaly", reason=reason, reason_code="unclear_fault", faults=[])
    if novelty <= 1:
        return diagnosis
    joint = abnormal[0] if abnormal else max(novelties, key=novelties.__getitem__)
    why = f" {evidence[0].text}" if evidence else ""
    reason = f"In {diagnosis.file}, {joint} is unlike anything in training.{why} Check the joint."
    return replace(
        diagnosis,
        status="anomaly",
        reason=reason,
        reason_code="joint_changed",
        faults=[],
        spans=found.spans or diagnosis.spans,
    )


def _chances(segments: list[Segment], labels: Sequence[str], *, always: set[str]) -> dict[str, float]:
    """There may be hundreds of extra labels, so the unlikely ones are left out."""
    pooled = zip(labels, pooled_probabilities(segments).tolist(), strict=True)
    kept = {label: p for label, p in pooled if label in always or p >= _EXTRA_LABEL_FROM}
    total = sum(kept.values())
    return {label: p / total for label, p in kept.items()}


def _span(segment: Segment, labels: Sequence[str], trained: Sequence[str]) -> Span:
    label = labels[segment.label]
    confidence = _chances([segment], labels, always={*trained, label})[label]
    return Span(round(segment.start_s, 3), round(segment.stop_s, 3), label, round(confidence, _DIGITS))
