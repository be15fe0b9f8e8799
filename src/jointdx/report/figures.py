"""General figures: matrices, curves and clouds of points."""

from collections.abc import Mapping, Sequence

import numpy as np

from jointdx.arrays import FloatArray, IntArray
from jointdx.report.canvas import BLUE, ORANGE, drawing, new_axes, picture
from jointdx.report.page import Picture


@drawing()
def heat_map(
    percent: FloatArray, *, title: str, rows: Sequence[str], columns: Sequence[str], axes_names: tuple[str, str]
) -> Picture:
    axes = new_axes(title, *axes_names, size=(max(3.6, 0.35 * len(columns)), max(3.2, 0.3 * len(rows))))
    axes.imshow(percent, cmap="Blues", vmin=0, vmax=100, aspect="auto")
    axes.set_xticks(range(len(columns)), columns)
    axes.set_yticks(range(len(rows)), rows)
    for (row, column), value in np.ndenumerate(percent):
        if value >= 0.5:
            axes.text(column, row, f"{value:.0f}", ha="center", va="center", color="white" if value > 55 else "black")
    return picture(axes)


def confusion_figure(counts: IntArray, *, title: str) -> Picture:
    """In percent of each true label. Labels go by their number, from 1."""
    numbers = [str(n + 1) for n in range(len(counts))]
    percent = 100 * counts / np.maximum(counts.sum(1, keepdims=True), 1)
    return heat_map(percent, title=title, rows=numbers, columns=numbers, axes_names=("diagnosis", "truth"))


@drawing()
def violins(ours: Mapping[str, Sequence[float]], published: Mapping[str, float], *, title: str) -> Picture:
    axes = new_axes(title, "", "accuracy, %", size=(10, 4))
    for place, (name, values) in enumerate(ours.items()):
        if len(set(values)) > 1:
            for body in axes.violinplot([list(values)], [place], showextrema=False)["bodies"]:  # type: ignore[attr-defined]
                body.set_facecolor(BLUE)
        axes.plot([place] * len(values), values, ".", color=BLUE, label=None if place else "ours")
        axes.plot(place, published.get(name, np.nan), "x", color=ORANGE, label=None if place else "published")
    axes.set_xticks(range(len(ours)), list(ours), rotation=30, ha="right")
    axes.legend()
    return picture(axes)


@drawing()
def lines(
    x: Sequence[float],
    series: Mapping[str, Sequence[float]],
    *,
    title: str,
    axes_names: tuple[str, str],
    logarithmic: bool = False,
) -> Picture:
    axes = new_axes(title, *axes_names, size=(5.4, 3.6))
    for name, values in series.items():
        axes.plot(x, values, marker="o" if len(x) < 20 else None, label=name)
    if logarithmic:
        axes.set_xscale("log")
        axes.set_xticks(x, [f"{value:g}" for value in x])
        axes.minorticks_off()
    axes.legend()
    return picture(axes)


@drawing()
def clusters(points: FloatArray, labels: IntArray, *, title: str) -> Picture:
    axes = new_axes(title, "", "", size=(5.4, 4))
    for label in np.unique(labels):
        axes.plot(*points[labels == label].T, ".", markersize=4, label=str(label + 1))
    axes.set(xticks=[], yticks=[])
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), markerscale=3, title="label")
    return picture(axes)
