"""Format 1's feature extractor for joints whose motion is logged. No new model gets one."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from jointdx.arrays import FloatArray
from jointdx.channels import evidence_by_joint, is_effort
from jointdx.health.signals.extractor import FeatureExtractor, cleaned, levels
from jointdx.health.signals.layout import IndicatorLayout, Measure
from jointdx.health.signals.views import View
from jointdx.model.format1 import views
from jointdx.model.format1.drive import Drive, JointMotion
from jointdx.signal.windows import moving_mean

_SWING_S = 0.06
_MOST_OF_THE_POWER = 0.7


class MotionLayout(IndicatorLayout):
    MEASURES: ClassVar[Mapping[str, Measure]] = {
        **IndicatorLayout.MEASURES,
        "friction": Measure("The friction in {channel}", new_spread=0.5, spreads_per_excess=(0.15, 0, 0.15)),
        "order": Measure("{channel} at orders {low} to {high}", True, "order", spreads_per_excess=(1, 0, 0.1)),
        "line": Measure(
            "{channel} at the harmonics of the {source} in orders {low} to {high}", True, "order", 1, (3, 0, 0.1)
        ),
    }
    PROPORTIONAL = ("friction", *IndicatorLayout.PROPORTIONAL)
    SPECTRA = ("order", *IndicatorLayout.SPECTRA)

    def __init__(self, views: list[View], conditions: list[View], orders: Mapping[str, float]) -> None:
        super().__init__(views, conditions)
        self._orders, self._is_line = orders, self.of_kinds("line")

    def evened(self, changes: FloatArray) -> FloatArray:
        """A healthy line is mostly noise, whose logarithm strays far down and hardly up. Its root strays evenly."""
        return np.where(self._is_line, 2 * np.expm1(np.minimum(changes, 20) / 2), changes)

    def ratio(self, view: View, changes: FloatArray) -> FloatArray:
        return np.maximum(1 + changes / 2, 0) ** 2 if view.kind == "line" else super().ratio(view, changes)

    def speaker(self, view: int, raised: FloatArray, mean: FloatArray) -> int:
        """Parts share harmonics: a planet's seventh may be the sun's first. So a channel's lines speak through the
        part with the fewest harmonics that still holds most of the added power.
        """
        if self.views[view].kind != "line":
            return view
        added = {}
        for number, other in enumerate(self.views):
            if (other.kind, other.channel) == ("line", self.views[view].channel):
                order, own = self._orders[str(other.source)], self.columns(number)
                power = np.exp(2 * mean[own]) * np.diff(np.asarray(other.edges)) * order
                added[order, number] = float(power @ (self.ratio(other, raised[own]) ** 2 - 1))
        return max(key for key, power in added.items() if power >= _MOST_OF_THE_POWER * max(added.values()))[1]

    def marks(self, view: View) -> dict[str, float]:
        return dict(self._orders) if view.kind == "order" else {}


@dataclass(frozen=True, eq=False)
class MotionFeatureExtractor(FeatureExtractor):
    OUTDATED = (
        "This model is from jointdx 0.1.0, which didn't learn the arm's dynamics. Train it again, and it will see "
        "smaller faults, on other programs too."
    )

    drives: dict[str, Drive]

    def _layout(self, joint: str, views: list[View], conditions: list[View]) -> IndicatorLayout:
        return MotionLayout(views, conditions, self.drives[joint].orders if joint in self.drives else {})

    def _views_by_joint(self, raw: FloatArray, windows: FloatArray) -> Iterator[tuple[str, list[View], list[View]]]:
        motions = {joint: drive.motion(raw, self.channels, self.sample_rate) for joint, drive in self.drives.items()}
        for joint, rows in evidence_by_joint(self.channels).items():
            if joint not in motions:
                yield joint, *self._joint_views(joint, rows, raw, windows)
                continue
            drive, found = self.drives[joint], []
            conditions = self._temperatures(joint, raw) + views.pace(drive.channel, motions[joint])
            for row in rows:
                channel, own = self.channels[row], cleaned(self.channels[row], windows[:, row])
                if is_effort(channel):
                    friction, load = views.friction_and_load(channel, own, joint, motions)
                    conditions.append(load)
                found += [friction] if is_effort(channel) else levels(channel, own)
                found += self._floor(channel, own) + ([] if drive.order_edges else self._bands(channel, own))
            found += self._comparisons(rows, raw, windows)
            if drive.order_edges:
                found += self._against_angle(rows, windows[:, rows], drive, motions[joint])
            yield joint, found, conditions + self._supply(rows, windows)[:1]

    def _against_angle(self, rows: list[int], windows: FloatArray, drive: Drive, motion: JointMotion) -> list[View]:
        channels, turns = [self.channels[row] for row in rows], motion.angle_rad / (2 * np.pi)
        found = views.orders(channels, windows, turns=turns, edges=np.array(drive.order_edges))
        if drive.orders:
            reach = max(1, round(_SWING_S * self.sample_rate / 2))
            for _ in range(2):
                windows = windows - moving_mean(moving_mean(windows, reach=reach), reach=reach)
            found += views.lines(channels, windows, turns=turns, parts=drive.orders, top_order=drive.order_edges[-1])
        return found
