"""The continuous wavelet transform, as a layer."""

import numpy as np
import torch
from torch import Tensor, nn

from jointdx.signal.wavelet import wavelet_bank, wavelet_scales

_FRAME_VALUES = 1 << 23


class Scalogram(nn.Module):
    """The transform's magnitude at ``size`` scales and at most ``size`` times: (..., time) -> (..., size, times).

    The times are ``hop`` samples apart, from ``hop // 2``.
    """

    taps: Tensor

    def __init__(self, window: int, size: int) -> None:
        super().__init__()
        self.hop = -(-window // size)
        bank = wavelet_bank(wavelet_scales(window, count=size))
        # The bank follows from the two sizes, so it stays out of the model file.
        taps = torch.tensor(np.concatenate([bank.real, bank.imag]), dtype=torch.float32)
        self.register_buffer("taps", taps, persistent=False)

    def forward(self, signal: Tensor) -> Tensor:
        rows = signal.flatten(0, -2)
        reach = self.taps.shape[1] // 2
        # A wavelet is blind to an offset or a slow slope, but not to the step that padding them with zeros would make.
        padded = nn.functional.pad(rows - rows.mean(-1, keepdim=True), (reach - self.hop // 2, reach), "replicate")
        frames = padded.unfold(-1, self.taps.shape[1], self.hop)
        at_once = max(1, _FRAME_VALUES // frames[0].numel())
        # How many parts there are depends on the batch, which an exported graph leaves open.
        parts = (frames,) if torch.compiler.is_exporting() else torch.split(frames, at_once)
        magnitude = torch.cat([self._magnitude(part) for part in parts])
        return magnitude.reshape(*signal.shape[:-1], *magnitude.shape[1:])

    def _magnitude(self, frames: Tensor) -> Tensor:
        real, imaginary = (frames.contiguous() @ self.taps.T).chunk(2, dim=-1)
        return (real * real + imaginary * imaginary).sqrt().transpose(1, 2)
