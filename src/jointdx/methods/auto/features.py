"""From windows to one table of features: every view that applies, of every joint."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from jointdx.arrays import FloatArray, IntArray
from jointdx.channels import evidence_rows, joint_of, tracking_rows
from jointdx.methods.auto import views
from jointdx.methods.auto.framing import Framing
from jointdx.methods.auto.order_bands import angle_rows
from jointdx.recording import Stretch
from jointdx.signal.spectra import fast_size, power_spectrum

VIEWS = ("levels", "floor", "tones", "impacts", "orders", "cycle")

_BATCH_VALUES = 1 << 18
_IMPACTS_FROM_SAMPLES = 512
_ORDERS_FROM_SAMPLES = 256

Layout = dict[tuple[str, str], IntArray]
"""(view, joint) -> its columns in the table."""


@dataclass(frozen=True)
class Describer:
    channels: Sequence[str]
    sample_rate: float
    framing: Framing
    scale: FloatArray
    order_bands: Mapping[str, FloatArray]

    def features(self, windows: Sequence[FloatArray]) -> FloatArray:
        """(windows, features). Those of one length are described together, in batches that fit the cache."""
        by_length = defaultdict(list)
        for row, window in enumerate(windows):
            by_length[window.shape[-1]].append(row)
        order, parts = [], []
        for rows in by_length.values():
            size = max(1, _BATCH_VALUES // windows[rows[0]].size)
            for start in range(0, len(rows), size):
                batch = np.stack([windows[row] for row in rows[start : start + size]])
                blocks = [block.reshape(len(batch), -1) for _, _, block in self._blocks(batch)]
                parts.append(np.concatenate(blocks, axis=1, dtype=np.float32))
            order += rows
        return np.concatenate(parts)[np.argsort(order)]

    def layout(self, window: FloatArray) -> Layout:
        columns: dict[tuple[str, str], list[int]] = defaultdict(list)
        width = 0
        for view, joint, block in self._blocks(window[None]):
            columns[view, joint] += range(width, width + block.size)
            width += block.size
        return {key: np.array(numbers) for key, numbers in columns.items()}

    def _blocks(self, batch: FloatArray) -> Iterator[tuple[str, str, FloatArray]]:
        batch = (batch / self.scale[:, None]).clip(-1e7, 1e7)
        # Only the cycle's own view is aligned: the seam of a rotated window would smear a spectrum.
        cycles = self.framing.aligned(batch, self.sample_rate)
        size, angles = fast_size(self.framing.window), angle_rows(self.channels)
        for joint, rows in evidence_by_joint(self.channels).items():
            evidence = batch[:, rows]
            power = power_spectrum(evidence, size=size)
            yield "levels", joint, views.levels(evidence)
            yield "levels", joint, views.levels(np.diff(evidence))
            if len(rows) > 1:
                yield "levels", joint, views.balance(evidence)
            yield "floor", joint, views.floor(power)
            yield "tones", joint, views.tones(power)
            if size >= _IMPACTS_FROM_SAMPLES:
                yield "impacts", joint, views.impacts(evidence, size=size)
            if size >= _ORDERS_FROM_SAMPLES and joint in self.order_bands:
                bands = self.order_bands[joint] * self.scale[angles[joint]]
                signals = np.concatenate([evidence, *self._drive_train(batch, joint)], axis=1)
                yield "orders", joint, views.orders(signals, angle=batch[:, angles[joint]], bands=bands)
            if self.framing.template is not None:
                yield "cycle", joint, views.place_in_cycle(cycles[:, rows])
                yield "cycle", joint, views.dynamics(cycles[:, rows])
        for measured, error in tracking_rows(self.channels):
            yield "levels", joint_of(self.channels[error]), views.tracking(batch[:, measured], batch[:, error])

    def _drive_train(self, batch: FloatArray, joint: str) -> list[FloatArray]:
        pair = f"{joint}.current", f"{joint}.torque"
        if not set(pair) <= set(self.channels):
            return []
        return [views.drive_train(*(batch[:, self.channels.index(name)] for name in pair))]


def evidence_by_joint(channels: Sequence[str]) -> dict[str, list[int]]:
    rows = defaultdict(list)
    for row in evidence_rows(channels):
        rows[joint_of(channels[row])].append(row)
    return rows


def channel_scale(stretches: Sequence[Stretch]) -> FloatArray:
    """Dividing by it makes the units irrelevant. An angle shares its error's, so that the two can be subtracted."""
    spreads = np.array([stretch.values.std(-1) for stretch in stretches])
    # The median ignores a logger's glitches, but is zero for a channel that is mostly flat.
    scale = np.maximum(np.median(spreads, axis=0), 0.01 * spreads.mean(0))
    for measured, error in tracking_rows(stretches[0].channels):
        scale[measured] = scale[error]
    return np.maximum(scale, 1e-20)
