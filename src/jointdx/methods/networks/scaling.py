"""A network's first layer, which is set by the training windows and not by descent."""

import torch
from torch import Tensor, nn

_LEAST_VARIANCE = 1e-4


class Scaling(nn.Module):
    """Picks the channels, and standardises each by the training set, so that a window keeps its level."""

    rows: Tensor
    offset: Tensor
    spread: Tensor

    def __init__(self, rows: list[int]) -> None:
        super().__init__()
        self.register_buffer("rows", torch.tensor(rows), persistent=False)
        self.register_buffer("offset", torch.zeros(len(rows), 1))
        self.register_buffer("spread", torch.ones(len(rows), 1))

    def learn(self, windows: Tensor) -> None:
        self.offset.copy_(windows[:, self.rows].mean((0, 2))[:, None])
        self.spread.copy_(windows[:, self.rows].std((0, 2))[:, None] + 1e-20)

    def forward(self, windows: Tensor) -> Tensor:
        return ((windows.index_select(1, self.rows) - self.offset) / self.spread).clamp(-1e3, 1e3)


class Whitening(Scaling):
    """Also removes the correlation between channels, changing each as little as it can (ZCA).

    Current and torque both follow the motion. A fault shows in the little that they don't share, which a first layer
    would take very long to find.
    """

    mixing: Tensor

    def __init__(self, rows: list[int]) -> None:
        super().__init__(rows)
        self.register_buffer("mixing", torch.eye(len(rows)))

    def learn(self, windows: Tensor) -> None:
        super().learn(windows)
        signal = super().forward(windows).transpose(0, 1).flatten(1).double()
        variances, axes = torch.linalg.eigh(signal @ signal.T / signal.shape[1])
        self.mixing.copy_(axes / (variances + _LEAST_VARIANCE).sqrt() @ axes.T)

    def forward(self, windows: Tensor) -> Tensor:
        return self.mixing @ super().forward(windows)
