"""Fisher-SAE: a stacked sparse autoencoder on the spectrum, whose best features by Fisher's criterion are classified.

docs/fisher-sae.md lists the choices made where the text is silent.
"""

import warnings
from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import cast

import torch
from torch import Tensor, nn

from jointdx.arrays import BoolArray, FloatArray, IntArray
from jointdx.channels import evidence_rows
from jointdx.errors import InputError
from jointdx.methods.interface import Fitted, HeldOut, Settings
from jointdx.methods.networks.examples import Examples
from jointdx.methods.networks.network import Network
from jointdx.methods.networks.scaling import Scaling
from jointdx.methods.networks.trainer import TRAINING, merit, planned_steps, train_network
from jointdx.progress import track
from jointdx.recording import Stretch
from jointdx.robot import Robot

VERSION = 1
DEFAULTS: Settings = {
    "window": 2048,
    "beta": 7.0,
    "rho": 0.35,
    "search": ("off", "on"),
    "features": 60,
    "keep": ("top", "bottom"),
    **TRAINING,
}
BETAS, RHOS = (1.0, 4.0, 7.0, 10.0), (0.05, 0.2, 0.35, 0.5)

_HIDDEN = (512, 256)
_MOST_INPUTS = 8192
_WEIGHT_DECAY = 1e-4
_DROPOUT = 0.1
_COMMON_FACTORS = 6
_RANKED_WINDOWS = 3000


def kl_penalty(activations: Tensor, *, rho: float) -> Tensor:
    """Σⱼ KL(ρ ‖ ρⱼ), where ρⱼ is unit j's mean activation over the batch."""
    mean = activations.mean(0).clamp(1e-6, 1 - 1e-6)
    return (rho * (rho / mean).log() + (1 - rho) * ((1 - rho) / (1 - mean)).log()).sum()


def fisher_scores(features: Tensor, labels: Tensor) -> Tensor:
    """Per feature, Σᵢ mᵢ(μᵢ − μ)² over the mean squared distance from the label's own mean."""
    member = nn.functional.one_hot(labels).to(features.dtype)
    counts = member.sum(0)
    means = member.T @ features / counts.clamp(min=1)[:, None]
    between = counts @ (means - features.mean(0)).square()
    return between / ((features - means[labels]).square().mean(0) + 1e-12)


class SparseAutoencoder(nn.Module):
    """h = σ(Wx + b), decoded with the same weights: y = σ(hWᵀ + c)."""

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.encoder = nn.Linear(inputs, hidden)
        self.decoder_bias = nn.Parameter(torch.zeros(inputs))

    def forward(self, inputs: Tensor) -> Tensor:
        # Centring only renames the bias, but spares descent from undoing an offset of one half on every input.
        return self.encoder(inputs - 0.5).sigmoid()

    def cost(self, inputs: Tensor, *, beta: float, rho: float, decay: float) -> Tensor:
        hidden = self(inputs)
        decoded = (hidden @ self.encoder.weight + self.decoder_bias).sigmoid()
        reconstruction = (decoded - inputs).square().sum(1).mean() / 2
        # The paper's decay is γ/2 over two layers, which here are one matrix.
        return reconstruction + beta * kl_penalty(hidden, rho=rho) + decay * self.encoder.weight.square().sum()


