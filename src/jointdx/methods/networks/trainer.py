"""The one trainer: seeded, balanced over labels, stopped early on held-out groups, and resumable."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from jointdx.arrays import IntArray
from jointdx.errors import InputError
from jointdx.methods.interface import Fitted, HeldOut, Settings
from jointdx.methods.networks.checkpoint import Checkpoint, Run, Schedule
from jointdx.methods.networks.examples import Examples, Sampler
from jointdx.methods.networks.network import Network, seeded
from jointdx.progress import track

TRAINING: Settings = {"steps": 0, "batch": 32}
"""Every network's settings. With 0 steps, the size of the data sets their number."""

Loss = Callable[[Tensor, Tensor], Tensor]

_EPOCHS, _LEAST_STEPS, _MOST_STEPS = 10, 1000, 6000
_WARM_UP_STEPS = 20
_FINISHING_SHARE = 0.3
_CHECKS = 10
_PATIENCE = 4
_HELD_OUT_WINDOWS = 600
# Fewer groups would pick the best step by luck.
_LEAST_GROUPS_TO_STOP = 20


def planned_steps(examples: Examples, settings: Settings) -> int:
    by_size = _EPOCHS * len(examples.labels) // settings["batch"]
    return settings["steps"] or min(max(by_size, _LEAST_STEPS), _MOST_STEPS)


def fit_network(
    kind: type[Network], examples: Examples, settings: Settings, **own_shape: Any
) -> tuple[Fitted, HeldOut]:
    """``kind`` is built from the number of ``labels``, the ``window`` and its ``own_shape``."""
    shape = examples.shape | own_shape
    network = kind.build(shape, seed=settings["seed"])
    network.learn_scaling(examples.sample())
    held_out = train_network(network, examples, settings)
    return network.to_fitted(shape, window=examples.window), held_out


def train_network(network: Network, examples: Examples, settings: Settings, *, pretext: Loss | None = None) -> HeldOut:
    """Learn on most groups until the rest stop improving, then finish on all of them at a falling rate.

    Faults are recorded too rarely to leave a quarter of them out for good. A ``pretext`` is a loss to pre-train on,
    in the place of the network's own: it never sees the held-out groups.
    """
    device = _checked_device(settings["device"])
    network.to(device)
    held = examples.spread(examples.is_held & (pretext is None), at_most=_HELD_OUT_WINDOWS)
    stops_early = len(np.unique(examples.groups[held])) >= _LEAST_GROUPS_TO_STOP
    searching = Sampler(examples, ~examples.is_held)
    finishing = searching if pretext else Sampler(examples, examples.everything)
    steps = planned_steps(examples, settings)
    finishing_steps = int(_FINISHING_SHARE * steps)
    between_checks = max((steps - finishing_steps) // _CHECKS, 1)

    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.01, fused=True)
    run = Run(network, optimiser, Schedule(steps - finishing_steps, steps), torch.zeros(0, examples.shape["labels"]))
    checkpoint = Checkpoint(run, examples, settings)
    checkpoint.resume()
    plan = run.schedule
    for step in track(range(plan.step + 1, plan.end + 1), "Training"):
        if step > plan.end:
            break
        rate = min(step / _WARM_UP_STEPS, (plan.end + 1 - step) / (finishing_steps + 1), 1)
        optimiser.param_groups[0]["lr"] = rate * network.learning_rate
        # Each step has its own random numbers, so a resumed run is the same as an unbroken one.
        rng = np.random.default_rng([settings["seed"], step])
        windows, labels = (searching if step <= plan.turn else finishing).draw(settings["batch"], rng)
        with seeded(int(rng.integers(2**63))):
            _descend(network, optimiser, pretext or network.loss, windows.to(device), labels.to(device))
        plan.step = step
        if len(held) and (step == plan.turn or (stops_early and step < plan.turn and step % between_checks == 0)):
            _check(network, run, examples, held)
            if step - plan.best_step >= _PATIENCE * between_checks:
                plan.turn, plan.end = step, step + finishing_steps
            if step == plan.turn:
                network.load_state_dict(run.best_weights)
        checkpoint.save_if_due()
    if pretext is None:
        network.settle(examples, examples.everything)
    network.cpu()
    return HeldOut(run.best_scores.numpy(), examples.labels[held], examples.groups[held])


def merit(held_out: HeldOut) -> float:
    """The mean probability of the right label: steadier than accuracy, and less swayed by outliers than the loss."""
    right = np.exp(held_out.scores[np.arange(len(held_out.labels)), held_out.labels])
    return float(np.average(right, weights=held_out.weights))


def _descend(network: Network, optimiser: torch.optim.Optimizer, loss: Loss, windows: Tensor, labels: Tensor) -> None:
    network.train()
    optimiser.zero_grad()
    # Even parts, since a last one of a window or two has no pairs to compare, and nothing to normalise by.
    parts = -(-len(labels) // network.at_once)
    for own_windows, own_labels in zip(windows.tensor_split(parts), labels.tensor_split(parts), strict=True):
        torch.autograd.backward(loss(own_windows, own_labels) * (len(own_labels) / len(labels)))
    nn.utils.clip_grad_norm_(network.parameters(), 1.0)
    optimiser.step()


def _check(network: Network, run: Run, examples: Examples, held: IntArray) -> None:
    network.settle(examples, ~examples.is_held)
    scores = network.window_scores(examples.views(held), window=examples.window)
    if not np.isfinite(scores).all():
        raise InputError("The network's scores are no longer numbers. Check its layers, or try another seed.")
    if (latest := merit(HeldOut(scores, examples.labels[held], examples.groups[held]))) > run.schedule.best_merit:
        run.schedule.best_merit, run.schedule.best_step = latest, run.schedule.step
        run.best_scores, run.best_weights = torch.from_numpy(scores), deepcopy(network.state_dict())


def _checked_device(name: str) -> torch.device:
    try:
        # There and back, since some of its devices hold no values.
        torch.zeros(1, device=name).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(f"PyTorch has no device {name!r} here. Use cpu, or a GPU that it supports (cuda).") from error
    return torch.device(name)
