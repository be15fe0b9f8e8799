"""Networks that label a window by its likeness to a few stored examples, and so can take a new label untrained."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from jointdx.arrays import BoolArray, IntArray
from jointdx.channels import evidence_rows
from jointdx.methods.interface import Fitted, HeldOut, Settings
from jointdx.methods.networks.examples import Examples
from jointdx.methods.networks.network import Network
from jointdx.methods.networks.scaling import Whitening
from jointdx.methods.networks.trainer import TRAINING, fit_network
from jointdx.recording import Stretch

FEW_SHOT: Settings = {"window": 1024, "shots": 5, **TRAINING}

_WINDOWS_PER_EXAMPLE = 16
# A like pair and an unlike one.
_LEAST_BATCH = 4


class FewShotNetwork(Network):
    support: Tensor
    """(labels, shots, embedding)"""

    def __init__(self, rows: list[int], labels: int, shots: int, embedding: int) -> None:
        super().__init__()
        self.scaling = Whitening(rows)
        self.register_buffer("support", torch.zeros(labels, shots, embedding))

    def embed(self, signal: Tensor) -> Tensor:
        """Scaled windows -> (batch, embedding)"""
        raise NotImplementedError

    def likeness(self, queries: Tensor, examples: Tensor) -> Tensor:
        """A logit for each pair of embeddings: (queries, examples)."""
        raise NotImplementedError

    def forward(self, windows: Tensor) -> Tensor:
        likeness = self.likeness(self.embed(self.scaling(windows)), self.support.flatten(0, 1))
        # A smooth maximum: the nearest example decides, and near ties add up.
        return likeness.reshape(-1, *self.support.shape[:2]).logsumexp(2)

    def augmented(self, windows: Tensor) -> Tensor:
        """Scaled and shifted, with the ends mirrored, so that a label's only example can be its own positive."""
        signal = self.scaling(windows)
        length, reach = signal.shape[-1], signal.shape[-1] // 8
        padded = torch.nn.functional.pad(signal, (reach, reach), "reflect")
        starts = torch.randint(2 * reach + 1, (len(signal),)).tolist()
        return torch.stack([window[:, start : start + length] for window, start in zip(padded, starts, strict=True)])

    def settle(self, examples: Examples, allowed: BoolArray) -> None:
        for label in range(len(self.support)):
            self.support[label] = self.support_from(examples, allowed & (examples.labels == label))

    def support_from(self, examples: Examples, allowed: BoolArray) -> Tensor:
        """An example is a stretch, drawn at random and embedded as the mean of its windows. Too few are reused."""
        owners = examples.tiles.owners
        drawn = np.random.default_rng(examples.seed).permutation(np.unique(owners[allowed]))
        support = []
        for owner in np.resize(drawn, self.support.shape[1]):
            views = examples.views(examples.spread(allowed & (owners == owner), at_most=_WINDOWS_PER_EXAMPLE))
            support.append(self.run(lambda w: self.embed(self.scaling(w)), views, window=examples.window).mean(0))
        return torch.stack(support)


def fit_few_shot(
    kind: type[FewShotNetwork],
    stretches: Sequence[Stretch],
    labels: IntArray,
    groups: IntArray,
    settings: Settings,
    **own_shape: Any,
) -> tuple[Fitted, HeldOut]:
    examples = Examples.for_training(stretches, labels, groups, settings)
    own_shape |= {"rows": evidence_rows(stretches[0].channels), "shots": settings["shots"]}
    return fit_network(kind, examples, {**settings, "batch": max(settings["batch"], _LEAST_BATCH)}, **own_shape)


def with_new_label(kind: type[FewShotNetwork], fitted: Fitted, stretches: Sequence[Stretch]) -> Fitted:
    network = kind.restore(fitted)
    same = np.zeros(len(stretches), np.int64)
    examples = Examples(stretches, same, same, window=fitted.window, seed=0)
    network.support = torch.cat([network.support, network.support_from(examples, examples.everything)[None]])
    return network.to_fitted(fitted.description["shape"] | {"labels": len(network.support)}, window=fitted.window)


def with_fewer_shots(fitted: Fitted, shots: int) -> Fitted:
    shots = min(shots, fitted.description["shape"]["shots"])
    description = {"shape": fitted.description["shape"] | {"shots": shots}}
    arrays = fitted.arrays | {"support": fitted.arrays["support"][:, :shots]}
    return replace(fitted, description=description, arrays=arrays)
