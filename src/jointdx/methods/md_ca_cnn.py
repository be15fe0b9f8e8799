"""MD-CA-CNN: multi-source data fusion with channel attention.

Its six ablations are settings of this one network. Equation numbers are the paper's. It leaves the layer sizes, the
wavelet, the scaling and the optimiser open: docs/md-ca-cnn.md lists the choices made here.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from jointdx.arrays import FloatArray, IntArray
from jointdx.channels import evidence_rows, joint_of
from jointdx.errors import InputError
from jointdx.methods.interface import Fitted, HeldOut, Settings
from jointdx.methods.networks.examples import Examples
from jointdx.methods.networks.network import Network, Scaling
from jointdx.methods.networks.scalogram import Scalogram
from jointdx.methods.networks.trainer import TRAINING, train_network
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
    """Equations 15 and 16, and 20 and 21: a weight per channel, from the channels' averages."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.linear = nn.Linear(channels, channels)

    def forward(self, averages: Tensor) -> Tensor:
        return self.linear(averages).sigmoid().softmax(1)


class SourceAttention(nn.Module):
    """Block 1, equations 12 to 18: the same weights scale each source's signal and its scalogram."""

    def __init__(self, sources: int) -> None:
        super().__init__()
        self.weights = ChannelAttention(sources)

    def forward(self, *domains: Tensor | None) -> list[Tensor | None]:
        """The signals and the scalograms. An ablation has only one of the two."""
        weights = self.weights(torch.stack([x.flatten(2).mean(2) for x in domains if x is not None]).mean(0))
        return [None if x is None else x * weights.reshape(*weights.shape, *[1] * (x.ndim - 2)) for x in domains]


class DomainAttention(nn.Module):
    """Block 2, equations 19 to 22: weighs the time features against the time-frequency features."""

    def __init__(self) -> None:
        super().__init__()
        self.weights = ChannelAttention(2)

    def forward(self, features: Tensor) -> Tensor:
        return features * self.weights(features.mean(2))[:, :, None]


class JointExtractor(nn.Module):
    def __init__(self, sources: int, window: int, domains: str, attention: bool) -> None:
        super().__init__()
        self.source_attention = SourceAttention(sources) if attention else None
        # The gain makes up for attention weights that sum to 1.
        gain = sources if attention else 1
        time_pools = nn.MaxPool1d(min(4, max(window // _PLACES, 1))), nn.AdaptiveMaxPool1d(_PLACES)
        self.time_cnn = _cnn(nn.Conv1d, sources, 7, time_pools, gain) if domains != "scalogram" else None
        # More of the frequency axis is kept than of the time axis, since a window starts anywhere.
        scalogram_pools = nn.MaxPool2d(2, ceil_mode=True), nn.AdaptiveMaxPool2d((_PLACES // 2, 2))
        self.scalogram_cnn = _cnn(nn.Conv2d, sources, 3, scalogram_pools, gain) if domains != "signal" else None
        self.domain_attention = DomainAttention() if attention and domains == "both" else nn.Identity()
        self.project = nn.Linear((2 if domains == "both" else 1) * _PLACES * _WIDTHS[-1], _JOINT_FEATURES)

    def forward(self, signal: Tensor | None, scalogram: Tensor | None) -> Tensor:
        if self.source_attention:
            signal, scalogram = self.source_attention(signal, scalogram)
        features = [self.time_cnn(signal)] if self.time_cnn else []
        if self.scalogram_cnn and scalogram is not None:
            features.append(self.scalogram_cnn(scalogram.contiguous(memory_format=torch.channels_last)))
        return self.project(self.domain_attention(torch.stack(features, dim=1)).flatten(1))  # equation 23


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
        self.sources, self.domains = [len(rows) for rows in joints], domains
        self.scaling = Scaling([row for rows in joints for row in rows])
        self.register_buffer("background", torch.ones(sum(self.sources), scalogram, 1))
        self.scalogram = Scalogram(window, scalogram)
        self.extractors = nn.ModuleList(JointExtractor(count, window, domains, attention) for count in self.sources)
        self.classifier = nn.Linear(len(joints) * _JOINT_FEATURES, labels)
        self.at_once = max(1, _PIXELS_AT_ONCE // (len(joints) * scalogram**2))

    def forward(self, windows: Tensor) -> Tensor:
        signal, absent = self.scaling(windows), [None] * len(self.sources)
        signals = absent if self.domains == "scalogram" else torch.split(signal, self.sources, 1)
        scalograms = absent if self.domains == "signal" else torch.split(self._image(signal), self.sources, 1)
        per_joint = zip(self.extractors, signals, scalograms, strict=True)
        return self.classifier(torch.cat([extractor(*inputs) for extractor, *inputs in per_joint], dim=1))

    def learn_scaling(self, windows: Tensor) -> None:
        """Scale by the training set. Scaled by itself, a window would average zero, and block 1 would see nothing."""
        self.scaling.learn(windows)
        if self.domains != "signal":
            parts = torch.split(self.scaling(windows[:: max(1, 64 // self.at_once)]), min(self.at_once, 8))
            self.background.copy_(
                torch.cat([self.scalogram(part).mean(3) for part in parts]).mean(0)[:, :, None] + 1e-4
            )

    def _image(self, signal: Tensor) -> Tensor:
        return (self.scalogram(signal) / self.background).log1p()


NETWORK = MdCaCnn


def fit(
    stretches: Sequence[Stretch], labels: IntArray, groups: IntArray, robot: Robot, settings: Settings
) -> tuple[Fitted, HeldOut]:
    if not 2 <= settings["scalogram"] <= 1024:
        raise InputError("md-ca-cnn takes a scalogram of 2 to 1024. Change the setting.")
    examples = Examples.for_training(stretches, labels, groups, settings)
    window = examples.window
    shape = {
        "joints": _rows_by_joint(stretches[0].channels, settings["source"]),
        "labels": int(labels.max()) + 1,
        "window": window,
        "scalogram": settings["scalogram"],
        "domains": settings["domains"],
        "attention": settings["attention"] == "on",
    }
    network = MdCaCnn.build(shape, seed=settings["seed"])
    network.learn_scaling(examples.sample())
    held_out = train_network(network, examples, settings)
    return network.to_fitted(shape, window=window), held_out


def score(fitted: Fitted, stretches: Sequence[Stretch]) -> FloatArray:
    return MdCaCnn.restore(fitted).stretch_scores(stretches, window=fitted.window)


def source_rows(channels: Sequence[str], source: str) -> list[int]:
    """The evidence whose signal's name starts with ``source``."""
    return [row for row in evidence_rows(channels) if source == "all" or f".{source}" in channels[row]]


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


def _cnn(
    kind: type[nn.Conv1d | nn.Conv2d], sources: int, kernel: int, pools: Sequence[nn.Module], gain: int
) -> nn.Sequential:
    """Twice (convolution, ReLU, convolution, ReLU, max-pool), then flattened."""
    layers: list[nn.Module] = []
    inputs = sources
    for width, pool in zip(_WIDTHS, pools, strict=True):
        for _ in range(2):
            convolution = kind(inputs, width, kernel, padding=kernel // 2)
            nn.init.normal_(convolution.weight, std=gain * (2 / convolution.weight[0].numel()) ** 0.5)
            layers += [convolution, nn.ReLU(inplace=True)]
            inputs, gain = width, 1
        layers.append(pool)
    return nn.Sequential(*layers, nn.Flatten())
