"""Weighing the experts by how they did on held-out groups, and adding up what they say."""

from collections.abc import Mapping

import numpy as np

from jointdx.arrays import FloatArray
from jointdx.methods.auto.experts import FAMILIAR, JOINT_EXPERTS

# Where a robot repeats a cycle, that view has the most to go on.
_PRIOR = {"cycle": 3.0}
# Keeps a few lucky groups from giving one expert all the weight.
_ERROR_FLOOR = 0.2
_ERROR_POWER = 4
_SHARPNESS = 4.5
# In log-odds. A combination that training never saw needs clear evidence on each of its joints.
_EXTRA_LABEL_COST = 3.0


def expert_weights(errors: Mapping[str, float]) -> dict[str, float]:
    """From each expert's share of wrong held-out windows. Equal errors, as without any windows, leave the prior.

    The familiar expert stands apart. It is silent on unfamiliar conditions, so holding those out can't show its worth.
    """
    merits = {
        expert: _PRIOR.get(expert, 1) / (error + _ERROR_FLOOR) ** _ERROR_POWER
        for expert, error in errors.items()
        if expert != FAMILIAR
    }
    weights = {expert: merit / sum(merits.values()) for expert, merit in merits.items()}
    return weights | ({FAMILIAR: 1.0} if FAMILIAR in errors else {})


def blend(scores: Mapping[str, FloatArray], weights: Mapping[str, float], *, labels: int) -> FloatArray:
    """Log-probabilities up to a shift: (windows, labels and extra labels).

    Only the experts on joints can tell whether an extra label fits better than the best of the trained ones.
    """
    known = _SHARPNESS * np.sum([weight * scores[expert][:, :labels] for expert, weight in weights.items()], axis=0)
    on_joints = [expert for expert in JOINT_EXPERTS if expert in weights]
    if not on_joints:
        return known
    by_joint = _SHARPNESS * np.average([scores[e] for e in on_joints], weights=[weights[e] for e in on_joints], axis=0)
    gains = by_joint[:, labels:] - by_joint[:, :labels].max(1, keepdims=True)
    return np.concatenate([known, known.max(1, keepdims=True) + gains - _EXTRA_LABEL_COST], axis=1)
