"""A robot's trend, and the spectrum behind an abnormal joint. Both may be drawn from any thread."""

from collections.abc import Mapping, Sequence
from datetime import UTC
from itertools import cycle
from typing import Literal, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import FuncFormatter, SymmetricalLogLocator

from jointdx.arrays import FloatArray
from jointdx.diagnosis import Evidence, Spectrum
from jointdx.health.alarms import DAY_S
from jointdx.report.canvas import BLUE, ORANGE, drawing, new_axes, picture, short
from jointdx.report.page import Picture

_SIZE, _SPECTRUM_SIZE = (5.2, 3.2), (5.4, 3.8)
_INK, _RED, _HEALTHY, _HIGHLIGHT = "#1c2430", "#b3261e", "#dcefe0", "#ffd98a"
_JOINT_COLOURS = (BLUE, ORANGE, "#7b4fb0", "#00918a", "#c2458f", "#8a6d1f", "#5f6b7a")
_PART_STYLES = (("#b3261e", "v"), ("#7b4fb0", "D"), ("#00756f", "s"), ("#8a6d1f", "o"), ("#c2458f", "P"))
_MARK_STYLES = {"onset": (_INK, ":"), "alarm": (_RED, "--"), "failure": (_RED, "-"), "repair": ("#1e7a3c", "-.")}
_MEASURES = {"order": "order spectrum", "band": "spectrum", "floor": "steady spectrum", "envelope": "envelope spectrum"}
_MOST_POINTS, _MOST_MARKS, _MOST_JOINTS_NAMED, _MOST_HARMONICS = 600, 60, 12, 32
_LINEAR_UP_TO = 6


class Mark(NamedTuple):
    kind: Literal["onset", "alarm", "failure", "repair"]
    at_s: float
    """In seconds since 1970."""


@drawing()
def trend_figure(
    times_s: Sequence[float], distances: Mapping[str, Sequence[float]], marks: Sequence[Mark] = (), *, title: str
) -> Picture:
    """Each joint's distance at rising ``times_s``, in seconds since 1970. NaN leaves a gap."""
    axes = new_axes(short(title), "", "distance from healthy", size=_SIZE)
    times, legend, top = np.asarray(times_s, float), [], 1.0
    for (joint, own), colour in zip(distances.items(), cycle(_JOINT_COLOURS)):
        values = np.asarray(own, float)
        kept, peak = _peaks(values), float(values[np.isfinite(values)].max(initial=0))
        abnormal = values > 1
        # Bold where it stayed abnormal, or is now. One odd recording doesn't earn that.
        weight = 1.6 if abnormal[-1:].any() or (abnormal[2:] & abnormal[1:-1] & abnormal[:-2]).any() else 0.6
        [line] = axes.plot(
            _dates(times[kept]), values[kept], ".-", c=colour, lw=weight, ms=1.5 * weight, zorder=2 + weight
        )
        legend.append((line, joint))
        top = max(top, peak)
    del legend[_MOST_JOINTS_NAMED:]
    axes.axhspan(0, 1, color=_HEALTHY, lw=0, zorder=0)
    legend.append((axes.axhline(1, color=_INK, lw=0.8), "limit"))
    for kind, (colour, style) in _MARK_STYLES.items():
        latest = sorted(mark.at_s for mark in marks if mark.kind == kind)[-_MOST_MARKS:]
        lines = [axes.axvline(date, c=colour, ls=style, lw=1.1) for date in _dates(np.array(latest))]
        legend += [(line, kind) for line in lines[:1]]
    if top > _LINEAR_UP_TO:
        # Linear up to the limit and logarithmic above, so that a failing joint doesn't flatten the others.
        axes.set_yscale("symlog", linthresh=1, linscale=0.6)
        axes.yaxis.set_major_locator(SymmetricalLogLocator(linthresh=1, base=10, subs=(1, 3) if top < 300 else (1,)))
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}" if value >= 1 or not value else ""))
    axes.set_ylim(0, max(1.2 * top, 1.5))
    _date_axis(axes, [*times_s[:1], *times_s[-1:], *(mark.at_s for mark in marks)])
    _finish(axes, legend, columns=7 if len(legend) <= 7 else 6)
    return picture(axes, f"{title}: each joint's distance from healthy over time, against the limit of 1")


