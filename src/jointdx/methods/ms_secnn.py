"""MS-SECNN: a multi-scale CNN with squeeze-and-excitation, trained on triplets.

Without the excitation it is the paper's MSCNN baseline. docs/ms-secnn.md lists our choices where the text is silent.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from jointdx.arrays import FloatArray, IntArray
from jointdx.methods.interface import Fitted, HeldOut, Settings
from jointdx.methods.networks.few_shot import FEW_SHOT, FewShotNetwork, fit_few_shot, with_new_label
from jointdx.recording import Stretch
from jointdx.robot import Robot

VERSION = 1
DEFAULTS: Settings = {"excitation": ("on", "off"), **FEW_SHOT}

_KERNELS = (3, 5, 7)
_WIDTHS = (16, 32)
_REDUCTION = 4
_MARGIN = 0.3
_SHARPNESS = 20


class SqueezeExcitation(nn.Module):
    """Scales each channel by a weight between 0 and 1, found from all the channels' averages."""

    def __init__(self, channels: int, hidden: int) -> None:
        super().__init__()
        self.reduce, self.expand = nn.Linear(channels, hidden), nn.Linear(hidden, channels)

    def forward(self, features: Tensor) -> Tensor:
        return features * self.expand(self.reduce(features.mean(2)).relu()).sigmoid()[:, :, None]


def triplet_loss(embeddings: Tensor, labels: Tensor, *, margin: float) -> Tensor:
    """Equation 1, max(d(a, p) − d(a, n) + margin, 0), averaged over the batch's triplets that don't yet satisfy it."""
    distance = ((embeddings[:, None] - embeddings[None]).square().sum(2) + 1e-12).sqrt()
    same = labels[:, None] == labels[None]
    positive = same & ~torch.eye(len(labels), dtype=torch.bool, device=labels.device)
    losses = (distance[:, :, None] - distance[:, None, :] + margin).relu() * (positive[:, :, None] & ~same[:, None, :])
    return losses.sum() / (losses > 0).sum().clamp(min=1)


class MsSecnn(FewShotNetwork):
    learning_rate = 5e-3

    def __init__(self, rows: list[int], labels: int, shots: int, window: int, excitation: bool) -> None:
        width = len(_KERNELS) * _WIDTHS[-1]
        super().__init__(rows, labels, shots, width)
        self.branches = nn.ModuleList(_branch(len(rows), kernel, 4 if window >= 64 else 2) for kernel in _KERNELS)
        self.excitation = SqueezeExcitation(width, width // _REDUCTION) if excitation else nn.Identity()
        self.centre = nn.BatchNorm1d(width)

    def embed(self, signal: Tensor) -> Tensor:
        features = self.excitation(torch.cat([branch(signal) for branch in self.branches], dim=1))
        return nn.functional.normalize(self.centre(features.mean(2)))

    def likeness(self, queries: Tensor, examples: Tensor) -> Tensor:
        return -_SHARPNESS * (queries[:, None] - examples[None]).square().sum(2)

    def loss(self, windows: Tensor, labels: Tensor) -> Tensor:
        return triplet_loss(self.embed(self.augmented(windows)), labels, margin=_MARGIN)


NETWORK = MsSecnn


def fit(
    stretches: Sequence[Stretch], labels: IntArray, groups: IntArray, robot: Robot, settings: Settings
) -> tuple[Fitted, HeldOut]:
    return fit_few_shot(MsSecnn, stretches, labels, groups, settings, excitation=settings["excitation"] == "on")


def score(fitted: Fitted, stretches: Sequence[Stretch]) -> FloatArray:
    return MsSecnn.score(fitted, stretches)


def add_label(fitted: Fitted, stretches: Sequence[Stretch]) -> Fitted:
    return with_new_label(MsSecnn, fitted, stretches)


def _branch(inputs: int, kernel: int, pool: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    for width in _WIDTHS:
        convolution = nn.Conv1d(inputs, width, kernel, padding=kernel // 2)
        layers += [convolution, nn.BatchNorm1d(width), nn.MaxPool1d(pool, ceil_mode=True), nn.ReLU()]
        inputs = width
    return nn.Sequential(*layers)
