"""MD-CA-CNN beside the same network written plainly. Both start from the same weights, on one thread."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.speed.inputs import RATE, WINDOW, simulated, windows
from benchmarks.speed.measuring import race, run_apart, show, show_profile

_KINDS = ("jointdx", "plain PyTorch", "plain PyTorch, channels last")
_SHAPE = {"joints": np.arange(18).reshape(6, 3).tolist(), "labels": 7, "window": WINDOW}


def step(options):
    for size in (32,) if options.quick else (32, 64):
        preparers = {kind: partial(stepping, kind, size) for kind in _KINDS}
        show(
            f"A training step of 32 windows, {size} × {size}",
            race(preparers, rounds=3 if options.quick else 9, calls=2),
        )
        if options.profile:
            show_profile(preparers["jointdx"], calls=10)


def fit(options):
    per_label, steps = (4, 30) if options.quick else (40, 400)
    results = {kind: run_apart(partial(fitting, kind, per_label, steps)) for kind in _KINDS}
    show(f"Training for {steps} steps on {7 * per_label} recordings, then testing on a quarter as many", results)


def window(options):
    import jointdx

    recordings = [simulated(label, seconds=5, seed=0) for label in _paper_labels()]
    model = jointdx.train(
        recordings, labels=_paper_labels(), sample_rate=RATE, method="md-ca-cnn", settings={"steps": 5}
    )
    with tempfile.TemporaryDirectory() as folder:
        model.export(graph := Path(folder, "model.onnx"))
        preparers = {kind: partial(answering, kind, model.fitted) for kind in _KINDS}
        preparers["jointdx, exported, in ONNX Runtime"] = partial(answering_exported, graph)
        show("One window, from an array to its scores", race(preparers, rounds=3 if options.quick else 15, calls=20))
    if options.profile:
        show_profile(preparers["jointdx"], calls=100)


def stepping(kind, size):
    import torch

    from jointdx.methods.networks.trainer import _descend

    batch, labels = torch.from_numpy(windows(32)), torch.arange(32) % 7
    network = _as_kind(kind, _untrained(size, batch), batch)
    optimiser = torch.optim.AdamW(network.parameters(), fused=True)
    return partial(_descend, network, optimiser, network.loss, batch, labels)


def fitting(kind, per_label, steps):
    """All go through our trainer, so they see the same batches and pay for the same validation."""
    from jointdx.methods.networks.examples import Examples
    from jointdx.methods.networks.trainer import TRAINING, train_network
    from jointdx.recording import Stretch

    labels = np.arange(7 * (per_label + per_label // 4)) % 7
    recordings = (simulated(_paper_labels()[label], seconds=5, seed=n) for n, label in enumerate(labels))
    stretches = [Stretch(np.stack(list(own.values())), tuple(own), RATE) for own in recordings]
    known = 7 * per_label
    examples = Examples(stretches[:known], labels[:known], np.arange(known), window=WINDOW, seed=0)
    new = Examples(stretches[known:], labels[known:], np.arange(known, len(labels)), window=WINDOW, seed=0)
    network = _as_kind(kind, _untrained(32, examples.sample()), examples.sample(7))

    def work():
        train_network(network, examples, {**TRAINING, "steps": steps, "seed": 0, "device": "cpu"})
        scores = network.window_scores(new.views(np.flatnonzero(new.everything)), window=WINDOW)
        return f"{np.mean(scores.argmax(1) == new.labels):.1%} of {len(scores)} new windows right"

    return work


def answering(kind, fitted):
    import torch

    from jointdx.methods.md_ca_cnn import MdCaCnn

    one = windows(1)
    network = _as_kind(kind, MdCaCnn.restore(fitted), torch.from_numpy(one)).eval()
    if kind == "jointdx":
        return partial(network.window_scores, one, window=WINDOW)
    return torch.inference_mode()(lambda: network(torch.from_numpy(one)).log_softmax(1).numpy())


def answering_exported(graph):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return partial(onnxruntime.InferenceSession(graph, options).run, None, {"windows": windows(1)})


def _paper_labels():
    from jointdx.simulation import PRESETS

    return PRESETS["fusion"].labels


def _untrained(size, sample):
    from jointdx.methods.md_ca_cnn import MdCaCnn

    network = MdCaCnn.build(_SHAPE | {"scalogram": size}, seed=0)
    network.learn_scaling(sample)
    return network


def _as_kind(kind, ours, sample):
    import torch

    from benchmarks.speed.plain_network import PlainNetwork

    torch.set_num_threads(1)
    if kind == "jointdx":
        return ours
    plain = PlainNetwork(ours, window=WINDOW)
    with torch.no_grad():
        torch.testing.assert_close(plain(sample[:2]), ours(sample[:2]), atol=1e-3, rtol=0)
    return plain.to(memory_format=torch.channels_last) if "channels last" in kind else plain
