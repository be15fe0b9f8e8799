"""Layers that hold separate weights for each joint, along their first axis, and run for all the joints at once.

A small layer spends most of its time starting up, so six abreast cost little more than one.
"""

import math

import torch
from torch import Tensor, nn

# Beyond this many values in a channel of all joints, starting up no longer counts, and one joint fits the cache better.
_ABREAST_VALUES = 1 << 17


def _uniform(*shape: int, inputs: int) -> nn.Parameter:
    """As PyTorch starts its own layers."""
    return nn.Parameter(torch.empty(shape).uniform_(-1, 1) / inputs**0.5)


class PerJointLinear(nn.Module):
    """(batch, joints, inputs) -> (batch, joints, outputs)"""

    def __init__(self, joints: int, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = _uniform(joints, outputs, inputs, inputs=inputs)
        self.bias = _uniform(joints, outputs, inputs=inputs)

    def forward(self, values: Tensor) -> Tensor:
        return torch.baddbmm(self.bias[:, None], values.transpose(0, 1), self.weight.mT).transpose(0, 1)


class PerJointConvolution(nn.Module):
    """Keeps the height and the width. A kernel of one axis runs along the width."""

    def __init__(self, joints: int, inputs: int, outputs: int, kernel: tuple[int, ...], *, gain: float) -> None:
        super().__init__()
        reached = inputs * math.prod(kernel)
        self.weight = nn.Parameter(torch.randn(joints, outputs, inputs, *kernel) * gain * (2 / reached) ** 0.5)
        self.bias = _uniform(joints, outputs, inputs=reached)
        self.filter_shape = (inputs, *(1, *kernel)[-2:])
        self.padding = [length // 2 for length in self.filter_shape[1:]]

    def forward(self, values: Tensor, joint: int | None) -> Tensor:
        """The channels of one ``joint``, or of all of them in turn."""
        weight, bias = (self.weight, self.bias) if joint is None else (self.weight[joint], self.bias[joint])
        groups = bias.shape[0] if joint is None else 1
        return torch.conv2d(values, weight.view(-1, *self.filter_shape), bias.view(-1), 1, self.padding, 1, groups)


class PerJointCnn(nn.ModuleList):
    """(batch, joints × channels, height, width) -> (batch, joints, features)"""

    def __init__(self, joints: int, layers: list[nn.Module]) -> None:
        super().__init__(layers)
        self.joints = joints

    def forward(self, values: Tensor) -> Tensor:
        # An exported graph leaves the batch open, so it can't choose.
        if not torch.compiler.is_exporting() and values.numel() // values.shape[1] * self.joints <= _ABREAST_VALUES:
            return self._features(values, None).view(len(values), self.joints, -1)
        return torch.stack([self._features(own, joint) for joint, own in enumerate(values.chunk(self.joints, 1))], 1)

    def _features(self, values: Tensor, joint: int | None) -> Tensor:
        # contiguous() would leave a lone window's strides as they are, and every later layer would take its slow way.
        values = values.clone(memory_format=torch.channels_last)
        for layer in self:
            values = layer(values, joint) if isinstance(layer, PerJointConvolution) else layer(values)
        return values.flatten(1)
