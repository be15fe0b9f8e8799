"""What every figure shares: its settings, its axes and its way into a page."""

import base64
import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from jointdx.report.page import Picture

BLUE, ORANGE = "#2563a8", "#d9731a"
_PX_PER_INCH = 96
_LONGEST_NAME = 48
_one_at_a_time = threading.RLock()


@contextmanager
def drawing() -> Iterator[None]:
    """Decorates a figure's function. Matplotlib's settings and fonts are global, so threads take turns."""
    # A label with two dollar signs stays text.
    with _one_at_a_time, matplotlib.rc_context({"text.parse_math": False, "text.usetex": False, "font.size": 9}):
        yield


def new_axes(title: str, x_name: str, y_name: str, *, size: tuple[float, float]) -> Axes:
    axes = Figure(figsize=size, layout="constrained").add_subplot()
    axes.set(title=title, xlabel=x_name, ylabel=y_name)
    return axes


def short(name: str, longest: int = _LONGEST_NAME) -> str:
    """A long name would squeeze the axes to nothing."""
    name = "".join(letter if letter.isprintable() else " " for letter in name)
    return name if len(name) <= longest else f"{name[: longest - 1]}…"


def picture(axes: Axes, description: str | None = None) -> Picture:
    figure, png = axes.get_figure(root=True), io.BytesIO()
    assert figure is not None
    with warnings.catch_warnings():
        # A name in another script shows as boxes here, and whole in the page's text.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(png, format="png", dpi=1.5 * _PX_PER_INCH)
    width_px = int(figure.get_figwidth() * _PX_PER_INCH)
    return Picture(description or axes.get_title(), base64.b64encode(png.getvalue()).decode(), width_px)
