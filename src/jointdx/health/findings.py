"""What the health model finds in one recording."""

from typing import NamedTuple

from jointdx.diagnosis import Friction, Span

LEAST_DISTANCE = 0.1


class Findings(NamedTuple):
    joints: dict[str, float]
    """The distances."""
    novelty_if_healthy: dict[str, float]
    novelty_if_faulty: dict[str, float]
    """By joint, against every state in training. Which one counts depends on what the method says."""
    new_conditions: list[str]
    spans: list[Span]
    """When a joint's distance was above 1."""
    warnings: list[str]
    doubts: list[str]
    """Why distances under 1 would not show health."""
    friction: dict[str, Friction]
    unjudged: dict[str, str]
    logger_change: str | None = None
    """What the logger does otherwise than in training, if that explains the distances."""

    def joined(self, other: "Findings") -> "Findings":
        """With those on other joints."""
        return Findings(
            self.joints | other.joints,
            self.novelty_if_healthy | other.novelty_if_healthy,
            self.novelty_if_faulty | other.novelty_if_faulty,
            self.new_conditions + other.new_conditions,
            self.spans + other.spans,
            self.warnings + other.warnings,
            self.doubts + other.doubts,
            self.friction | other.friction,
            self.unjudged | other.unjudged,
            self.logger_change or other.logger_change,
        )


def with_span(spans: list[Span], start_s: float, stop_s: float) -> list[Span]:
    """Extend the last span, or begin one."""
    start_s, stop_s = round(start_s, 3), round(stop_s, 3)
    if spans and start_s <= spans[-1].stop_s:
        start_s, stop_s = spans[-1].start_s, max(spans.pop().stop_s, stop_s)
    spans.append(Span(start_s, stop_s, "anomaly", None))
    return spans


def rounded(value: float) -> float:
    return float(f"{value:.4g}")
