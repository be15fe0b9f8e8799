"""The arm's limits: each from a stated error model, checked against what held-out groups scored."""

from typing import NamedTuple

import numpy as np

from jointdx.arrays import FloatArray, IntArray
from jointdx.health.arm.model import Limits
from jointdx.health.limits import FALSE_ALARM_SHARE, Limit

# Friction is the commonest fault, and gets the share of false alarms. Each other kind of evidence gets this part of it.
_OTHER_SHARE = 0.2
# Standard errors are themselves estimates, worth this many degrees of freedom before any group is seen.
_PRIOR_GROUPS = 12
NOISE_LIMITS = Limits(
    error_factor=1,
    interval=2,
    friction=3,
    shape=3.3,
    spot=4,
    roughness=3,
    current_ripple=9,
    ripple=9,
    comb=5,
    part_comb=4,
    level=4,
)
"""What noise alone passes about once in a thousand windows, among the many spots, orders and levels that are tried."""
_ODD_TIMES_USUAL, _ASIDE_SHARE = 4, 0.2


class HeldOutScores(NamedTuple):
    """Each (windows, joints), and NaN where there is none."""

    friction: FloatArray
    spot: FloatArray
    roughness: FloatArray
    current_ripple: FloatArray
    ripple: FloatArray
    comb: FloatArray
    part_comb: FloatArray
    level: FloatArray

    def distances(self, limits: Limits) -> FloatArray:
        """(kinds, windows, joints)"""
        ratios = {name: getattr(self, name) / getattr(limits, name) for name in self._fields}
        ratios["friction"] /= limits.error_factor
        return np.array([np.sqrt(own.clip(0)) if name.endswith("ripple") else own for name, own in ratios.items()])

    def usual_distance(self, limits: Limits) -> float:
        distances = np.fmax.reduce(self.distances(limits))
        return float(np.median(known)) if len(known := distances[~np.isnan(distances)]) else 0.0


def friction_limit(*, groups: int, joints: int, share: float = FALSE_ALARM_SHARE) -> float:
    """In standard errors, by Student's t."""
    from scipy.special import stdtrit

    return float(stdtrit(groups + _PRIOR_GROUPS, 1 - share / max(joints, 1)))


def arm_limits(scores: HeldOutScores, *, groups: int, days: int, frames: list[int]) -> Limits:
    z, share = scores.friction[~np.isnan(scores.friction)], _OTHER_SHARE * FALSE_ALARM_SHARE
    joints = int((~np.isnan(scores.friction)).any(0).sum())
    seen = float(np.mean(z**2)) if len(z) else 1.0
    # Any groups can show that the errors are too small, but only many days that they are too large.
    count = groups if seen > 1 else days
    variance = (count * seen + _PRIOR_GROUPS) / (count + _PRIOR_GROUPS)

    def held_out(values: FloatArray, noise: float) -> float:
        # How widely the scores spread far below the noise says nothing of their tail.
        worst = np.nan_to_num(values).max(-1).clip(noise / 2)
        return max(Limit.of(worst, groups=groups).given(groups, share), noise)

    def held_out_power(values: FloatArray, noise: float) -> float:
        return held_out(np.sqrt(values.clip(0)), noise**0.5) ** 2

    return Limits(
        error_factor=variance**0.5,
        interval=friction_limit(groups=groups, joints=1, share=0.025),
        friction=friction_limit(groups=groups, joints=joints),
        shape=friction_limit(groups=groups, joints=joints, share=2 * share),
        spot=held_out(scores.spot, NOISE_LIMITS.spot),
        roughness=held_out(scores.roughness, NOISE_LIMITS.roughness),
        current_ripple=held_out_power(scores.current_ripple, NOISE_LIMITS.current_ripple),
        ripple=held_out_power(scores.ripple, NOISE_LIMITS.ripple),
        comb=held_out_power(scores.comb, NOISE_LIMITS.comb),
        part_comb=held_out_power(scores.part_comb, NOISE_LIMITS.part_comb),
        level=held_out(scores.level, NOISE_LIMITS.level),
        frames=float(np.quantile(frames, 0.1)),
    )


def odd_recordings(scores: HeldOutScores, recordings: IntArray) -> dict[int, int]:
    """Those that score far above the others and above noise, each with its joint's place among the axes."""
    numbers, distances = np.unique(recordings), np.nan_to_num(scores.distances(NOISE_LIMITS))
    typical = np.stack([np.median(distances[:, recordings == number], axis=1) for number in numbers], axis=1)
    usual = np.median(np.abs(typical).max(-1), axis=-1)
    oddity = (typical / np.maximum(1, _ODD_TIMES_USUAL * usual)[:, None, None]).max(0)
    ranked = np.argsort(-oddity.max(-1))[: int(_ASIDE_SHARE * len(numbers))]
    return {int(numbers[row]): int(oddity[row].argmax()) for row in ranked if oddity[row].max() > 1}
