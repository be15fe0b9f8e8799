"""The peer: MD-CA-CNN as one would write it from the paper, in stock PyTorch layers.

Its weights have the names of ours, so both can start from the same ones and must then give the same logits.
"""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from jointdx.methods.networks.network import Network
from jointdx.signal.wavelet import wavelet_bank, wavelet_scales


class Attention(nn.Module):
    def __init__(self, channels):
        super().__init__()
        self.weights = nn.ModuleDict({"linear": nn.Linear(channels, channels)})

    def forward(self, averages):
        return self.weights["linear"](averages).sigmoid().softmax(1)


def cnn(convolution, kernel, first_pool, last_pool):
    def block(inputs, outputs):
        return convolution(inputs, outputs, kernel, padding="same"), nn.ReLU(inplace=True)

    return nn.Sequential(*block(3, 8), *block(8, 8), first_pool, *block(8, 16), *block(16, 16), last_pool, nn.Flatten())


class Extractor(nn.Module):
    def __init__(self):
        super().__init__()
        self.source_attention, self.domain_attention = Attention(3), Attention(2)
        self.time_cnn = cnn(nn.Conv1d, 7, nn.MaxPool1d(4), nn.AdaptiveMaxPool1d(16))
        self.scalogram_cnn = cnn(nn.Conv2d, 3, nn.MaxPool2d(2), nn.AdaptiveMaxPool2d((8, 2)))
        self.project = nn.Linear(512, 64)

    def forward(self, signal, image):
        weights = self.source_attention((signal.mean(2) + image.mean((2, 3))) / 2)
        signal, image = signal * weights[:, :, None], image * weights[:, :, None, None]
        features = torch.stack([self.time_cnn(signal), self.scalogram_cnn(image)], dim=1)
        return self.project((features * self.domain_attention(features.mean(2))[:, :, None]).flatten(1))


class PlainNetwork(Network):
    """A copy of ``ours``, for joints of three sources each. Its base class only lets our trainer take it."""

    def __init__(self, ours, *, window):
        super().__init__()
        state = ours.stored_tensors()
        self.offset, self.spread = state.pop("scaling.offset"), state.pop("scaling.spread")
        self.background, self.rows = state.pop("background"), ours.scaling.rows
        size = self.background.shape[1]
        self.hop, bank = window // size, wavelet_bank(wavelet_scales(window, count=size))
        taps = torch.tensor(np.concatenate([bank.real, bank.imag]), dtype=torch.float32)
        self.register_buffer("taps", taps, persistent=False)
        self.extractors = nn.ModuleList(Extractor() for _ in range(len(self.rows) // 3))
        self.classifier = nn.Linear(ours.classifier.in_features, ours.classifier.out_features)
        self.load_state_dict(state)

    def forward(self, windows):
        signal = (windows[:, self.rows] - self.offset) / self.spread
        image = (self.scalogram(signal) / self.background).log1p()
        joints = zip(self.extractors, signal.split(3, 1), image.split(3, 1), strict=True)
        return self.classifier(torch.cat([extractor(*inputs) for extractor, *inputs in joints], dim=1))

    def scalogram(self, signal):
        """A strided convolution: at the default size it beats both an FFT and a product with unfolded frames."""
        reach = self.taps.shape[1] // 2
        padded = functional.pad(signal - signal.mean(2, keepdim=True), (reach - self.hop // 2, reach), "replicate")
        parts = functional.conv1d(padded.flatten(0, 1)[:, None], self.taps[:, None], stride=self.hop)
        real, imaginary = parts[..., : signal.shape[2] // self.hop].unflatten(0, signal.shape[:2]).chunk(2, dim=2)
        return (real**2 + imaginary**2).sqrt()
