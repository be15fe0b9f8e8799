"""MD-CA-CNN: multi-source data fusion with channel attention.

Its six ablations are settings of this one network. Equation numbers are the paper's. It leaves the layer sizes, the
wavelet, the scaling and the optimiser open: docs/md-ca-cnn.md lists the choices made here.
"""

from collections.abc import Sequence
from itertools import groupby
from typing import cast

import torch
from torch import Tensor, nn

from jointdx.arrays import FloatArray, IntArray
from jointdx.channels import joint_of, source_rows
from jointdx.errors import InputError
from jointdx.methods.interface import Fitted, HeldOut, Settings
from jointdx.methods.networks.examples import Examples
from jointdx.methods.networks.network import Network
from jointdx.methods.networks.per_joint import PerJointCnn, PerJointConvolution, PerJointLinear
from jointdx.methods.networks.scaling import Scaling
from jointdx.methods.networks.scalogram import Scalogram
from jointdx.methods.networks.trainer import TRAINING, fit_network
from jointdx.recording import Stretch
from jointdx.robot import Robot

VERSION = 1
DEFAULTS: Settings = {
    "window": 512,
    "scalogram": 32,
    "domains": ("both", "signal", "scalogram"),
    "attention": ("on", "off"),
    "source": "all",
    **TRAINING,
}

_WIDTHS = (8, 16)
_PLACES = 16
_JOINT_FEATURES = 64
_PIXELS_AT_ONCE = 1 << 23


class ChannelAttention(nn.Module):
    """Equations 15 and 16, and 20 and 21: a weight per channel, from their averages: (batch, joints, channels)."""

    def __init__(self, joints: int, channels: int) -> None:
        super().__init__()
        self.linear = PerJointLinear(joints, channels, channels)

    def forward(self, averages: Tensor) -> Tensor:
        return self.linear(averages).sigmoid().softmax(2)


class SourceAttention(nn.Module):
    """Block 1, equations 12 to 18: the same weights scale each source's signal and its scalogram."""

    def __init__(self, joints: int, sources: int) -> None:
        super().__init__()
        self.shape = (joints, sources)
        self.weights = ChannelAttention(joints, sources)

    def forward(self, domains: Sequence[Tensor]) -> list[Tensor]:
        averages = torch.stack([values.mean((2, 3)) for values in domains]).mean(0)
        weights = self.weights(averages.reshape(-1, *self.shape)).reshape(*averages.shape, 1, 1)
        return [values * weights for values in domains]


class DomainAttention(nn.Module):
    """Block 2, equations 19 to 22: weighs time against time-frequency features: (batch, joints, 2, features)."""

    def __init__(self, joints: int) -> None:
        super().__init__()
        self.weights = ChannelAttention(joints, 2)

    def forward(self, features: Tensor) -> Tensor:
        return features * self.weights(features.mean(3)).unsqueeze(3)