class FisherSae(Network):
    learning_rate = 1e-3
    taper: Tensor
    centre: Tensor
    spread: Tensor
    fisher: Tensor
    selected: Tensor

    def __init__(self, rows: list[int], labels: int, window: int, features: int, keep: str) -> None:
        super().__init__()
        inputs, self.keep_top = len(rows) * window, keep == "top"
        self.scaling = Scaling(rows)
        self.register_buffer("taper", torch.hann_window(window), persistent=False)
        self.register_buffer("centre", torch.zeros(inputs))
        self.register_buffer("spread", torch.ones(inputs))
        self.stack = nn.Sequential(SparseAutoencoder(inputs, _HIDDEN[0]), SparseAutoencoder(*_HIDDEN))
        self.head = nn.Linear(_HIDDEN[1], labels)
        self.register_buffer("fisher", torch.zeros(_HIDDEN[1]))
        self.register_buffer("selected", torch.arange(features))
        self.classifier = nn.Linear(features, labels).requires_grad_(False)

    def forward(self, windows: Tensor) -> Tensor:
        return self.classifier(self.features(windows)[:, self.selected])

    def features(self, windows: Tensor) -> Tensor:
        return self.stack(self.spectrum(windows))

    def spectrum(self, windows: Tensor) -> Tensor:
        """Between 0 and 1, like the decoder's output. All bins are kept, mirrored, as the paper's layer sizes need."""
        return ((self._log_magnitude(windows) - self.centre) / self.spread).sigmoid()

    def learn_scaling(self, windows: Tensor) -> None:
        super().learn_scaling(windows)
        magnitudes = self._log_magnitude(windows)
        self.centre.copy_(magnitudes.mean(0))
        spread = magnitudes.std(0, correction=0) + 0.01
        self.spread.copy_(spread / _informativeness((magnitudes - self.centre) / spread))

    def pretext(self, windows: Tensor, labels: Tensor, *, depth: int, beta: float, rho: float) -> Tensor:
        """One layer's cost, on what the layers below make of the windows."""
        with torch.no_grad():
            inputs = self.stack[:depth](self.spectrum(windows))
        return cast(SparseAutoencoder, self.stack[depth]).cost(inputs, beta=beta, rho=rho, decay=_WEIGHT_DECAY)

    def loss(self, windows: Tensor, labels: Tensor) -> Tensor:
        """Fine-tuning goes through a softmax head on all the features."""
        spectrum = self.spectrum(windows)
        kept = torch.rand(spectrum.shape).to(spectrum.device) > _DROPOUT
        spectrum = 0.5 + (spectrum - 0.5) * kept / (1 - _DROPOUT)
        return nn.functional.cross_entropy(self.head(self.stack(spectrum)), labels)

    def settle(self, examples: Examples, allowed: BoolArray) -> None:
        """Rank the features, and fit a softmax classifier to the chosen ones."""
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression

        rows = examples.spread(allowed, at_most=_RANKED_WINDOWS)
        features = self.run(self.features, examples.views(rows), window=examples.window).cpu()
        self.fisher.copy_(fisher_scores(features, torch.from_numpy(examples.labels[rows]).long()))
        self.selected.copy_(self.fisher.argsort(descending=self.keep_top, stable=True)[: len(self.selected)])
        chosen = features[:, self.selected.cpu()].double().numpy()
        centre, spread = chosen.mean(0), chosen.std(0) + 1e-4
        # The top features all tell the easy labels apart. The hard ones need their small differences, so the
        # penalty is light.
        softmax = LogisticRegression(C=100, class_weight="balanced", max_iter=300)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            softmax.fit((chosen - centre) / spread, examples.labels[rows])
        weights = softmax.coef_ / spread
        # With two labels scikit-learn gives the second's row alone, against a first of zeros.
        rows_given = slice(-len(weights), None)
        self.classifier.weight.zero_()[rows_given].copy_(torch.from_numpy(weights))
        self.classifier.bias.zero_()[rows_given].copy_(torch.from_numpy(softmax.intercept_ - weights @ centre))

    def _log_magnitude(self, windows: Tensor) -> Tensor:
        tapered = self.scaling(windows) * self.taper
        # In single precision, ONNX Runtime's FFT blurs the faint bins unless its length is a power of two.
        spectrum = torch.fft.fft(tapered.double() if torch.compiler.is_exporting() else tapered)
        return (spectrum.abs().to(tapered.dtype) + 1e-4).log().flatten(1)


def _informativeness(standard: Tensor) -> Tensor:
    """Per bin, near 1 if it moves together with other bins, and near 0 if it is noise alone. No label has a say.

    Most bins of a current's spectrum are noise, and at full weight they are what the autoencoder learns by heart.
    """
    _, axes = torch.linalg.eigh(standard @ standard.T)
    shared = (axes[:, -_COMMON_FACTORS:].T @ standard).square().sum(0) / len(standard)
    return (shared / (shared + 0.1)).square().clamp(min=1e-3)


NETWORK = FisherSae


def fit(
    stretches: Sequence[Stretch], labels: IntArray, groups: IntArray, robot: Robot, settings: Settings
) -> tuple[Fitted, HeldOut]:
    if not (0 < settings["rho"] < 1 and settings["features"] <= _HIDDEN[1]):
        raise InputError("fisher-sae takes a rho between 0 and 1, and at most 256 features. Change the setting.")
    rows = evidence_rows(stretches[0].channels)
    examples = Examples.for_training(
        stretches, labels, groups, {**settings, "window": min(settings["window"], _MOST_INPUTS // len(rows))}
    )
    shape = examples.shape | {"rows": rows, "features": settings["features"], "keep": settings["keep"]}

    def trained(beta: float, rho: float) -> tuple[FisherSae, HeldOut]:
        network = FisherSae.build(shape, seed=settings["seed"])
        network.learn_scaling(examples.sample(1024))
        own = {**settings, "beta": beta, "rho": rho}
        for depth in range(len(_HIDDEN)):
            pretext = partial(network.pretext, depth=depth, beta=beta, rho=rho)
            steps = max(planned_steps(examples, settings) // 4, 1)
            train_network(network, examples, {**own, "steps": steps}, pretext=pretext)
        return network, train_network(network, examples, own)

    if settings["search"] == "off":
        network, held_out = trained(settings["beta"], settings["rho"])
        return network.to_fitted(shape, window=examples.window), held_out
    if not examples.is_held.any():
        raise InputError("The search needs recordings to hold out, and no label has any to spare. Set search=off.")
    grid, best = [], -1.0
    for beta, rho in track(list(product(BETAS, RHOS)), "Searching"):
        tried, held = trained(beta, rho)
        grid.append({"beta": beta, "rho": rho, "accuracy": held.accuracy})
        if (latest := merit(held)) > best:
            best, network, held_out, chosen = latest, tried, held, grid[-1]
    return network.to_fitted(shape, window=examples.window, grid=grid, chosen=chosen), held_out


def score(fitted: Fitted, stretches: Sequence[Stretch]) -> FloatArray:
    return FisherSae.score(fitted, stretches)


def selected_features(fitted: Fitted, stretches: Sequence[Stretch]) -> FloatArray:
    """Of each stretch's first window: (stretches, features)."""
    network = FisherSae.restore(fitted)
    windows = [stretch.values[:, : fitted.window] for stretch in stretches]
    return network.run(network.features, windows, window=fitted.window)[:, network.selected].numpy()
