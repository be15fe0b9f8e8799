"""What is measured of each window: every joint's indicators, and the conditions that it worked under."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import ClassVar, NamedTuple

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
from jointdx.health.signals import views
from jointdx.health.signals.layout import IndicatorLayout
from jointdx.health.signals.views import View, log_size
from jointdx.methods.auto.framing import Framing
from jointdx.methods.batches import feature_table
from jointdx.signal.spectra import power_spectrum

DEGREES_C_PER_UNIT = 30
"""Conditions are logarithms. This much warmth changes a lubricant about as one unit of those changes the rest."""


class Measured(NamedTuple):
    indicators: FloatArray
    """(windows, indicators)"""
    conditions: FloatArray

    def rows(self, rows: IntArray) -> "Measured":
        return Measured(self.indicators[rows], self.conditions[rows])


@dataclass(frozen=True, eq=False)
class FeatureExtractor:
    OUTDATED: ClassVar[str | None] = None
    """Advice for the user of a extractor that only earlier releases made."""

    channels: list[str]
    sample_rate: float
    window: int
    scale: FloatArray
    """Each channel's usual spread."""
    template: FloatArray | None
    """The outline of the cycle, if windows are whole cycles."""

    @cached_property
    def layouts(self) -> dict[str, IndicatorLayout]:
        """By joint."""
        blank = np.zeros((1, len(self.channels), self.window), np.float32)
        return {joint: self._layout(joint, *parts) for joint, *parts in self._views(blank)}

    def _layout(self, joint: str, views: list[View], conditions: list[View]) -> IndicatorLayout:
        return IndicatorLayout(views, conditions)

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
        yield from self._views_by_joint(raw, windows)

    def _views_by_joint(self, raw: FloatArray, windows: FloatArray) -> Iterator[tuple[str, list[View], list[View]]]:
        for joint, rows in evidence_by_joint(self.channels).items():
            yield joint, *self._joint_views(joint, rows, raw, windows)

    def _joint_views(
        self, joint: str, rows: list[int], raw: FloatArray, windows: FloatArray
    ) -> tuple[list[View], list[View]]:
        found, conditions = [], self._temperatures(joint, raw)
        for row in rows:
            indicators, loads = self._of_channel(self.channels[row], cleaned(self.channels[row], windows[:, row]))
            found += indicators
            conditions += loads
        return found + self._comparisons(rows, raw, windows), conditions + self._supply(rows, windows)

    def _of_channel(self, channel: str, windows: FloatArray) -> tuple[list[View], list[View]]:
        """Its indicators, and what it shows of the load."""
        spectra = self._floor(channel, windows) + self._bands(channel, windows)
        if self.template is None:
            return [*levels(channel, windows), *spectra], []
        places = views.places(channel, windows, sample_rate=self.sample_rate)
        if not is_effort(channel):
            return [*levels(channel, windows), *spectra, places], []
        # The load shapes an effort's spread and bands. What they would show of wear, the rest show too.
        level = views.level(channel, windows)
        steady = [view for view in spectra if view.kind != "band"]
        return [level, *steady, places], [View("profile", channel, places.values - level.values)]

    def _temperatures(self, joint: str, raw: FloatArray) -> list[View]:
        evidence = evidence_rows(self.channels)
        return [
            View("temperature", channel, raw[:, row].mean(-1, keepdims=True) / DEGREES_C_PER_UNIT)
            for row, channel in enumerate(self.channels)
            if is_temperature(channel) and joint_of(channel) == joint and row not in evidence
        ]

    def _floor(self, channel: str, windows: FloatArray) -> list[View]:
        frame = 64 if self.window >= 1024 else 32
        return [views.floor(channel, windows, frame=frame, sample_rate=self.sample_rate)] * (self.window >= 4 * frame)

    def _bands(self, channel: str, windows: FloatArray) -> list[View]:
        found = [views.bands(channel, windows, size=self.window, sample_rate=self.sample_rate)]
        if self.window >= 512 and not is_phase(channel):
            found.append(views.strikes(channel, windows, size=self.window, sample_rate=self.sample_rate))
        return found

    def _comparisons(self, rows: list[int], raw: FloatArray, windows: FloatArray) -> list[View]:
        """Of one phase with another, and of the commanded travel with the measured one."""
        phases = [row for row in rows if is_phase(self.channels[row])]
        return [
            views.balance(self.channels[one], windows[:, one], self.channels[other], windows[:, other])
            for one, other in combinations(phases, 2)
        ] + [
            views.lag(self.channels[row], windows[:, row], raw[:, error] / self.scale[row])
            for row, error in tracking_rows(self.channels)
            if error in rows
        ]

    def _supply(self, rows: list[int], windows: FloatArray) -> list[View]:
        """A phase current's size is the load, and its frequency is the speed."""
        if not (rows := [row for row in rows if is_phase(self.channels[row])]):
            return []
        channel, phases = self.channels[rows[0]], windows[:, rows]
        load = View("load", channel, log_size(phases.std(-1).mean(-1, keepdims=True)))
        peaks = power_spectrum(phases, size=self.window).sum(1).astype(np.float64) ** 2
        centre = peaks @ np.arange(peaks.shape[-1]) / (peaks.sum(-1) + 1e-30)
        return [load, View("speed", channel, np.log(centre + 1)[:, None])]


def cleaned(channel: str, windows: FloatArray) -> FloatArray:
    return (views.without_glitches if is_error(channel) else views.without_knocks)(windows)


def levels(channel: str, windows: FloatArray) -> list[View]:
    if is_error(channel):
        return [*views.following(channel, windows), views.spread(channel, windows)]
    # The mean of these tells only of the sensor.
    if is_phase(channel) or quantity_of(channel) == "vibration":
        return [views.spread(channel, windows)]
    return [views.level(channel, windows), views.spread(channel, windows)]
