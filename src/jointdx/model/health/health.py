"""The fitted health model, and what it reads from stretches."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from itertools import pairwise, starmap
from typing import Any, NamedTuple

import numpy as np

from jointdx.arrays import BoolArray, FloatArray
from jointdx.channels import is_context, joint_of
from jointdx.methods.tiles import tile
from jointdx.model.health.conditions import Conditions
from jointdx.model.health.distance import Ruler
from jointdx.model.health.drive import Drive
from jointdx.model.health.examples import Examples, JointExamples
from jointdx.model.health.expectation import Expectation, Residuals, residuals_of
from jointdx.model.health.gauge import Gauge
from jointdx.recording import Stretch

SETTLED_GROUPS = 3


@dataclass(frozen=True)
class Slack:
    """What the limits are multiplied by, for a recording of this share of a window."""

    share: float = 1.0
    joints: float = 1.0
    novelty: float = 1.0


class Reading(NamedTuple):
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
class Health:
    gauge: Gauge
    joints: dict[str, Expectation]
    """Empty if training had too little that was healthy."""
    limit: float
    """The distance that stands for 1."""
    usual: float
    """The median of a healthy joint's distance, as a share of the limit."""
    robots: dict[str, int]
    """Each robot's healthy groups, in the order of the offsets. A recording that names none has an empty name."""
    trained_until_s: dict[str, float]
    """Per robot, or under an empty name, when its last healthy training recording was made."""
    examples: Examples | None
    slacks: Sequence[Slack] = (Slack(),)
    """The shortest first."""

    @property
    def baselines(self) -> list[str]:
        """The robots that training saw well enough to give them a baseline. Beside others, that takes a few groups."""
        return [robot for robot, groups in self.robots.items() if groups >= SETTLED_GROUPS or len(self.robots) == 1]

    @cached_property
    def unwatched(self) -> list[str]:
        """The joints of which only the motion or the temperature is logged."""
        sensed = {joint_of(channel) for channel in self.gauge.channels if not is_context(channel)}
        return sorted(set(map(joint_of, self.gauge.channels)) - sensed)

    def read(self, stretches: Sequence[Stretch]) -> list[Reading]:
        gauge = self.gauge
        tiles = tile(stretches, window=gauge.window)
        measured = gauge.measure(tiles.views(stretches, gauge.window))
        residuals = residuals_of(self.joints, measured)
        novelty = self.examples.novelty(measured, gauge.layouts) if self.examples else None
        uncovered = np.zeros(len(tiles.owners), bool)
        new = np.flatnonzero(np.any([own.newness for own in residuals.values()], axis=0))
        if self.examples and len(new):
            uncovered[new] = ~self.examples.cover({joint: own.rows(new) for joint, own in measured.items()})
        edges = np.searchsorted(tiles.owners, np.arange(len(stretches) + 1))
        shares = [min(stretch.samples / gauge.window, 1) for stretch in stretches]
        known, *factors = zip(*map(astuple, self.slacks), strict=True)
        slacks = zip(*(np.interp(shares, known, own).tolist() for own in factors), strict=True)
        return [
            Reading(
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

    def with_examples(self, stretches: Sequence[Stretch]) -> "Health":
        """For a fault that is added after training."""
        if self.examples is None:
            return self
        measured = self.gauge.measure(tile(stretches, window=self.gauge.window).views(stretches, self.gauge.window))
        joints = {joint: own.with_rows(measured[joint]) for joint, own in self.examples.joints.items()}
        return replace(self, examples=replace(self.examples, joints=joints))

    @classmethod
    def from_dict(cls, content: dict[str, Any]) -> "Health":
        """The reverse of ``dataclasses.asdict``."""
        gauge, examples = content["gauge"], content["examples"]
        gauge = Gauge(**gauge | {"drives": {joint: Drive(**own) for joint, own in gauge["drives"].items()}})
        joints = {
            joint: Expectation(**own | {"conditions": Conditions(**own["conditions"]), "ruler": Ruler(**own["ruler"])})
            for joint, own in content["joints"].items()
        }
        if examples:
            tables = {
                j: JointExamples(**own | {"ruler": Ruler(**own["ruler"])}) for j, own in examples["joints"].items()
            }
            examples = Examples(tables, examples["limit"])
        parts: dict[str, Any] = {"gauge": gauge, "joints": joints, "examples": examples}
        parts["slacks"] = [Slack(**own) for own in content["slacks"]]
        return cls(**content | parts)
