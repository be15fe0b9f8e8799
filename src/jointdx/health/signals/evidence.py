"""Why a joint's distance is high, and which conditions are new, in words and numbers that an engineer can check."""

import math
from collections.abc import Mapping

import numpy as np

from jointdx.arrays import FloatArray
from jointdx.diagnosis import Evidence, Spectrum
from jointdx.health.findings import rounded
from jointdx.health.signals.expectation import deviations
from jointdx.health.signals.extractor import DEGREES_C_PER_UNIT
from jointdx.health.signals.model import SignalModel
from jointdx.health.signals.views import View

_SHOWN = 3
_HEALTHY_SPREADS = 3
_DB = 20 / math.log(10)


def joint_evidence(
    model: SignalModel, joint: str, changes: FloatArray, spreads: FloatArray
) -> tuple[list[Evidence], Spectrum | None]:
    """The views that add most to the distance, each by its farthest indicator, and a spectrum for the first."""
    layout = model.extractor.layouts[joint]
    sizes = np.abs(deviations(changes, spreads, layout))
    found: list[tuple[int, Evidence]] = []
    raised = np.where(changes > _HEALTHY_SPREADS * spreads, changes, 0)
    ranked = np.argsort(-model.joints[joint].scaler.view_scores(sizes, layout), kind="stable").tolist()
    for number in dict.fromkeys(layout.speaker(number, raised, model.joints[joint].mean) for number in ranked):
        column = int(layout.starts[number] + (band := int(sizes[layout.columns(number)].argmax())))
        if len(found) < _SHOWN and abs(changes[column]) > _HEALTHY_SPREADS * spreads[column]:
            found.append(
                (number, _evidence(model, joint, layout.views[number], band, changes[column], spreads[column]))
            )
    if not found:
        return [], None
    first = layout.views[found[0][0]]
    kinds = [first.kind] * (first.kind in (*layout.SPECTRA, "envelope")) + list(layout.SPECTRA)
    own = [
        (kinds.index(v.kind), n) for n, v in enumerate(layout.views) if v.channel == first.channel and v.kind in kinds
    ]
    return [item for _, item in found], _spectrum(model, joint, min(own)[1], changes, spreads) if own else None


def _evidence(model: SignalModel, joint: str, view: View, band: int, change: float, spread: float) -> Evidence:
    layout = model.extractor.layouts[joint]
    measure = layout.MEASURES[view.kind]
    low, high = (None, None) if view.edges is None else (rounded(edge) for edge in view.edges[band : band + 2])
    part = view.source if measure.unit else None
    subject = measure.subject.format(
        channel=view.channel,
        source=part.replace("_", " ") if part else view.source,
        low=f"{low or 0:g}",
        high=f"{high or 0:g}",
    )
    values = np.array([change, -_HEALTHY_SPREADS * spread, _HEALTHY_SPREADS * spread])
    if measure.is_size:
        values = layout.ratio(view, values)
        claim = "is {0:.3g} times what is expected (healthy: {1:.2g} to {2:.2g})"
    else:
        scale = model.extractor.scale[model.extractor.channels.index(view.channel)]
        values *= scale if view.kind in (*layout.PROPORTIONAL, "place") else 1
        claim = "is off by {0:+.3g} (healthy: within {2:.2g})"
    value, healthy_low, healthy_high = map(rounded, values)
    text = f"{subject} {claim.format(*values)}."
    return Evidence(
        joint, view.channel, view.kind, low, high, measure.unit, part, value, healthy_low, healthy_high, text
    )


def _spectrum(model: SignalModel, joint: str, number: int, changes: FloatArray, spreads: FloatArray) -> Spectrum:
    layout = model.extractor.layouts[joint]
    view, columns = layout.views[number], layout.columns(number)
    unit = str(layout.MEASURES[view.kind].unit)
    change_db, healthy_db = (
        np.round(_DB * part[columns], 2).tolist() for part in (changes, _HEALTHY_SPREADS * spreads)
    )
    edges = [rounded(edge) for edge in np.asarray(view.edges)]
    return Spectrum(joint, view.channel, view.kind, unit, edges, change_db, healthy_db, layout.marks(view))


def condition_sentences(model: SignalModel, values: Mapping[str, FloatArray]) -> list[str]:
    """One for each kind of condition, at the joint where it lies farthest out.

    ``values`` has, by joint, each condition's mean while it was new, or NaN.
    """
    farthest: dict[str, tuple[float, str]] = {}
    for joint, own in values.items():
        conditions = model.joints[joint].conditions
        for number, ranges, value in zip(conditions.views, conditions.ranges, own.tolist(), strict=True):
            if not math.isnan(value):
                view, low, high = model.extractor.layouts[joint].conditions[number], ranges[0][0], ranges[-1][1]
                found = max(low - value, value - high), _condition_sentence(joint, view, value, low, high)
                farthest[view.kind] = max(found, farthest.get(view.kind, found))
    return [sentence for _, sentence in farthest.values()]


def _condition_sentence(joint: str, view: View, value: float, low: float, high: float) -> str:
    name = f"The load in {view.channel}" if view.kind in ("load", "profile") else f"The {view.kind} of {joint}"
    if view.kind == "profile":
        return f"{name}, judged by its shape along the cycle, is unlike any in training."
    if low < value < high:
        return f"{name} lies between those of training, and near none of them."
    if view.kind == "temperature":
        now, least, most = (DEGREES_C_PER_UNIT * part for part in (value, low, high))
        return f"{name} is {now:.0f}, and training saw {least:.0f} to {most:.0f}."
    nearest, word = (high, "highest") if value > high else (low, "lowest")
    return f"{name} is {math.exp(value - nearest):.2f} times the {word} in training."
