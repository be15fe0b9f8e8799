"""The fitted model of the signal indicators, and what it reads from stretches."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from itertools import pairwise, starmap
from typing import NamedTuple

import numpy as np

from jointdx.arrays import BoolArray, FloatArray
from jointdx.channels import joint_of
from jointdx.health.signals.examples import NoveltyModel
from jointdx.health.signals.expectation import NormalBehaviourModel, Residuals, residuals_of
from jointdx.health.signals.extractor import FeatureExtractor
from jointdx.methods.tiles import tile
from jointdx.recording import Stretch


@dataclass(frozen=True)
class ShortWindowFactor:
    """What the limits are multiplied by, for a recording of this share of a window."""

    share: float = 1.0
    joints: float = 1.0
    novelty: float = 1.0


class SignalReading(NamedTuple):
    """The windows of one stretch, as far as they can be judged without knowing the robot."""

    starts_s: FloatArray
    share: float
    """Of a whole window."""
    slack: float
    """For the joints' limit."""
    residuals: dict[str, Residuals]
    """By joint. Empty without healthy training data."""
    novelty: FloatArray | None
    """(windows, joints). None without faults in the training data."""
    is_uncovered: BoolArray
    """Per window: its conditions are new, to the healthy model and to the examples too."""


@dataclass(frozen=True, eq=False)
class SignalModel:
    extractor: FeatureExtractor
    joints: dict[str, NormalBehaviourModel]
    """Empty if training had too little that was healthy."""
    limit: float
    """The distance that stands for 1."""
    usual: float
    """The median of a healthy joint's distance, as a share of the limit."""
    examples: NoveltyModel | None
    slacks: Sequence[ShortWindowFactor] = (ShortWindowFactor(),)
    """The shortest first."""

    def read(self, stretches: Sequence[Stretch], *, ignored: Sequence[str] = ()) -> list[SignalReading]:
        """The indicators of the ``ignored`` channels are taken to be as usual."""
        extractor, stretches = self.extractor, [stretch.of(self.extractor.channels) for stretch in stretches]
        tiles = tile(stretches, window=extractor.window)
        measured = extractor.measure(tiles.views(stretches, extractor.window))
        for joint in set(map(joint_of, ignored)) & self.joints.keys():
            layout = extractor.layouts[joint]
            columns = np.repeat([view.channel in ignored for view in layout.views], layout.sizes)
            measured[joint].indicators[:, columns] = self.joints[joint].mean[columns]
        residuals = residuals_of(self.joints, measured)
        novelty = self.examples.novelty(measured, extractor.layouts) if self.examples else None
        uncovered = np.zeros(len(tiles.owners), bool)
        new = np.flatnonzero(np.any([own.newness for own in residuals.values()], axis=0))
        if self.examples and len(new):
            uncovered[new] = ~self.examples.cover({joint: own.rows(new) for joint, own in measured.items()})
        edges = np.searchsorted(tiles.owners, np.arange(len(stretches) + 1))
        shares = [min(stretch.samples / extractor.window, 1) for stretch in stretches]
        known, *factors = zip(*map(astuple, self.slacks), strict=True)
        slacks = zip(*(np.interp(shares, known, own).tolist() for own in factors), strict=True)
        return [
            SignalReading(
                stretch.start_s + tiles.starts[rows] / stretch.sample_rate,
                share,
                joints_slack,
                {joint: own.rows(rows) for joint, own in residuals.items()},
                None if novelty is None else novelty[rows] * np.sqrt(share) / novelty_slack,
                uncovered[rows],
            )
            for stretch, rows, share, (joints_slack, novelty_slack) in zip(
                stretches, starmap(slice, pairwise(edges)), shares, slacks, strict=True
            )
        ]

    def with_examples(self, stretches: Sequence[Stretch]) -> "SignalModel":
        """For a fault that is added after training."""
        if self.examples is None:
            return self
        stretches = [stretch.of(self.extractor.channels) for stretch in stretches]
        measured = self.extractor.measure(
            tile(stretches, window=self.extractor.window).views(stretches, self.extractor.window)
        )
        joints = {joint: own.with_rows(measured[joint]) for joint, own in self.examples.joints.items()}
        return replace(self, examples=replace(self.examples, joints=joints))
