"""Why a joint of a moving arm stands out, in percent and in its channels' units."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from jointdx.arrays import FloatArray
from jointdx.channels import joint_of
from jointdx.diagnosis import Evidence, Spectrum
from jointdx.features.dynamics.residual import SHAPES, spot_bins
from jointdx.health.arm.efforts import GAIN, ONE_WINDOW, Pooled
from jointdx.health.arm.ripple import SEARCHES
from jointdx.health.arm.scores import WindowScores
from jointdx.health.findings import rounded
from jointdx.health.limits import FALL_WEIGHT

_SHOWN = 3
_WORTH_SHOWING = 0.8
# A part is named if its harmonics score nearly as high as the best of all combs.
_PART_FITS, _FITS_AS_WELL = 0.7, 0.8
_FRICTIONS = {
    "friction": "friction",
    "dry": "dry friction",
    "viscous": "friction at speed",
    "forward": "friction in the positive direction",
    "backward": "friction in the negative direction",
}
_LEVELS = {
    "floor": "The steady level of {channel} at {low:.0f} to {high:.0f} Hz",
    "error": "The size of {channel}",
    "offset": "The offset of {channel}",
    "balance": "The balance of {channel} and {other}",
}

Ranked = tuple[float, Evidence]


def joint_evidence(window: WindowScores, joint: str, pooled: Pooled) -> tuple[list[Evidence], Spectrum | None]:
    """From the window in which the joint was at its worst, and what the whole recording shows of its efforts."""
    found = [*_efforts(window, joint, pooled), *_ripple(window, joint), *_levels(window, joint)]
    found.sort(key=lambda pair: -pair[0])
    shown = [item for n, (distance, item) in enumerate(found[:_SHOWN]) if distance > _WORTH_SHOWING or not n]
    lines = [item for item in shown if item.unit == "order"]
    return shown, _spectrum(window, joint, lines[0].channel) if lines else None


def _efforts(window: WindowScores, joint: str, pooled: Pooled) -> Iterator[Ranked]:
    """For each effort, the shape that explains it best among those that stand out, and what no shape explains."""
    model, scores, projection = window.model, window.efforts, window.reading.projection
    if not (scores and projection):
        return
    for row in (row for row in model.efforts_of(joint) if scores.is_judged[row]):
        channel, overall, here = model.efforts[row], pooled.distances[row], scores.distances[row]
        distances = np.r_[np.maximum(overall, here[: len(SHAPES)]), here[len(SHAPES) :]]
        shape = scores.cause(row, among=distances >= min(1, distances.max()))
        if shape >= len(SHAPES):
            limit, edges = window.limits.spot, projection.bin_edges_rad[row, spot_bins()[shape - len(SHAPES)]]
            size, healthy = scores.estimates.sizes[row, shape], limit * scores.errors[row, shape]
            item = _tight_spot(
                channel,
                *model.sensors.axes[model.sensors.joints[joint]].shown(edges),
                size,
                healthy,
                projection.friction[row],
            )
        elif overall[shape] >= min(here[shape], 1):
            healthy = pooled.errors[row, shape] * window.limits.shapes[shape]
            item = _whole_effort(channel, shape, pooled.sizes[row, shape], healthy, pooled.friction[row])
        else:
            size = scores.estimates.sizes[row, shape]
            healthy = scores.errors[row, shape] * window.limits.shapes[shape] * ONE_WINDOW
            item = _whole_effort(channel, shape, size, healthy, projection.friction[row])
            item = replace(
                item, text=f"From {window.reading.start_s:.0f} to {window.reading.stop_s:.0f} s, {item.text}"
            )
        yield float(distances.max()), item

        size, limit = float(scores.roughness[row]), window.limits.roughness
        text = (
            f"{channel} strays from the arm's dynamics {size:.3g} times as far as usual (healthy: up to {limit:.2g})."
        )
        yield size / limit, _item(channel, "roughness", (size, 0, limit), text)


def _whole_effort(channel: str, shape: int, size: float, healthy: float, friction: float) -> Evidence:
    """``size`` and ``healthy`` are shares of the healthy ``friction``, or for the gain, of the effort."""
    if shape == GAIN:
        strength = 1 / max(1 + size, 0.1)
        text = (
            f"{joint_of(channel)}'s torque per ampere is {abs(strength - 1):.0%} {'lower' if size > 0 else 'higher'} "
            f"than healthy: {channel} is {abs(size):.0%} {'higher' if size > 0 else 'lower'} for the same work "
            f"(healthy: within {healthy if size > 0 else healthy / FALL_WEIGHT:.0%})."
        )
        return _item(channel, "torque_per_ampere", (strength, 1 / (1 + healthy), 1 + healthy / FALL_WEIGHT), text)
    text = f"{joint_of(channel)}'s {_FRICTIONS[SHAPES[shape]]} is {_off_by(channel, size, healthy, friction)}."
    return _item(channel, "friction", (size * friction, -healthy * friction / FALL_WEIGHT, healthy * friction), text)


def _tight_spot(channel: str, edges: FloatArray, unit: str, size: float, healthy: float, friction: float) -> Evidence:
    text = (
        f"{joint_of(channel)} has a tight spot from {edges[0]:.0f} to {edges[1]:.0f} {unit}, where its friction is "
        f"{_off_by(channel, size, healthy, friction)}."
    )
    values = size * friction, -healthy * friction, healthy * friction
    return _item(channel, "tight_spot", values, text, band=edges.tolist(), unit=unit)


def _off_by(channel: str, size: float, healthy: float, friction: float) -> str:
    side, amount, allowed = ("above", "more", healthy) if size > 0 else ("below", "less", healthy / FALL_WEIGHT)
    return (
        f"{abs(size):.0%} {side} its healthy level ({abs(size) * friction:.3g} {amount} in {channel}; "
        f"healthy: within {allowed:.0%})"
    )


def _item(
    channel: str,
    measure: str,
    values: Iterable[float],
    text: str,
    *,
    band: Sequence[float] | None = None,
    unit: str | None = None,
    source: str | None = None,
) -> Evidence:
    """``values`` are the one found, and the ends of its healthy range."""
    (low, high), (value, least, most) = map(rounded, band) if band else (None, None), map(rounded, values)
    return Evidence(joint_of(channel), channel, measure, low, high, unit, source, value, least, most, text)


def _ripple(window: WindowScores, joint: str) -> Iterator[Ranked]:
    if joint not in window.reading.ripple:
        return
    healthy, ripple = window.model.spectra[joint], window.reading.ripple[joint]
    by_channel = healthy.channels, window.ripple_distances(joint), ripple.fits, ripple.peaks
    for channel, distances, fits, peaks in zip(*by_channel, strict=True):
        best, source = int(distances.argmax()), None
        if healthy.parts and (best >= SEARCHES or fits[SEARCHES:].max() >= _PART_FITS * fits.max()):
            # Of parts that share a line, the one with the fewest harmonics says most.
            fitting = np.flatnonzero(fits[SEARCHES:] >= _FITS_AS_WELL * fits[SEARCHES:].max())
            best = SEARCHES + int(max(fitting, key=list(healthy.parts.values()).__getitem__, default=0))
            source = list(healthy.parts)[best - SEARCHES]
        order, size, expected, allowed = peaks[best].tolist()
        if not order:
            continue
        where = f"at the harmonics of the {source.replace('_', ' ')}, most at order" if source else "at order"
        text = (
            f"{channel} has a ripple {where} {order:.0f}, where it is {size:.3g}: "
            f"{size / expected:.3g} times what is expected at this speed and load."
        )
        band, values = (order - ripple.width / 2, order + ripple.width / 2), (size / expected, 0, allowed / expected)
        item = _item(channel, "line" if source else "order", values, text, band=band, unit="order", source=source)
        yield window.spill[joint] * float(distances.max()), item


def _levels(window: WindowScores, joint: str) -> Iterator[Ranked]:
    """The farthest of each channel."""
    if joint not in window.reading.levels:
        return
    levels, distances = window.model.levels[joint].levels, window.level_distances(joint)
    changes, errors = window.level_changes(joint)
    for row in {levels[row].channel: row for row in np.argsort(distances).tolist()}.values():
        level, healthy = levels[row], float(errors[row]) * window.limits.level
        low, high = level.band_hz or (None, None)
        subject = _LEVELS[level.measure].format(channel=level.channel, other=level.other, low=low, high=high)
        values = np.array([changes[row], -healthy / (FALL_WEIGHT if level.is_size else 1), healthy])
        if level.measure == "offset":
            values = np.sinh(values.clip(-50, 50)) * window.model.sensors.scales[level.channel]
            claim = f"is off by about {values[0]:+.3g} (healthy: within {values[2]:.2g})"
        else:
            values = np.exp(values.clip(-50, 50))
            claim = f"is {values[0]:.3g} times what is expected at this speed and load (healthy: up to {values[2]:.2g})"
        unit = "Hz" if level.band_hz else None
        item = _item(
            level.channel, level.measure, values.tolist(), f"{subject} {claim}.", band=level.band_hz, unit=unit
        )
        yield window.spill[joint] * float(distances[row]), item


def _spectrum(window: WindowScores, joint: str, channel: str) -> Spectrum:
    healthy, ripple = window.model.spectra[joint], window.reading.ripple[joint]
    row, edges = healthy.channels.index(channel), [rounded(edge) for edge in healthy.edges]
    change_db, healthy_db = (
        np.round(part[row].astype(float), 2).tolist() for part in (ripple.change_db, ripple.healthy_db)
    )
    marks = {part: order for part, order in healthy.parts.items() if order < edges[-1]}
    return Spectrum(joint, channel, "order", "order", edges, change_db, healthy_db, marks)
