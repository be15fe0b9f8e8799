import numpy as np
import pytest
import torch

import jointdx
from jointdx.methods.networks import checkpoint, trainer
from jointdx.methods.networks.examples import Examples, Sampler
from jointdx.methods.networks.network import Network
from jointdx.recording import Stretch
from tests.signals import QUICK, labelled_frames


@pytest.fixture
def steps_taken(monkeypatch):
    """Counts steps, and interrupts at ``stop_at``."""
    descend, count = trainer._descend, {"steps": 0, "stop_at": None}

    def counted(*arguments):
        if count["steps"] == count["stop_at"]:
            raise KeyboardInterrupt
        count["steps"] += 1
        descend(*arguments)

    monkeypatch.setattr(trainer, "_descend", counted)
    return count


@pytest.mark.parametrize(("method", "stop_at"), [("md-ca-cnn", 9), ("ms-secnn", 17), ("fisher-sae", 15)])
def test_an_interrupted_run_goes_on_to_the_same_model(method, stop_at, steps_taken, tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoint, "SAVE_EVERY_S", 0)
    frames, labels = labelled_frames(30, samples=128)
    options = {"labels": labels, "method": method, "settings": QUICK[method] | {"steps": 20}}
    unbroken = jointdx.train(frames, **options)
    total = steps_taken["steps"]
    steps_taken.update(steps=0, stop_at=stop_at)
    with pytest.raises(KeyboardInterrupt):
        jointdx.train(frames, checkpoint=tmp_path, **options)
    steps_taken["stop_at"] = None
    resumed = jointdx.train(frames, checkpoint=tmp_path, **options)
    assert steps_taken["steps"] == total
    assert resumed.card.calibration == unbroken.card.calibration
    assert all(np.array_equal(array, resumed.fitted.arrays[name]) for name, array in unbroken.fitted.arrays.items())

    steps_taken["steps"] = 0
    jointdx.train([frame * [1, 2, 2, 2, 2] for frame in frames], checkpoint=tmp_path, **options)
    assert steps_taken["steps"] > 0.7 * total


def test_training_stops_early_once_held_out_groups_stop_improving(steps_taken, monkeypatch):
    merits = iter([0.3, 0.6, 0.5, 0.5, 0.6, 0.4])
    monkeypatch.setattr(trainer, "merit", lambda _: next(merits))
    noise = np.random.default_rng(0).normal(size=(120, 1, 32))
    jointdx.train(noise, labels=np.arange(120) % 2, sample_rate=100, method="gru", settings={"steps": 100})
    # Checks come every 7 steps. The best is the second, four more fail to beat it, and 30 steps finish.
    assert steps_taken["steps"] == 6 * 7 + 30


def test_batches_are_balanced_and_never_touch_held_out_samples():
    labels = np.array([0] * 20 + [1])
    stretches = [Stretch((1000 * n + np.arange(800, dtype=np.float32))[None], ("j1.a",), 100) for n in range(21)]
    examples = Examples(stretches, labels, np.arange(21), window=100, seed=0)
    held = np.concatenate(examples.views(np.flatnonzero(examples.is_held)), axis=None)
    windows, drawn = Sampler(examples, ~examples.is_held).draw(2000, np.random.default_rng(0))
    assert drawn.float().mean() == 0.5
    assert (held >= 20_000).any()
    assert not np.isin(windows.numpy(), held).any()


def test_a_batch_just_over_what_goes_at_once_leaves_no_window_alone(monkeypatch):
    monkeypatch.setattr(Network, "at_once", 8)
    frames, labels = labelled_frames(1)
    model = jointdx.train(frames, labels=labels, method="wdcnn", settings={"steps": 1, "batch": 9, "window": 16})
    assert np.isfinite(model.fitted.arrays["support"]).all()


def test_the_seed_decides_and_the_callers_random_numbers_are_left_alone():
    frames, labels = labelled_frames(2)
    state = torch.get_rng_state()
    models = [jointdx.train(frames, labels=labels, method="wdcnn", settings={"steps": 3}, seed=s) for s in (1, 1, 2)]
    first, again, other = (model.fitted.arrays["support"] for model in models)
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize("device", ["abacus", "meta"])
def test_a_device_that_cannot_train_is_refused(device):
    frames, labels = labelled_frames(1)
    with pytest.raises(jointdx.InputError, match=f"no device '{device}'"):
        jointdx.train(frames, labels=labels, method="lstm", device=device)


def test_phases_that_were_finished_are_not_trained_again(steps_taken, tmp_path):
    frames, labels = labelled_frames(2)
    options = {
        "labels": labels,
        "method": "fisher-sae",
        "settings": {"steps": 20, "window": 32},
        "checkpoint": tmp_path,
    }
    steps_taken["stop_at"] = 13
    with pytest.raises(KeyboardInterrupt):
        jointdx.train(frames, **options)
    steps_taken.update(steps=0, stop_at=None)
    jointdx.train(frames, **options)
    assert steps_taken["steps"] == 20  # without the five steps of each layer's pre-training
