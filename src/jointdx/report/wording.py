"""Times, counts and findings in words, alike in the terminal and on the page."""

from collections.abc import Sequence

from jointdx.diagnosis import Alarm, Diagnosis, Friction

SIMULATED = "These results rest on simulated data."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some(names: Sequence[str], most: int = 4) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def minute(timestamp: str) -> str:
    """Of an ISO 8601 time."""
    return timestamp[:16].replace("T", " ")


def duration(days: float) -> str:
    if days >= 2:
        return f"{days:.0f} days"
    return f"{24 * days:.0f} hours" if 24 * days >= 2 else counted(round(24 * 60 * days), "minute")


def figure(value: float, digits: int = 2) -> str:
    """To so many significant digits, and never with an exponent."""
    rounded = float(f"{value:.{digits}g}")
    return f"{rounded:,.0f}" if abs(rounded) >= 10 ** (digits - 1) else f"{rounded:.12f}".rstrip("0").rstrip(".")


def distance(value: float) -> str:
    """Rounding never brings an abnormal joint down to the limit."""
    return f"{value:,.0f}" if value >= 10 else f"{max(value, 1.01) if value > 1 else value:.2f}"


def confidence(probability: float) -> str:
    """Rounding never makes it certain."""
    return f"{min(probability, 0.99):.0%}"


def course(alarm: Alarm) -> str:
    """When the change began, and how fast its distance moves."""
    began = f"began {minute(alarm.onset)}"
    if not alarm.rate_per_day:
        return began
    return f"{began}, {'rising' if alarm.rate_per_day > 0 else 'falling'} by {figure(abs(alarm.rate_per_day))} a day"


def blamed(diagnosis: Diagnosis) -> str:
    """The abnormal joints with their distances, the farthest first."""
    distances = diagnosis.joints or {}
    joints = sorted(filter(None, diagnosis.abnormal_joints), key=lambda joint: -distances.get(joint, 0))
    return some([f"{joint} ({distance(distances[joint])})" if joint in distances else joint for joint in joints])


def friction_change(friction: Friction) -> str:
    """With its 95% interval."""
    return f"{friction.change:+z.0%} ± {100 * (friction.high - friction.low) / 2:.0f}"


def frictions(diagnosis: Diagnosis) -> str:
    return ", ".join(f"{joint} {friction_change(own)}" for joint, own in diagnosis.friction.items())


def unjudged(diagnosis: Diagnosis) -> list[str]:
    """The joints that the status doesn't speak for, in a sentence for each cause."""
    causes = diagnosis.unjudged_joints
    joints = {why: [joint for joint in causes if causes[joint] == why] for why in causes.values()}
    return [f"Not judged: {', '.join(own)}. {why}" for why, own in joints.items()]


def named_faults(diagnosis: Diagnosis) -> str:
    return some(
        [
            f"{fault.fault.replace('_', ' ')}{f' in {fault.joint}' if fault.joint else ''}"
            f" ({confidence(fault.probability)} sure)"
            for fault in diagnosis.faults
        ]
    )


def spans(diagnosis: Diagnosis) -> str:
    usual = "anomaly" if diagnosis.status == "anomaly" else diagnosis.label
    times = [
        f"{s.start_s:g} to {s.stop_s:g} s" + ("" if s.label == usual else f" ({s.label})") for s in diagnosis.spans
    ]
    return some(times, 3)


def stated_label(diagnosis: Diagnosis) -> str | None:
    """An anomaly fits no label, and its likeliest one may well be healthy."""
    return diagnosis.label if diagnosis.status in ("healthy", "fault") else None


def stated_confidence(diagnosis: Diagnosis) -> float | None:
    """A model with one label is always sure of it, which says nothing."""
    return diagnosis.confidence if stated_label(diagnosis) and len(diagnosis.probabilities) > 1 else None
