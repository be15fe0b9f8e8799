"""From the labels that held over time to one answer."""

from collections.abc import Sequence

from jointdx.diagnosis import Diagnosis, Fault, Span
from jointdx.labels import HEALTHY, faults_of
from jointdx.model.timeline import Segment, pooled_probabilities

_DIGITS = 4
_EXTRA_LABEL_FROM = 0.01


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
