"""Whether a changed sign or unit, or two joints' swapped columns, explain a window that no fault's shape does."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from jointdx.arrays import FloatArray
from jointdx.channels import is_effort, is_motion, joint_of, signal_of
from jointdx.features.dynamics.model import Dynamics
from jointdx.features.motion import Motion
from jointdx.health.arm.model import ArmModel
from jointdx.recording import Stretch

# As shares of an effort's usual size. The search takes long, so it needs a gross misfit, or a large one in two efforts.
_GROSS_MISFIT, _LARGE_MISFIT = 0.5, 0.25
# What an explanation may leave of some effort's misfit, and of the sum of all their squares.
_SHARE_LEFT, _SQUARES_LEFT = 0.3, 0.6
_OTHER_UNIT, _LEAST_EFFORT = 2.0, 0.2
_CURE = "Put the logger right, or train again with recordings from it as it is now"

Change = tuple[str, Stretch]
"""What the logger may have done, and the window with that undone."""


def logger_change(model: ArmModel, window: Stretch) -> str | None:
    """The cause and the cure, if there is one."""
    if not (dynamics := model.dynamics):
        return None

    def motion_of(stretch: Stretch) -> Motion:
        return Motion(model.sensors.axes, model.sensors.framing, stretch)

    before, joints = _misfits(dynamics, motion_of(window)), [axis.joint for axis in model.sensors.axes]
    if before.max() < _GROSS_MISFIT and (before > _LARGE_MISFIT).sum() < 2:
        return None
    changes = [
        *_other_units(dynamics, motion_of(window)),
        *_other_signs(window, joints),
        *_swaps(window, joints),
    ]
    left = {cause: _misfits(dynamics, motion_of(undone)) for cause, undone in changes}
    cause, after = min(left.items(), key=lambda pair: pair[1] @ pair[1])
    # A new tool may leave the wrist's misfit as it is.
    is_mended = (before > _LARGE_MISFIT) & (after < _SHARE_LEFT * before)
    # A fault may also fit better in another joint's column, and then that joint no longer does.
    is_spoiled = (before < _SHARE_LEFT * after) & (after > _LARGE_MISFIT)
    explains = is_mended.any() and not is_spoiled.any() and after @ after < _SQUARES_LEFT * (before @ before)
    return f"{cause}. {_CURE}" if explains else None


def _misfits(dynamics: Dynamics, motion: Motion) -> FloatArray:
    """Each effort's residual while its joint moves, once a payload and more friction are allowed for."""
    if not len(motion):
        return np.array([np.inf])
    prediction, moving = dynamics.predict(motion), motion.is_moving[dynamics.design.joints]
    friction = prediction.friction * moving
    left = (prediction.residual - prediction.payload * prediction.shared[..., 0]) * moving
    # Wear raises friction, and warmth takes little of it away.
    left -= (np.vecdot(left, friction) / (np.vecdot(friction, friction) + 1e-12)).clip(-0.2)[:, None] * friction
    return np.sqrt((left**2).sum(-1) / moving.sum(-1).clip(1))


def _other_units(dynamics: Dynamics, motion: Motion) -> Iterator[Change]:
    """A change from current to torque has another factor at each joint. No fault scales all joints at once."""
    prediction, design, window = dynamics.predict(motion), dynamics.design, motion.stretch
    # The controller's forecast changes its unit with the effort, and so is no yardstick.
    forecast = np.zeros(prediction.effort.shape)
    for channel, source in design.expected.items():
        row = design.channels.index(channel)
        weight = dynamics.weights[row, design.columns("expected")]
        forecast[row] = weight * motion.frames([source])[0].mean(-1) / design.scale[row]
    expected = prediction.effort - prediction.residual - forecast
    factors = 1 + np.vecdot(prediction.residual, expected) / (np.vecdot(expected, expected) + 1e-12)
    for signal in dict.fromkeys(map(signal_of, design.channels)):
        rows = [row for row, channel in enumerate(design.channels) if signal_of(channel) == signal]
        own = factors[[row for row in rows if np.mean(expected[row] ** 2) > _LEAST_EFFORT**2]]
        if len(own) > 1 and (own.min() > _OTHER_UNIT or 0 < own.min() <= own.max() < 1 / _OTHER_UNIT):
            values = window.values.copy()
            for row in rows:
                # Its set-point and its error change their unit with it.
                values[[name.startswith(design.channels[row]) for name in window.channels]] /= (
                    factors[row] if factors[row] in own else np.median(own)
                )
            size = f"{own.min():.2g} to {own.max():.2g}"
            yield (
                f"every joint's {signal} is {size} times what is expected, so its unit has changed",
                replace(window, values=values),
            )


def _other_signs(window: Stretch, joints: Sequence[str]) -> Iterator[Change]:
    for own in [*([joint] for joint in joints), joints]:
        for word, is_kind in _KINDS.items():
            if rows := _rows(window, own, is_kind):
                values = window.values.copy()
                values[rows] *= -1
                yield f"the sign of the {word} of {', '.join(own)} has changed", replace(window, values=values)


def _swaps(window: Stretch, joints: Sequence[str]) -> Iterator[Change]:
    for one, other in combinations(joints, 2):
        for word, is_kind in _KINDS.items():
            names = [signal_of(window.channels[row]) for row in _rows(window, [one], is_kind)]
            pairs = [(f"{one}.{name}", f"{other}.{name}") for name in names if f"{other}.{name}" in window.channels]
            if pairs:
                order = dict(pairs) | {second: first for first, second in pairs}
                values = window.values[[window.channels.index(order.get(name, name)) for name in window.channels]]
                yield f"the {word} of {one} and {other} are swapped", replace(window, values=values)


def _is_effort(channel: str) -> bool:
    return is_effort(channel.removesuffix("_setpoint"))


_KINDS: dict[str, Callable[[str], bool]] = {
    "effort columns": _is_effort,
    "angle and speed columns": is_motion,
    "columns": lambda channel: _is_effort(channel) or is_motion(channel),
}


def _rows(window: Stretch, joints: Sequence[str], is_kind: Callable[[str], bool]) -> list[int]:
    return [row for row, channel in enumerate(window.channels) if joint_of(channel) in joints and is_kind(channel)]
