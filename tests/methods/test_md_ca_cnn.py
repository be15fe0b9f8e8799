import gc

import numpy as np
import pytest
import pywt
import torch
from scipy.integrate import trapezoid

import jointdx
from jointdx.methods.md_ca_cnn import DomainAttention, MdCaCnn, SourceAttention
from jointdx.methods.networks import per_joint
from jointdx.methods.networks.network import _restored
from jointdx.methods.networks.scalogram import Scalogram
from jointdx.signal.wavelet import wavelet_bank, wavelet_scales
from tests.methods.store_model import STORED
from tests.signals import labelled_frames, robot_frame


@pytest.mark.parametrize("offset", [0, 100])
@pytest.mark.parametrize("size", [32, 512])
def test_the_scalogram_equals_its_defining_integral(size, offset):
    def signal(t):
        bursts = [(0.02, 250, 70), (0.11, 150, 20), (0.27, 330, 30)]
        return sum(np.exp(-(((t - at) / width) ** 2)) * np.sin(2 * np.pi * f * t) for f, at, width in bursts)

    layer = Scalogram(512, size)
    ours = layer(torch.tensor(signal(np.arange(512)) + offset, dtype=torch.float32)[None])[0].numpy()
    assert ours.shape == (size, size)
    t = np.arange(-400, 900, 0.1)
    for row in range(0, size, size // 16):
        a, b = wavelet_scales(512, count=size)[row], np.arange(512)[layer.hop // 2 :: layer.hop][:: size // 32, None]
        mother = np.exp(6j * (t - b) / a - ((t - b) / a) ** 2 / 2) / np.sqrt(2 * np.pi)
        integral = trapezoid((signal(t) + offset) * mother.conj(), t) / abs(a)
        assert ours[row, :: size // 32] == pytest.approx(abs(integral), abs=1e-3)


def test_the_scalogram_agrees_with_pywavelets():
    signal = np.hanning(512) * np.sin(0.1 * np.arange(512) + 2e-4 * np.arange(512) ** 2)
    scales = wavelet_scales(512, count=512)[300::20]
    # Its complex Morlet with bandwidth 2 is ours. It scales by 1/√a, and its samples lie half a step later.
    theirs = abs(pywt.cwt(signal, scales, f"cmor2.0-{6 / (2 * np.pi)}", precision=16)[0]) / np.sqrt(scales)[:, None]
    ours = Scalogram(512, 512)(torch.tensor(signal, dtype=torch.float32)[None])[0, 300::20].numpy()
    assert ours.max() > 0.4
    assert (ours[:, 1:] + ours[:, :-1]) / 2 == pytest.approx(theirs[:, 1:], abs=0.01)


def by_the_whole_bank(signals, layer):
    bank = wavelet_bank(wavelet_scales(signals.shape[1], count=layer.size))
    padded = np.pad(signals - signals.mean(1, keepdims=True), [(0, 0), (bank.shape[1] // 2,) * 2], "edge")
    frames = np.lib.stride_tricks.sliding_window_view(padded, bank.shape[1], axis=1)[:, layer.hop // 2 :: layer.hop]
    return abs(np.tensordot(frames, bank, (2, 1))).mT


@pytest.mark.parametrize("size", [64, 512])
def test_every_scale_is_within_a_percent_of_its_own_peak_for_tones_impulses_and_noise(size):
    tones = np.sin(2 * np.pi * np.geomspace(0.004, 0.49, 8)[:, None] * np.arange(512) + 1)
    signals = np.vstack([tones, np.eye(512)[[1, 255]], np.random.default_rng(0).normal(size=(2, 512))])
    layer = Scalogram(512, size)
    ours, exact = layer(torch.tensor(signals, dtype=torch.float32)).numpy(), by_the_whole_bank(signals, layer)
    assert (abs(ours - exact).max(2) < 0.01 * exact.max(2)).all()


@pytest.mark.parametrize(("window", "size"), [(512, 64), (512, 512), (101, 21), (301, 203), (8, 2), (15, 1024)])
def test_the_scalograms_shortcuts_lose_nothing_of_the_bank_beside_a_strong_slow_motion(window, size):
    signals = np.random.default_rng(0).normal(size=(3, window)) + 30 * np.sin(np.arange(window) / 150)
    layer = Scalogram(window, size)
    assert (
        abs(layer(torch.tensor(signals, dtype=torch.float32)).numpy() - by_the_whole_bank(signals, layer)).max() < 2e-3
    )


def test_joints_answer_the_same_abreast_as_one_by_one(monkeypatch):
    network, windows = MdCaCnn([[0, 1], [2, 3], [4]], labels=3, window=64, scalogram=16), torch.randn(2, 5, 64)
    abreast = network(windows)
    monkeypatch.setattr(per_joint, "_ABREAST_VALUES", 0)
    assert torch.allclose(network(windows), abreast, atol=1e-5)


def test_a_network_is_restored_once_and_goes_with_its_model():
    model, before = jointdx.load_model(STORED / "md-ca-cnn.jdx"), set(_restored)
    model.diagnose(STORED / "faint-0.5.npz")
    [key] = set(_restored) - before
    network = _restored[key]
    model.diagnose(STORED / "faint-0.25.npz")
    assert _restored[key] is network
    del model
    gc.collect()
    assert key not in _restored


def with_weights(block):
    """Averages of (1, 2) then give scores of sigmoid(0) = 1/2 and sigmoid(ln 3) = 3/4."""
    linear = block.weights.linear
    linear.weight.data = torch.tensor([[[2.0, -1.0], [0.0, 1.0]]])
    linear.bias.data = torch.tensor([[0.0, np.log(3) - 2]], dtype=torch.float32)
    return block


# e^0.5 and e^0.75, over their sum
WEIGHTS = np.array([0.437823, 0.562177])


def test_block_1_scales_both_inputs_by_weights_from_their_mean_average():
    signal = torch.tensor([[[[0.0, 1.0]], [[1.0, 5.0]]]])  # averages 0.5 and 3
    scalogram = torch.tensor([[[[1.0, 2.0]], [[0.0, 2.0]]]])  # averages 1.5 and 1
    with torch.no_grad():
        new_signal, new_scalogram = with_weights(SourceAttention(1, 2))([signal, scalogram])
    assert new_signal.numpy() == pytest.approx(signal.numpy() * WEIGHTS[:, None, None], abs=1e-5)
    assert new_scalogram.numpy() == pytest.approx(scalogram.numpy() * WEIGHTS[:, None, None], abs=1e-5)


def test_block_2_scales_each_domain_by_weights_from_their_averages():
    features = torch.tensor([[[[0.0, 2.0], [1.0, 3.0]]]])
    with torch.no_grad():
        weighted = with_weights(DomainAttention(1))(features)
    assert weighted.numpy() == pytest.approx(features.numpy() * WEIGHTS[:, None], abs=1e-5)


def test_joints_may_have_different_signals_and_the_papers_size_takes_a_step():
    network = MdCaCnn([[0, 1, 2], [3]], labels=7, window=512, scalogram=512)
    logits = network(torch.randn(2, 4, 512))
    logits.square().sum().backward()
    assert logits.shape == (2, 7)
    assert all(parameter.grad.isfinite().all() for parameter in network.parameters())


@pytest.mark.parametrize(
    ("method", "parts"),
    [
        ("md-ca-cnn", {"source_attention", "time_cnn", "scalogram_cnn", "domain_attention"}),
        ("md-ca-1d-cnn", {"source_attention", "time_cnn"}),
        ("md-ca-2d-cnn", {"source_attention", "scalogram_cnn"}),
        ("md-cnn", {"time_cnn", "scalogram_cnn"}),
        ("v-cnn", {"time_cnn"}),
    ],
)
def test_an_ablation_lacks_the_parts_that_the_paper_removes(method, parts):
    frames, labels = labelled_frames(1)
    arrays = jointdx.train(frames, labels=labels, method=method, settings={"steps": 1}).fitted.arrays
    assert {name.split(".")[2] for name in arrays if name.startswith("extractors")} == {*parts, "project"}


def test_a_single_source_network_reads_that_source_alone():
    frames, labels = labelled_frames(6)
    model = jointdx.train(frames, labels=labels, method="v-cnn", settings={"steps": 5})
    answers = [model.diagnose(robot_frame(label, seed=9)).probabilities for label in ("healthy", "j1:pitting")]
    assert answers[0] == answers[1]
    with pytest.raises(jointdx.InputError, match="reads torque alone"):
        jointdx.train(frames, labels=labels, method="t-cnn")