class JointExtractors(nn.Module):
    """One for each of several joints that have as many sources. They share no weights."""

    def __init__(self, joints: int, sources: int, window: int, domains: str, attention: bool) -> None:
        super().__init__()
        self.joints = joints
        self.source_attention = SourceAttention(joints, sources) if attention else nn.Identity()
        # The gain makes up for attention weights that sum to 1.
        gain = sources if attention else 1
        time_pools = nn.MaxPool2d((1, min(4, max(window // _PLACES, 1)))), nn.AdaptiveMaxPool2d((1, _PLACES))
        self.time_cnn = _cnn(joints, sources, (7,), time_pools, gain) if domains != "scalogram" else None
        # More of the frequency axis is kept than of the time axis, since a window starts anywhere.
        scalogram_pools = nn.MaxPool2d(2, ceil_mode=True), nn.AdaptiveMaxPool2d((_PLACES // 2, 2))
        self.scalogram_cnn = _cnn(joints, sources, (3, 3), scalogram_pools, gain) if domains != "signal" else None
        self.domain_attention = DomainAttention(joints) if attention and domains == "both" else nn.Identity()
        self.project = PerJointLinear(joints, (2 if domains == "both" else 1) * _PLACES * _WIDTHS[-1], _JOINT_FEATURES)

    def forward(self, domains: Sequence[Tensor]) -> Tensor:
        """The signals, as images one row high, and the scalograms. An ablation has only one of the two."""
        cnns = [cnn for cnn in (self.time_cnn, self.scalogram_cnn) if cnn is not None]
        features = [cnn(values) for cnn, values in zip(cnns, self.source_attention(domains), strict=True)]
        return self.project(self.domain_attention(torch.stack(features, dim=2)).flatten(2))  # equation 23


class MdCaCnn(Network):
    """``joints`` lists each joint's channel rows."""

    background: Tensor

    def __init__(
        self,
        joints: list[list[int]],
        labels: int,
        window: int,
        scalogram: int,
        domains: str = "both",
        attention: bool = True,
    ) -> None:
        super().__init__()
        alike = [(len(list(run)), sources) for sources, run in groupby(joints, key=len)]
        self.channels, self.domains = [count * sources for count, sources in alike], domains
        self.scaling = Scaling([row for rows in joints for row in rows])
        self.register_buffer("background", torch.ones(sum(self.channels), scalogram, 1))
        self.scalogram = Scalogram(window, scalogram)
        self.extractors = nn.ModuleList(JointExtractors(*run, window, domains, attention) for run in alike)
        self.classifier = nn.Linear(len(joints) * _JOINT_FEATURES, labels)
        self.at_once = max(1, _PIXELS_AT_ONCE // (len(joints) * scalogram**2))

    def forward(self, windows: Tensor) -> Tensor:
        signal = self.scaling(windows)
        domains = [signal.unsqueeze(2)] if self.domains != "scalogram" else []
        domains += [(self.scalogram(signal) / self.background).log1p_()] if self.domains != "signal" else []
        runs = zip(self.extractors, *(torch.split(values, self.channels, 1) for values in domains), strict=True)
        return self.classifier(torch.cat([extractors(inputs) for extractors, *inputs in runs], dim=1).flatten(1))

    def stored_tensors(self) -> dict[str, Tensor]:
        """The file names each joint's weights, so it doesn't depend on which joints run together."""
        tensors = {name: value for name, value in self.state_dict().items() if not name.startswith("extractors.")}
        own = [(run, joint) for run in self.extractors for joint in range(cast(JointExtractors, run).joints)]
        for number, (run, joint) in enumerate(own):
            tensors |= {f"extractors.{number}.{name}": value[joint] for name, value in run.state_dict().items()}
        return tensors

    def learn_scaling(self, windows: Tensor) -> None:
        """Scale by the training set. Scaled by itself, a window would average zero, and block 1 would see nothing."""
        super().learn_scaling(windows)
        if self.domains != "signal":
            parts = torch.split(self.scaling(windows[:: max(1, 64 // self.at_once)]), min(self.at_once, 8))
            self.background.copy_(
                torch.cat([self.scalogram(part).mean(3) for part in parts]).mean(0)[:, :, None] + 1e-4
            )


NETWORK = MdCaCnn


def fit(
    stretches: Sequence[Stretch], labels: IntArray, groups: IntArray, robot: Robot, settings: Settings
) -> tuple[Fitted, HeldOut]:
    if not 2 <= settings["scalogram"] <= 1024:
        raise InputError("md-ca-cnn takes a scalogram of 2 to 1024. Change the setting.")
    return fit_network(
        MdCaCnn,
        Examples.for_training(stretches, labels, groups, settings),
        settings,
        joints=_rows_by_joint(stretches[0].channels, settings["source"]),
        scalogram=settings["scalogram"],
        domains=settings["domains"],
        attention=settings["attention"] == "on",
    )


def score(fitted: Fitted, stretches: Sequence[Stretch]) -> FloatArray:
    return MdCaCnn.score(fitted, stretches)


def _rows_by_joint(channels: Sequence[str], source: str) -> list[list[int]]:
    joints: dict[str, list[int]] = {}
    for row in source_rows(channels, source):
        joints.setdefault(joint_of(channels[row]), []).append(row)
    if not joints:
        raise InputError(
            f"This method reads {source} alone, and the channels are {', '.join(channels)}. "
            "Rename them, or name another signal with --set source=NAME."
        )
    return list(joints.values())


def _cnn(joints: int, sources: int, kernel: tuple[int, ...], pools: Sequence[nn.Module], gain: int) -> PerJointCnn:
    """Twice (convolution, ReLU, convolution, ReLU, max-pool), then flattened."""
    layers: list[nn.Module] = []
    inputs = sources
    for width, pool in zip(_WIDTHS, pools, strict=True):
        for _ in range(2):
            layers += [PerJointConvolution(joints, inputs, width, kernel, gain=gain), nn.ReLU(inplace=True)]
            inputs, gain = width, 1
        # A maximum and a ReLU give the same in either order, and this way the ReLU has less to do.
        layers.insert(-1, pool)
    return PerJointCnn(joints, layers)
