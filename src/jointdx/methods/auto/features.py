"""From windows to one table of features: every view that applies, of every joint."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from jointdx.arrays import FloatArray, IntArray
from jointdx.channels import evidence_by_joint, is_error, joint_of, signal_of, tracking_rows
from jointdx.methods.auto import views
from jointdx.methods.auto.framing import Framing
from jointdx.methods.auto.order_bands import angle_rows
from jointdx.methods.batches import feature_table
from jointdx.recording import Stretch, usual_spread
from jointdx.signal.spectra import fast_size, power_spectrum

VIEWS = ("levels", "floor", "tones", "impacts", "drive", "orders", "cycle")

_IMPACTS_FROM_SAMPLES = 512
_RIPPLE_FROM_SAMPLES = 256
_SERVO_HZ = 50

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
        """(windows, features)"""
        return feature_table(windows, lambda batch: [block for _, _, block in self._blocks(batch)])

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
        for joint, rows in evidence_by_joint(self.channels).items():
            yield from ((view, joint, block) for view, block in self._joint_blocks(batch, joint, rows))
            if self.framing.template is not None:
                yield "cycle", joint, views.place_in_cycle(cycles[:, rows])
                yield "cycle", joint, views.dynamics(cycles[:, rows], step=max(int(self.sample_rate // _SERVO_HZ), 1))
        for measured, error in tracking_rows(self.channels):
            yield "levels", joint_of(self.channels[error]), views.tracking(batch[:, measured], batch[:, error])

    def _joint_blocks(self, batch: FloatArray, joint: str, rows: list[int]) -> Iterator[tuple[str, FloatArray]]:
        evidence, size = batch[:, rows], fast_size(self.framing.window)
        yield "levels", views.levels(evidence)
        yield "levels", views.levels(np.diff(evidence))
        if len(rows) > 1:
            yield "levels", views.balance(evidence)
        power = power_spectrum(evidence, size=size)
        yield "floor", views.floor(power)
        yield "tones", views.tones(power)
        if size < _RIPPLE_FROM_SAMPLES:
            return
        ringing = [row for row in rows if not _is_servo_signal(self.channels[row])]
        if ringing and size >= _IMPACTS_FROM_SAMPLES:
            yield "impacts", views.impacts(batch[:, ringing], size=size)
        drive = [row for row in rows if signal_of(self.channels[row]) in ("current", "torque")]
        if len(drive) == 2:
            yield "drive", views.drive_ripple(batch[:, drive])
            evidence = np.concatenate([evidence, views.shared_and_lost(batch[:, drive])], axis=1)
        if joint in self.order_bands:
            row = angle_rows(self.channels)[joint]
            yield "orders", views.orders(evidence, angle=batch[:, row], bands=self.order_bands[joint] * self.scale[row])


def _is_servo_signal(channel: str) -> bool:
    """Too slow to ring when a part is struck. A signal of unknown kind may be a vibration."""
    return is_error(channel) or signal_of(channel).startswith(("current", "torque"))


def channel_scale(stretches: Sequence[Stretch]) -> FloatArray:
    """Dividing by it makes the units irrelevant. An angle shares its error's, so that the two can be subtracted."""
    scale = usual_spread([stretch.spread for stretch in stretches])
    for measured, error in tracking_rows(stretches[0].channels):
        scale[measured] = scale[error]
    return scale
