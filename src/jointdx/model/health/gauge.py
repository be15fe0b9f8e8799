"""What is measured of each window: every joint's indicators, and the conditions that it worked under."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from jointdx.arrays import FloatArray, IntArray
from jointdx.channels import (
    evidence_by_joint,
    evidence_rows,
    is_effort,
    is_error,
    is_phase,
    is_temperature,
    joint_of,
    quantity_of,
    tracking_rows,
)
from jointdx.methods.auto.framing import Framing
from jointdx.methods.batches import feature_table
from jointdx.model.health import views
from jointdx.model.health.drive import Drive, Motion
from jointdx.model.health.layout import Layout
from jointdx.model.health.views import View, log_size
from jointdx.signal.spectra import power_spectrum
from jointdx.signal.windows import moving_mean

DEGREES_C_PER_UNIT = 30
"""Conditions are logarithms. This much warmth changes a lubricant about as one unit of those changes the rest."""
_SWING_S = 0.06


class Measured(NamedTuple):
    indicators: FloatArray
    """(windows, indicators)"""
    conditions: FloatArray

    def rows(self, rows: IntArray) -> "Measured":
        return Measured(self.indicators[rows], self.conditions[rows])


@dataclass(frozen=True, eq=False)
class Gauge:
    channels: list[str]
    sample_rate: float
    window: int
    scale: FloatArray
    """Each channel's usual spread."""
    template: FloatArray | None
    """The outline of the cycle, if windows are whole cycles."""
    drives: dict[str, Drive]

    @property
    def cycle_s(self) -> float | None:
        return None if self.template is None else self.window / self.sample_rate

    @cached_property
    def layouts(self) -> dict[str, Layout]:
        """By joint."""
        blank = np.zeros((1, len(self.channels), self.window), np.float32)
        return {joint: Layout(*parts) for joint, *parts in self._views(blank)}

    def measure(self, windows: Sequence[FloatArray]) -> dict[str, Measured]:
        """By joint. Windows may be shorter than ``window``."""
        table = feature_table(windows, self._columns)
        sizes = [size for layout in self.layouts.values() for size in (layout.size, layout.conditions_size)]
        parts = iter(np.split(table, np.cumsum(sizes), axis=1))
        return {joint: Measured(next(parts), next(parts)) for joint in self.layouts}

    def _columns(self, raw: FloatArray) -> list[FloatArray]:
        return [view.values for _, found, conditions in self._views(raw) for view in found + conditions]

    def _views(self, raw: FloatArray) -> Iterator[tuple[str, list[View], list[View]]]:
        """Each joint's name, indicators and conditions."""
        bound = 1e6 * self.scale[:, None]
        raw = raw.clip(-bound, bound)
        if self.template is not None:
            signals = sum(not is_temperature(channel) for channel in self.channels) or len(self.channels)
            aligned = Framing(self.window, self.window, self.template).aligned(raw[:, :signals], self.sample_rate)
            warmth = raw[:, signals:].mean(-1, keepdims=True).repeat(aligned.shape[-1], -1)
            raw = np.concatenate([aligned, warmth], axis=1)
        windows = raw / self.scale[:, None]
        motions = {joint: drive.motion(raw, self.channels, self.sample_rate) for joint, drive in self.drives.items()}
        for joint, rows in evidence_by_joint(self.channels).items():
            found, conditions = [], list(self._surroundings(joint, raw, motions.get(joint)))
            phases = [row for row in rows if is_phase(self.channels[row])]
            for row in rows:
                indicators, loads = self._of_channel(self.channels[row], windows[:, row], motions)
                found += indicators
                conditions += loads
            if phases:
                conditions += self._supply(self.channels[phases[0]], windows[:, phases], has_speed=joint in motions)
            found += [
                views.balance(self.channels[one], windows[:, one], self.channels[other], windows[:, other])
                for one, other in combinations(phases, 2)
            ]
            found += [
                views.lag(self.channels[row], windows[:, row], raw[:, error] / self.scale[row])
                for row, error in tracking_rows(self.channels)
                if error in rows
            ]
            if joint in motions and self.drives[joint].order_edges:
                found += self._against_angle(rows, windows[:, rows], self.drives[joint], motions[joint])
            yield joint, found, conditions

    def _of_channel(
        self, channel: str, windows: FloatArray, motions: dict[str, Motion]
    ) -> tuple[list[View], list[View]]:
        """Its indicators, and what it shows of the load."""
        joint = joint_of(channel)
        windows = (views.without_glitches if is_error(channel) else views.without_knocks)(windows)
        spectra = self._spectra(channel, windows, self.drives.get(joint))
        if joint in motions and is_effort(channel):
            friction, load = views.friction_and_load(channel, windows, joint, motions)
            return [friction, *spectra], [load]
        if self.template is None:
            return [*_levels(channel, windows), *spectra], []
        places = views.places(channel, windows, sample_rate=self.sample_rate)
        if not is_effort(channel):
            return [*_levels(channel, windows), *spectra, places], []
        # The load shapes an effort's spread and bands. What they would show of wear, the rest show too.
        level = views.level(channel, windows)
        steady = [view for view in spectra if view.kind != "band"]
        return [level, *steady, places], [View("profile", channel, places.values - level.values)]

    def _surroundings(self, joint: str, raw: FloatArray, motion: Motion | None) -> Iterator[View]:
        evidence = evidence_rows(self.channels)
        for row, channel in enumerate(self.channels):
            if is_temperature(channel) and joint_of(channel) == joint and row not in evidence:
                yield View("temperature", channel, raw[:, row].mean(-1, keepdims=True) / DEGREES_C_PER_UNIT)
        if motion:
            yield from views.pace(self.drives[joint].channel, motion)

    def _spectra(self, channel: str, windows: FloatArray, drive: Drive | None) -> list[View]:
        frame = 64 if self.window >= 1024 else 32
        found = [views.floor(channel, windows, frame=frame, sample_rate=self.sample_rate)] * (self.window >= 4 * frame)
        # Where the speed is known to change, orders take the place of frequencies.
        if not (drive and drive.order_edges):
            found.append(views.bands(channel, windows, size=self.window, sample_rate=self.sample_rate))
            if self.window >= 512 and not is_phase(channel):
                found.append(views.strikes(channel, windows, size=self.window, sample_rate=self.sample_rate))
        return found

    def _supply(self, channel: str, phases: FloatArray, *, has_speed: bool) -> list[View]:
        """A phase current's size is the load, and its frequency is the speed."""
        load = View("load", channel, log_size(phases.std(-1).mean(-1, keepdims=True)))
        if has_speed:
            return [load]
        peaks = power_spectrum(phases, size=self.window).sum(1).astype(np.float64) ** 2
        centre = peaks @ np.arange(peaks.shape[-1]) / (peaks.sum(-1) + 1e-30)
        return [load, View("speed", channel, np.log(centre + 1)[:, None])]

    def _against_angle(self, rows: list[int], windows: FloatArray, drive: Drive, motion: Motion) -> list[View]:
        channels, turns = [self.channels[row] for row in rows], motion.angle_rad / (2 * np.pi)
        found = views.orders(channels, windows, turns=turns, edges=np.array(drive.order_edges))
        if drive.orders:
            reach = max(1, round(_SWING_S * self.sample_rate / 2))
            for _ in range(2):
                windows = windows - moving_mean(moving_mean(windows, reach=reach), reach=reach)
            found += views.lines(channels, windows, turns=turns, parts=drive.orders, top_order=drive.order_edges[-1])
        return found


def _levels(channel: str, windows: FloatArray) -> list[View]:
    if is_error(channel):
        return [*views.following(channel, windows), views.spread(channel, windows)]
    # The mean of these tells only of the sensor.
    if is_phase(channel) or quantity_of(channel) == "vibration":
        return [views.spread(channel, windows)]
    return [views.level(channel, windows), views.spread(channel, windows)]
