"""What the residual of a moving arm looks like, for telling one labelled fault from another."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from jointdx.arrays import FloatArray
from jointdx.health.arm.model import ArmReading
from jointdx.health.arm.scores import WindowScores
from jointdx.health.baseline import Baseline
from jointdx.health.health import Health
from jointdx.methods.tiles import spread_evenly
from jointdx.recording import Residual, Stretch

_WINDOWS_PER_STRETCH = 3
_EXAMPLES_PER_JOINT = 200
# A change of one in each of these makes another kind of work: the logarithm of a speed, an angle, and a payload.
_OTHER_SPEED, _OTHER_ANGLE_RAD = 0.3, 0.2


def with_residual(health: Health, stretch: Stretch, readings: Sequence[ArmReading] | None = None) -> Stretch:
    """``readings`` are the stretch's, if they are at hand. The robot is taken for an average one."""
    if not (arm := health.arm):
        return stretch
    if readings is None:
        windows = arm.sensors.windows(stretch)
        readings = [
            *map(arm.read_motion, arm.sensors.motions(windows[:: -(-len(windows) // _WINDOWS_PER_STRETCH) or 1]))
        ]
    if not readings:
        return stretch
    baseline = Baseline(health)
    scores = [WindowScores(arm, own, {joint: baseline.offset(joint) for joint in arm.offsets}) for own in readings]
    profiles = {joint: np.mean([window.profile(joint) for window in scores], axis=0) for joint in arm.sensors.joints}
    work = [
        np.r_[np.log(own.work.speed + 0.1) / _OTHER_SPEED, own.work.pose.ravel() / _OTHER_ANGLE_RAD] for own in readings
    ]
    return replace(stretch, residual=Residual(profiles, np.mean(work, axis=0)))


def with_examples(health: Health, faulty: Sequence[Stretch]) -> Health:
    """Also knowing the profiles of these stretches of labelled faults, as far as they have a residual."""
    if not (arm := health.arm):
        return health
    examples: dict[str, FloatArray] = {}
    for joint in arm.sensors.joints:
        own = [s.residual.profiles[joint] for s in faulty if s.residual and s.residual.profiles[joint].any()]
        rows = [*arm.examples.get(joint, ()), *(profile / np.linalg.norm(profile) for profile in own)]
        if rows:
            kept = spread_evenly(np.zeros(len(rows), np.int64), at_most=_EXAMPLES_PER_JOINT)
            examples[joint] = np.array(rows, np.float32)[kept]
    return replace(health, arm=replace(arm, examples=examples))
