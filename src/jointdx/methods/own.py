"""A user's own method, ``file.py:Name``: a PyTorch module or a scikit-learn classifier.

It can be evaluated but not saved, since opening a model runs no code.
"""

import runpy
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, cast

from torch import Tensor, nn

from jointdx.arrays import FloatArray, IntArray
from jointdx.channels import evidence_rows
from jointdx.errors import InputError
from jointdx.methods import classical
from jointdx.methods.interface import Fitted, HeldOut, Method, Settings
from jointdx.methods.networks.examples import Examples
from jointdx.methods.networks.network import Network
from jointdx.methods.networks.scaling import Scaling
from jointdx.methods.networks.trainer import TRAINING, train_network
from jointdx.methods.tiles import least_samples
from jointdx.recording import Stretch
from jointdx.robot import Robot


def load_own_method(name: str) -> Method:
    file, _, attribute = name.rpartition(":")
    if not Path(file).is_file():
        raise InputError(f"{file} doesn't exist. Give the method as path/to/file.py:Name.")
    found = _contents(Path(file).resolve(), Path(file).stat().st_mtime_ns).get(attribute)
    if isinstance(found, type) and issubclass(found, nn.Module):
        return cast(Method, _OwnNetwork(name, found))
    if hasattr(found, "fit") and (hasattr(found, "predict_proba") or hasattr(found, "decision_function")):
        return cast(Method, _OwnClassifier(found() if isinstance(found, type) else found))
    raise InputError(
        f"{file} has no {attribute!r} that is a PyTorch module's class, or a scikit-learn classifier with "
        "predict_proba or decision_function. Check the name."
    )


@lru_cache(maxsize=16)
def _contents(path: Path, modified_ns: int) -> dict[str, Any]:
    sys.path.append(str(path.parent))  # so that it can import its neighbours, as a script does
    return runpy.run_path(str(path))


class _Scaled(Network):
    def __init__(self, kind: type[nn.Module], rows: list[int], window: int, labels: int) -> None:
        super().__init__()
        self.scaling, self.own = Scaling(rows), kind(len(rows), window, labels)

    def forward(self, windows: Tensor) -> Tensor:
        return self.own(self.scaling(windows))


@dataclass
class _OwnNetwork:
    name: str
    kind: type[nn.Module]
    VERSION = 1
    DEFAULTS = {"window": 512, **TRAINING}  # noqa: RUF012

    def fit(
        self, stretches: Sequence[Stretch], labels: IntArray, groups: IntArray, robot: Robot, settings: Settings
    ) -> tuple[Fitted, HeldOut]:
        examples = Examples.for_training(stretches, labels, groups, settings)
        window = examples.window
        shape = examples.shape | {"kind": self.kind, "rows": evidence_rows(stretches[0].channels)}
        try:
            network = _Scaled.build(shape, seed=settings["seed"])
            network.learn_scaling(sample := examples.sample())
            if (given := network.run(network, [sample[0].numpy()], window=window).shape) != (1, shape["labels"]):
                raise TypeError(f"one window gave the shape {tuple(given)}")
        except (TypeError, RuntimeError) as error:
            raise InputError(
                f"{self.name} doesn't fit: {error}. It is built as Name(channels, samples, labels), and must map "
                "(batch, channels, samples) to (batch, labels)."
            ) from error
        held_out = train_network(network, examples, settings)
        return Fitted({}, {}, window, least_samples(window), live=network), held_out

    def score(self, fitted: Fitted, stretches: Sequence[Stretch]) -> FloatArray:
        return fitted.live.stretch_scores(stretches, window=fitted.window)


@dataclass
class _OwnClassifier:
    classifier: Any
    VERSION = 1
    DEFAULTS = classical.ON_STATISTICS

    def fit(
        self, stretches: Sequence[Stretch], labels: IntArray, groups: IntArray, robot: Robot, settings: Settings
    ) -> tuple[Fitted, HeldOut]:
        from sklearn.base import clone

        def learn(features: FloatArray, known: IntArray) -> Any:
            classifier = clone(self.classifier, safe=False)
            if getattr(classifier, "random_state", 0) is None:
                classifier.random_state = settings["seed"]
            classifier.fit(features, known)
            return classifier

        fitted, live, held_out = classical.fit_on_statistics(stretches, labels, groups, settings, learn, _predictor)
        return replace(fitted, live=live), held_out

    def score(self, fitted: Fitted, stretches: Sequence[Stretch]) -> FloatArray:
        return classical.score_on_statistics(fitted, stretches, _predictor(fitted.live))


def _predictor(classifier: Any) -> classical.Predict:
    if hasattr(classifier, "predict_proba"):
        return lambda features: classical.scores_from_probabilities(classifier.predict_proba(features))
    return lambda features: classical.scores_from_margins(classifier.decision_function(features))
