"""WDCNN (Zhang et al., 2017), a CNN with wide first kernels, as the trunk of a Siamese network that compares pairs."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from jointdx.arrays import FloatArray, IntArray
from jointdx.methods.interface import Fitted, HeldOut, Settings
from jointdx.methods.networks.few_shot import FEW_SHOT, FewShotNetwork, fit_few_shot, with_new_label
from jointdx.recording import Stretch
from jointdx.robot import Robot

VERSION = 1
DEFAULTS = FEW_SHOT

_WIDTHS = (16, 32, 64, 64, 64)
_EMBEDDING = 100


class Wdcnn(FewShotNetwork):
    def __init__(self, rows: list[int], labels: int, shots: int, window: int) -> None:
        super().__init__(rows, labels, shots, _EMBEDDING)
        layers: list[nn.Module] = []
        inputs, length = len(rows), -(-window // 16)
        for width in _WIDTHS:
            if layers:  # The last is padded like the others, so that a short window still reaches it.
                layers.append(nn.Conv1d(inputs, width, 3, padding=1))
            else:
                layers += [nn.ReplicationPad1d((24, 24 + -window % 16)), nn.Conv1d(inputs, width, 64, stride=16)]
            layers += [nn.BatchNorm1d(width), nn.ReLU(), nn.MaxPool1d(2, ceil_mode=True)]
            inputs, length = width, -(-length // 2)
        self.trunk = nn.Sequential(*layers, nn.Flatten(), nn.Linear(inputs * length, _EMBEDDING), nn.Sigmoid())
        self.compare = nn.Linear(_EMBEDDING, 1)
        # From the start, a larger difference means less alike.
        nn.init.constant_(self.compare.weight, -0.2)
        nn.init.constant_(self.compare.bias, 2)

    def embed(self, signal: Tensor) -> Tensor:
        return self.trunk(signal)

    def likeness(self, queries: Tensor, examples: Tensor) -> Tensor:
        return self.compare((queries[:, None] - examples[None]).abs())[:, :, 0]

    def loss(self, windows: Tensor, labels: Tensor) -> Tensor:
        """Whether two windows share a label, over all pairs, with like and unlike ones weighing the same."""
        embeddings = self.embed(self.augmented(windows))
        first, second = torch.triu_indices(len(labels), len(labels), 1, device=labels.device)
        logits, same = self.likeness(embeddings, embeddings)[first, second], labels[first] == labels[second]
        return (nn.functional.softplus(-logits[same]).mean() + nn.functional.softplus(logits[~same]).mean()) / 2


NETWORK = Wdcnn


def fit(
    stretches: Sequence[Stretch], labels: IntArray, groups: IntArray, robot: Robot, settings: Settings
) -> tuple[Fitted, HeldOut]:
    return fit_few_shot(Wdcnn, stretches, labels, groups, settings)


def score(fitted: Fitted, stretches: Sequence[Stretch]) -> FloatArray:
    return Wdcnn.score(fitted, stretches)


def add_label(fitted: Fitted, stretches: Sequence[Stretch]) -> Fitted:
    return with_new_label(Wdcnn, fitted, stretches)