@drawing()
def spectrum_figure(spectrum: Spectrum, evidence: Sequence[Evidence] = ()) -> Picture:
    """The first of the ``evidence`` that has a band on this spectrum's axis is highlighted."""
    title = f"{spectrum.channel}: {_MEASURES.get(spectrum.measure, spectrum.measure)}"
    x_name = "order (per turn of the joint)" if spectrum.unit == "order" else "frequency, Hz"
    axes = new_axes(short(title), x_name, "change from expected, dB", size=_SPECTRUM_SIZE)
    edges, healthy = spectrum.edges, np.array(spectrum.healthy_db)
    legend: list[tuple[Artist, str]] = [
        (axes.stairs(spectrum.change_db, edges, baseline=None, color=BLUE, lw=1.3, zorder=3), "measured"),
        (axes.stairs(healthy, edges, baseline=-healthy, fill=True, color="#b9dfc2", zorder=2), "healthy range"),
    ]
    shown = [*spectrum.change_db, -healthy.max(), healthy.max(), -0.1, 0.1]
    if item := next((item for item in evidence if _lies_on(spectrum, item)), None):
        band = item.low or 0, item.high or 0
        legend.append((axes.axvspan(*band, color=_HIGHLIGHT, alpha=0.7, zorder=0), "the evidence"))
        if item.measure == "line" and item.value > 0:
            # A band is far wider than a harmonic, and may hide its rise.
            shown.append(20 * np.log10(item.value))
            [level] = axes.plot(np.mean(band), shown[-1], "*", c=_INK, ms=8, zorder=4)
            legend.append((level, "its harmonics alone"))
    for row, ((part, order), (colour, marker)) in enumerate(zip(spectrum.marks.items(), cycle(_PART_STYLES))):
        harmonics = order * np.arange(1, _MOST_HARMONICS + 1)
        places = harmonics[harmonics <= edges[-1]]
        heights = np.full(len(places), 0.96 - 0.055 * row)
        style = {"color": colour, "marker": marker, "ls": "", "transform": axes.get_xaxis_transform()}
        axes.plot(places[1:], heights[1:], ms=3, mfc="white", mew=0.7, **style)  # type: ignore[arg-type]
        [first] = axes.plot(places[:1], heights[:1], ms=5, **style)  # type: ignore[arg-type]
        legend.append((first, f"{short(part.replace('_', ' '), 38)}: {order:.4g} × n"))
    low, high = min(shown), max(shown)
    # Room above the curve for the rows of marks.
    headroom = 1 / max(0.92 - 0.06 * len(spectrum.marks), 0.4)
    axes.set(xlim=(0, edges[-1]), ylim=(low - 0.05 * (high - low), low + headroom * (high - low)))
    _finish(axes, legend, columns=2 if spectrum.marks else 3)
    return picture(axes, f"{title}, against its healthy range")


def _lies_on(spectrum: Spectrum, item: Evidence) -> bool:
    same_kind = (item.measure == "envelope") == (spectrum.measure == "envelope")
    return same_kind and (item.channel, item.unit) == (spectrum.channel, spectrum.unit)


def _peaks(values: FloatArray) -> list[int]:
    """The indices to draw. Of a long history, the highest of each few and the last, so that no excursion is lost."""
    if len(values) <= _MOST_POINTS:
        return list(range(len(values)))
    ranks = np.nan_to_num(values, nan=-1)
    parts = np.array_split(np.arange(len(values) - 1), _MOST_POINTS)
    return [*(int(part[ranks[part].argmax()]) for part in parts), len(values) - 1]


def _dates(times_s: FloatArray) -> FloatArray:
    """Matplotlib counts days since 1970."""
    return times_s / DAY_S


def _date_axis(axes: Axes, times_s: Sequence[float]) -> None:
    first, last = min(times_s, default=0), max(times_s, default=0)
    margin_s = max(0.02 * (last - first), 5)
    axes.set_xlim(*_dates(np.array([first - margin_s, last + margin_s])))
    locator = AutoDateLocator(tz=UTC, minticks=3, maxticks=8)  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator, tz=UTC))  # type: ignore[no-untyped-call]
    axes.set_xlabel("time, UTC")


def _finish(axes: Axes, legend: Sequence[tuple[Artist, str]], *, columns: int) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.figure.legend(
        [artist for artist, _ in legend],
        [short(name, 104 // columns) for _, name in legend],
        loc="outside lower center",
        ncols=columns,
        frameon=False,
        columnspacing=1.2,
        handlelength=1.6,
        handletextpad=0.5,
    )
