"""Why a joint's distance is high, and which conditions are new, in words and numbers that an engineer can check."""

import math
from collections.abc import Mapping

import numpy as np

from jointdx.arrays import FloatArray
from jointdx.diagnosis import Evidence, Spectrum
from jointdx.model.health.expectation import deviations, line_ratio
from jointdx.model.health.gauge import DEGREES_C_PER_UNIT
from jointdx.model.health.health import Health
from jointdx.model.health.views import SIZES, View

_SHOWN = 3
_MOST_OF_THE_POWER = 0.7
_HEALTHY_SPREADS = 3
_DB = 20 / math.log(10)
_UNITS = {"floor": "Hz", "band": "Hz", "envelope": "Hz", "order": "order", "line": "order", "place": "s"}
_SUBJECTS = {
    "level": "The mean of {channel}",
    "spread": "The spread of {channel}",
    "offset": "The offset of {channel}",
    "error": "The size of {channel}",
    "lag": "The commanded travel over the travel of {channel}",
    "friction": "The friction in {channel}",
    "balance": "The balance of {channel} and {source}",
    "place": "{channel} from {low} to {high} s of the cycle",
    "floor": "The steady level of {channel} at {low} to {high} Hz",
    "band": "{channel} at {low} to {high} Hz",
    "envelope": "The envelope of {channel} at {low} to {high} Hz",
    "order": "{channel} at orders {low} to {high}",
    "line": "{channel} at the harmonics of the {source} in orders {low} to {high}",
}
_IN_CHANNEL_UNITS = {"level", "friction", "place"}
_SPECTRA = ("order", "band", "floor")


def joint_evidence(
    health: Health, joint: str, changes: FloatArray, spreads: FloatArray
) -> tuple[list[Evidence], Spectrum | None]:
    """The views that add most to the distance, each by its farthest indicator, and a spectrum for the first."""
    layout = health.gauge.layouts[joint]
    sizes = np.abs(deviations(changes, spreads, layout))
    found: list[tuple[int, Evidence]] = []
    raised = np.where(changes > _HEALTHY_SPREADS * spreads, changes, 0)
    ranked = np.argsort(-health.joints[joint].ruler.view_scores(sizes, layout), kind="stable").tolist()
    for number in dict.fromkeys(_likeliest_source(health, joint, number, raised) for number in ranked):
        column = int(layout.starts[number] + (band := int(sizes[layout.columns(number)].argmax())))
        if len(found) < _SHOWN and abs(changes[column]) > _HEALTHY_SPREADS * spreads[column]:
            found.append(
                (number, _evidence(health, joint, layout.views[number], band, changes[column], spreads[column]))
            )
    if not found:
        return [], None
    first = layout.views[found[0][0]]
    kinds = [first.kind] * (first.kind in (*_SPECTRA, "envelope")) + list(_SPECTRA)
    own = [
        (kinds.index(v.kind), n) for n, v in enumerate(layout.views) if v.channel == first.channel and v.kind in kinds
    ]
    return [item for _, item in found], _spectrum(health, joint, min(own)[1], changes, spreads) if own else None


def _likeliest_source(health: Health, joint: str, number: int, changes: FloatArray) -> int:
    """Parts share harmonics: a planet's seventh may be the sun's first. So a channel's lines speak through the part
    with the fewest harmonics that still holds most of the added power. Other views speak for themselves.
    """
    layout = health.gauge.layouts[joint]
    if layout.views[number].kind != "line":
        return number
    added = {}
    for other, view in enumerate(layout.views):
        if (view.kind, view.channel) == ("line", layout.views[number].channel):
            order, own = health.gauge.drives[joint].orders[str(view.source)], layout.columns(other)
            power = np.exp(2 * health.joints[joint].mean[own]) * np.diff(np.asarray(view.edges)) * order
            added[order, other] = float(power @ (line_ratio(changes[own]) ** 2 - 1))
    return max(key for key, power in added.items() if power >= _MOST_OF_THE_POWER * max(added.values()))[1]


def _evidence(health: Health, joint: str, view: View, band: int, change: float, spread: float) -> Evidence:
    low, high = (None, None) if view.edges is None else (_rounded(edge) for edge in view.edges[band : band + 2])
    source = view.source and (view.source.replace("_", " ") if view.kind == "line" else view.source)
    subject = _SUBJECTS[view.kind].format(
        channel=view.channel, source=source, low=f"{low or 0:g}", high=f"{high or 0:g}"
    )
    values = np.array([change, -_HEALTHY_SPREADS * spread, _HEALTHY_SPREADS * spread])
    if view.kind in SIZES:
        values = line_ratio(values) if view.kind == "line" else np.exp(values.clip(-50, 50))
        claim = "is {0:.3g} times what is expected (healthy: {1:.2g} to {2:.2g})"
    else:
        scale = health.gauge.scale[health.gauge.channels.index(view.channel)]
        values *= scale if view.kind in _IN_CHANNEL_UNITS else 1
        claim = "is off by {0:+.3g} (healthy: within {2:.2g})"
    value, healthy_low, healthy_high = map(_rounded, values)
    text = f"{subject} {claim.format(*values)}."
    unit = _UNITS.get(view.kind)
    source = view.source if view.kind == "line" else None
    return Evidence(joint, view.channel, view.kind, low, high, unit, source, value, healthy_low, healthy_high, text)


def _spectrum(health: Health, joint: str, number: int, changes: FloatArray, spreads: FloatArray) -> Spectrum:
    layout, drive = health.gauge.layouts[joint], health.gauge.drives.get(joint)
    view, columns = layout.views[number], layout.columns(number)
    marks = dict(drive.orders) if drive and view.kind == "order" else {}
    change_db, healthy_db = (
        np.round(_DB * part[columns], 2).tolist() for part in (changes, _HEALTHY_SPREADS * spreads)
    )
    edges = [_rounded(edge) for edge in np.asarray(view.edges)]
    return Spectrum(joint, view.channel, view.kind, _UNITS[view.kind], edges, change_db, healthy_db, marks)


def condition_sentences(health: Health, values: Mapping[str, FloatArray]) -> list[str]:
    """One for each kind of condition, at the joint where it lies farthest out.

    ``values`` has, by joint, each condition's mean while it was new, or NaN.
    """
    farthest: dict[str, tuple[float, str]] = {}
    for joint, own in values.items():
        conditions = health.joints[joint].conditions
        for number, ranges, value in zip(conditions.views, conditions.ranges, own.tolist(), strict=True):
            if not math.isnan(value):
                view, low, high = health.gauge.layouts[joint].conditions[number], ranges[0][0], ranges[-1][1]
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


def unwatched_sentence(joints: list[str]) -> str:
    return (
        f"The model has no current, torque, vibration or set-point of {', '.join(joints)}, so wear there may not show."
    )


def _rounded(value: float) -> float:
    return float(f"{value:.4g}")
