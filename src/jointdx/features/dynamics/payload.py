"""A first look at a window's load, joint by joint, and what the joints say together of its payload.

A payload's mass loads the arm's long links. The wrist feels its centre of mass, which every tool has elsewhere. A weak
motor changes one joint alone, so whatever widens the model of the long links must show in two joints.
"""

from typing import NamedTuple

import numpy as np

from jointdx.arrays import BoolArray, FloatArray, IntArray

# The first look allows for payloads far outside training, for any tool on the arm and on the wrist, and any friction.
_WIDE_PAYLOAD, _WIDE_TOOL, _WIDE_FRICTION = 3.0, (0.1, 0.7), 0.3
# However clearly a joint of the arm, or of the wrist, shows the payload, it is not taken to know it better than this.
_LEAST_ERROR = 0.15, 2.0


class Payload(NamedTuple):
    amount: float
    """In the model's own units, of which one adds some 10 to 40% to the shoulder's and the elbow's loads."""
    own_amount: FloatArray | float
    """For each effort, by how much its own may differ from that."""
    novelty: FloatArray | float
    """For each effort, the size of the change of load that has another shape than training's payloads had."""


USUAL_PAYLOAD = Payload(0.0, 0.0, 0.0)


def added_load(
    residual: FloatArray,
    covariance: FloatArray,
    joints: IntArray,
    is_wrist: BoolArray,
    moves: BoolArray,
    *,
    payload: FloatArray,
    tool: FloatArray,
    frictions: FloatArray,
) -> tuple[FloatArray, Payload]:
    """The change of load that each effort shows by itself, (efforts, frames), and what they say together.

    ``payload`` is what a unit of it adds. ``tool`` and ``frictions`` are the other shapes that the residual may hold,
    (efforts, frames, shapes).
    """
    wide = np.take(_WIDE_TOOL, is_wrist)
    loads = np.concatenate([_WIDE_PAYLOAD * payload[..., None], wide[:, None, None] * tool], axis=-1)
    shapes = np.concatenate([loads, _WIDE_FRICTION * frictions], axis=-1)
    whitened = np.linalg.solve(covariance + shapes @ shapes.swapaxes(-1, -2), loads)
    sizes, known = (residual[:, None] @ whitened)[:, 0], (loads * whitened).sum(1)
    added = np.vecdot(loads, sizes[:, None])

    # The size of the tool's part, by the method of moments: what noise alone would give is taken off.
    resolved = ((loads[..., 1:].swapaxes(-1, -2) @ whitened[..., 1:]) ** 2).sum((1, 2))
    novelty = np.sqrt(((sizes[:, 1:] ** 2 - known[:, 1:]).sum(-1) + resolved).clip(0) / (resolved + 1))
    first = np.unique(joints, return_index=True)[1]
    shared = np.sort(np.r_[0, 0, (novelty * moves)[first]])[-2]
    # A tool's shapes can stand in for the payload's, so the amount is read from all that was added.
    amounts = np.vecdot(added, payload) / ((payload**2).sum(-1) + 1e-12)
    share = known[:, 0].clip(1e-6, 1)
    trust = 1 / (_WIDE_PAYLOAD**2 * (1 - share) / share + np.take(_LEAST_ERROR, is_wrist) ** 2)
    amount = trust[first] @ amounts[first] / (trust[first].sum() + _WIDE_PAYLOAD**-2)
    own = is_wrist * np.hypot(amount, share * (amounts - amount))
    return added, Payload(float(amount), own, wide * np.where(is_wrist, np.maximum(novelty, shared), shared))
