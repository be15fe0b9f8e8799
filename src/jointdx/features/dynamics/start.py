"""A first fit by plain ridge regression, which fixes the design and gives the search for the variances its start."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from jointdx.arrays import BoolArray, FloatArray
from jointdx.channels import is_effort, joint_of
from jointdx.features.dynamics.design import LEAST_FRICTION, Design, friction_terms
from jointdx.features.dynamics.geometry import GeometryFrames, find_links
from jointdx.features.motion import LEAST_FRAMES, Motion

_PARKED_FRICTION = 0.15
_NOISE, _INDEPENDENT_FRAMES = 0.002, 50
_COMMAND_CORRELATION = 0.8


def first_fit(motions: Sequence[Motion]) -> tuple[Design, FloatArray] | None:
    """The design and first weights. None if no joint has both an effort and a motion."""
    stretch, names = motions[0].stretch, [axis.joint for axis in motions[0].axes]
    channels = [c for c in stretch.channels if is_effort(c) and joint_of(c) in names]
    if not channels:
        return None
    joints = np.array([names.index(joint_of(channel)) for channel in channels])

    def joined(name: str) -> FloatArray:
        return np.concatenate([getattr(motion, name) for motion in motions], axis=1)

    effort = np.concatenate([motion.frames(channels).mean(-1, dtype=np.float64) for motion in motions], axis=1)
    moving = joined("moving")[joints] > 0.5
    works = moving.sum(-1) >= LEAST_FRAMES
    used = moving | ~works[:, None]
    scale = np.sqrt((effort**2 * used).sum(-1) / used.sum(-1)) + 1e-30
    angle = joined("angle") * [[axis.angle is not None] for axis in motions[0].axes]
    acceleration, plain = joined("acceleration"), np.concatenate([friction_terms(m) for m in motions], axis=1)[joints]
    liveliest = float(np.sqrt((acceleration**2).mean(-1)).max()) + 1e-9
    others = np.concatenate([plain, acceleration[joints, :, None] / liveliest / 3, np.ones((*used.shape, 1))], axis=-1)
    sample = GeometryFrames(angle, joined("speed") * motions[0].usual_speed, acceleration, effort, used, others)
    design = Design(
        channels,
        joints,
        find_links(sample, joints),
        scale,
        np.ones(len(channels)),
        np.stack([angle.min(-1), angle.max(-1)], axis=-1),
        joined("temperature_c").mean(-1),
        liveliest,
        {},
        np.zeros((len(channels), 3)),
    )
    terms, columns = np.concatenate([design.terms(motion) for motion in motions], axis=1), design.columns("friction")
    weights = _ridge(design, terms, effort / scale[:, None], used)
    drag = np.vecdot(plain, weights[:, None, columns])
    friction = np.sqrt((drag**2 * used).sum(-1) / used.sum(-1)).clip(LEAST_FRICTION)
    friction[~works] = _PARKED_FRICTION
    weights[:, columns] /= friction[:, None]

    expected = {c: f"{c}_setpoint" for c in channels if _is_forecast(motions, c, f"{c}_setpoint")}
    forecast = np.zeros(effort.shape)
    for channel, source in expected.items():
        forecast[channels.index(channel)] = np.concatenate([m.frames([source])[0].mean(-1) for m in motions])
    assumed = _ridge(design, terms, forecast / scale[:, None], used)[:, columns]
    return replace(design, friction=friction, expected=expected, expected_friction=assumed), weights


def _ridge(design: Design, terms: FloatArray, targets: FloatArray, used: BoolArray) -> FloatArray:
    priors = np.zeros(terms.shape[-1])
    for name in "gravity", "inertia", "constant", "rotor", "friction":
        priors[design.columns(name)] = design.groups[name].prior
    weights, kept = np.zeros((len(terms), len(priors))), priors > 0
    for row, (own, target, rows) in enumerate(zip(terms, targets, used, strict=True)):
        columns = own[rows][:, kept] * priors[kept]
        ridge = _NOISE * max(1, len(columns) / _INDEPENDENT_FRAMES) * np.eye(kept.sum())
        weights[row, kept] = priors[kept] * np.linalg.solve(columns.T @ columns + ridge, columns.T @ target[rows])
    return weights


def _is_forecast(motions: Sequence[Motion], effort: str, setpoint: str) -> bool:
    """Some controllers log their own model's forecast. Others log the command of the current loop, which follows every
    wiggle of the effort and so would explain any fault away.
    """
    if setpoint not in motions[0].stretch.channels:
        return False
    measured, given = (np.concatenate([np.diff(m.stretch[name]) for m in motions]) for name in (effort, setpoint))
    # Medians, since a forecast shares the few large steps at the reversals.
    return bool(given.any() and np.median(np.abs(given)) < (1 - _COMMAND_CORRELATION) * np.median(np.abs(measured)))
