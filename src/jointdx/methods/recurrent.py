"""LSTM and GRU on the raw signals: the MD-CA-CNN paper's sequence baselines."""

from collections.abc import Sequence

from torch import Tensor, nn

from jointdx.arrays import FloatArray, IntArray
from jointdx.channels import evidence_rows
from jointdx.methods.interface import Fitted, HeldOut, Settings
from jointdx.methods.networks.examples import Examples
from jointdx.methods.networks.network import Network
from jointdx.methods.networks.scaling import Scaling
from jointdx.methods.networks.trainer import TRAINING, fit_network
from jointdx.recording import Stretch
from jointdx.robot import Robot

VERSION = 1
DEFAULTS: Settings = {"cell": ("lstm", "gru"), "window": 512, **TRAINING}

_HIDDEN = 64
# A cell can't carry a gradient over 512 samples, so it reads several at each step.
_MOST_STEPS = 64


class Recurrent(Network):
    learning_rate = 5e-3

    def __init__(self, rows: list[int], labels: int, window: int, cell: str) -> None:
        super().__init__()
        self.scaling = Scaling(rows)
        self.frame = -(-window // _MOST_STEPS)
        self.cells = (nn.LSTM if cell == "lstm" else nn.GRU)(len(rows) * self.frame, _HIDDEN, batch_first=True)
        self.classifier = nn.Linear(_HIDDEN, labels)

    def forward(self, windows: Tensor) -> Tensor:
        frames = self.scaling(windows).unfold(2, self.frame, self.frame).transpose(1, 2).flatten(2)
        return self.classifier(self.cells(frames)[0].mean(1))


NETWORK = Recurrent


def fit(
    stretches: Sequence[Stretch], labels: IntArray, groups: IntArray, robot: Robot, settings: Settings
) -> tuple[Fitted, HeldOut]:
    examples = Examples.for_training(stretches, labels, groups, settings)
    return fit_network(Recurrent, examples, settings, rows=evidence_rows(stretches[0].channels), cell=settings["cell"])


def score(fitted: Fitted, stretches: Sequence[Stretch]) -> FloatArray:
    return Recurrent.score(fitted, stretches)
