"""A network as an ONNX graph, from raw windows to probabilities."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import onnx
import torch
from onnxscript import opset18 as op
from onnxscript.ir.passes.common import ClearMetadataAndDocStringPass
from torch import Tensor, nn

from jointdx.methods.networks.network import Network


class _Calibrated(nn.Module):
    lift: Tensor

    def __init__(self, network: Network, temperature: float, lift: Sequence[float]) -> None:
        super().__init__()
        self.network, self.temperature = network, temperature
        self.register_buffer("lift", torch.tensor(lift, dtype=torch.float32))

    def forward(self, windows: Tensor) -> Tensor:
        return ((self.network(windows) + self.lift) / self.temperature).softmax(1)


def onnx_graph(
    network: Network, *, channels: int, window: int, temperature: float, lift: Sequence[float]
) -> onnx.ModelProto:
    """``windows`` (batch, channels, window) -> ``probabilities`` (batch, labels), both float32."""
    with _quiet_exporter():
        program = torch.onnx.export(
            _Calibrated(network, temperature, lift).eval(),
            # A batch of one would be taken for a constant.
            (torch.zeros(2, channels, window),),
            input_names=["windows"],
            output_names=["probabilities"],
            dynamic_shapes=({0: torch.export.Dim("batch")},),
            opset_version=op.version,
            custom_translation_table={torch.ops.aten.adaptive_max_pool2d.default: _adaptive_max_pool},
            verbose=False,
        )
    assert program is not None
    # Each node carries the stack trace that made it, and with it the paths of whoever exports.
    ClearMetadataAndDocStringPass()(program.model)
    return program.model_proto


def _adaptive_max_pool(values: Any, output_size: Sequence[int]) -> tuple[Any, Any]:
    """ONNX pools only over cells of one size. Here each cell is gathered, and a short one repeats its last place."""
    for axis, length, cells in zip((-2, -1), values.shape[-2:], output_size, strict=True):
        starts, stops = np.arange(cells) * length // cells, -(-np.arange(1, cells + 1) * length // cells)
        places = np.minimum(starts[:, None] + np.arange((stops - starts).max()), stops[:, None] - 1)
        gathered = op.Gather(values, op.Constant(value=onnx.numpy_helper.from_array(places)), axis=axis)
        values = op.ReduceMax(gathered, op.Constant(value_ints=[axis]), keepdims=0)
    # PyTorch also returns where each maximum was, which only training reads.
    return values, op.Constant(value_int=0)


@contextmanager
def _quiet_exporter() -> Iterator[None]:
    """It warns of its own internals and of torchvision's absence, and a user can act on neither."""
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)
