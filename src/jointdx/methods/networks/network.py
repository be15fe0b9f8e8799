"""What the trainer asks of a network, and the way between a network and plain data."""

import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from jointdx.arrays import BoolArray, FloatArray
from jointdx.methods.interface import Fitted
from jointdx.methods.networks.examples import Examples, as_batch
from jointdx.methods.networks.scaling import Scaling
from jointdx.methods.tiles import least_samples, tile
from jointdx.recording import Stretch

_restored: dict[int, "Network"] = {}


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """The caller's random numbers are left as they were."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


class Network(nn.Module):
    """Raw windows (batch, channels, time) -> logits (batch, labels). Its preprocessing is among its layers."""

    scaling: Scaling
    learning_rate = 2e-3
    at_once = 1024
    """A larger batch is taken in parts, to bound memory."""

    @classmethod
    def build(cls, shape: dict[str, Any], *, seed: int) -> Self:
        with seeded(seed):
            return cls(**shape)

    @classmethod
    def restore(cls, fitted: Fitted) -> Self:
        network = cls.build(fitted.description["shape"], seed=0)
        tensors = network.stored_tensors()
        if {name: t.shape for name, t in tensors.items()} != {name: a.shape for name, a in fitted.arrays.items()}:
            raise RuntimeError("The stored weights are not those of this network.")
        for name, tensor in tensors.items():
            tensor.copy_(torch.from_numpy(np.array(fitted.arrays[name])))
        return network

    @classmethod
    def score(cls, fitted: Fitted, stretches: Sequence[Stretch]) -> FloatArray:
        """Restoring takes many times as long as a window does, so the network is kept for as long as its model is."""
        if (network := _restored.get(id(fitted))) is None:
            network = _restored[id(fitted)] = cls.restore(fitted)
            weakref.finalize(fitted, _restored.pop, id(fitted), None)
        return network.stretch_scores(stretches, window=fitted.window)

    def stored_tensors(self) -> dict[str, Tensor]:
        """Views of its state, by their names in the model file."""
        return self.state_dict()

    def to_fitted(self, shape: dict[str, Any], *, window: int, **more: Any) -> Fitted:
        """``shape`` is what it was built from."""
        arrays = {name: tensor.cpu().numpy() for name, tensor in self.stored_tensors().items()}
        return Fitted({"shape": shape, **more}, arrays, window, least_samples(window))

    def learn_scaling(self, windows: Tensor) -> None:
        """Set its preprocessing from training windows."""
        self.scaling.learn(windows)

    def loss(self, windows: Tensor, labels: Tensor) -> Tensor:
        return nn.functional.cross_entropy(self(windows), labels, label_smoothing=0.05)

    def settle(self, examples: Examples, allowed: BoolArray) -> None:
        """Set whatever follows from the weights and these examples, as opposed to being learned by descent."""

    def run(self, layer: Callable[[Tensor], Tensor], windows: Sequence[FloatArray], *, window: int) -> Tensor:
        """One of its own stages on any number of windows, without learning."""
        if self.training:
            self.eval()
        device, size = next(self.buffers()).device, min(self.at_once, 32)
        with torch.no_grad():
            parts = (as_batch(windows[start : start + size], window=window) for start in range(0, len(windows), size))
            return torch.cat([layer(part.to(device)) for part in parts])

    @torch.inference_mode()
    def window_scores(self, windows: Sequence[FloatArray], *, window: int) -> FloatArray:
        """Log-probabilities: (windows, labels)."""
        return self.run(self, windows, window=window).log_softmax(1).cpu().double().numpy()

    def stretch_scores(self, stretches: Sequence[Stretch], *, window: int) -> FloatArray:
        tiles = tile(stretches, window=window)
        return tiles.mean_per_stretch(self.window_scores(tiles.views(stretches, window), window=window))
