import json
import sys
from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import pytest

import jointdx
from jointdx.cli.app import main
from jointdx.methods.registry import METHODS, get_method
from jointdx.model.calibration import Calibration
from jointdx.recording import Stretch
from tests.methods.store_model import STORED
from tests.signals import RATE, labelled_frames, robot_frame

# Odd lengths, so that no pool, frame or FFT divides evenly. A cell is slow to export, step by step.
ARCHITECTURES = {
    "md-ca-cnn": {"window": 101, "scalogram": 21},
    "lstm": {"window": 67},
    "gru": {"window": 8},
    "ms-secnn": {"window": 101},
    "wdcnn": {"window": 101},
    "fisher-sae": {"window": 75},
}


def opened(path):
    session = onnxruntime.InferenceSession(path)
    return session, {key: json.loads(value) for key, value in session.get_modelmeta().custom_metadata_map.items()}


def test_every_network_has_an_architecture_here():
    networks = {module for name, (module, _) in METHODS.items() if hasattr(get_method(name), "NETWORK")}
    assert networks == {METHODS[name][0] for name in ARCHITECTURES}


# A large scalogram is computed in another way than a small one.
@pytest.mark.parametrize(
    ("method", "settings"), [*ARCHITECTURES.items(), ("md-ca-2d-cnn", {"window": 41, "scalogram": 103})]
)
def test_an_export_gives_our_probabilities_for_any_batch(method, settings, tmp_path):
    frames, labels = labelled_frames(3)
    frames = [frame.assign(**{"j1.temperature": 40 + frame["time"]}) for frame in frames]
    model = jointdx.train(frames, labels=labels, method=method, settings={"steps": 12, **settings})
    if hasattr(get_method(method), "add_label"):
        model = model.add_fault("j1:backlash", [frames[0] * [1, 2, 1, 1, 1, 1]])
    calibration = Calibration(0.7, np.linspace(0, 0.5, len(model.labels)).tolist())
    model = replace(model, card=replace(model.card, calibration=calibration))
    model.export(tmp_path / "m.onnx")

    session, about = opened(tmp_path / "m.onnx")
    channels, window = ["j1.current", "j1.vibration", "j2.current", "j2.vibration"], settings["window"]
    wanted = {"channels": channels, "sample_rate": pytest.approx(RATE), "window": window, "labels": model.labels}
    assert about == wanted | {"method": method, "simulated": False}
    new = [robot_frame(label, seed=70 + n, samples=window) for n, label in enumerate(labels)]
    windows = np.stack([frame[channels].to_numpy(np.float32).T for frame in new])
    scores = get_method(method).score(model.fitted, [Stretch(values, tuple(channels), RATE) for values in windows])
    ours = np.exp(calibration.log_probabilities(scores))
    assert np.ptp(ours, axis=0).max() > 0.01, "the answer must depend on the window for a match to mean anything"
    for size in 1, len(windows):
        assert session.run(["probabilities"], {"windows": windows[:size]})[0] == pytest.approx(ours[:size], abs=1e-4)
    assert b"graph.py" not in (tmp_path / "m.onnx").read_bytes(), "it names the exporter's own folders"


def test_the_commands_export_answers_as_diagnose_does_and_can_be_replaced(tmp_path, monkeypatch, capsys):
    model, out = jointdx.load_model(STORED / "fisher-sae.jdx"), tmp_path / "m.onnx"
    monkeypatch.setattr(sys, "argv", ["jointdx", "export", str(STORED / "fisher-sae.jdx"), "--out", str(out)])
    with pytest.raises(SystemExit, match="0"):
        main()
    assert str(out) in capsys.readouterr().out
    session, about = opened(out)
    recording = jointdx.read(STORED / "faint-0.5.npz")
    window = np.stack([recording[channel][: about["window"]] for channel in about["channels"]]).astype(np.float32)
    ours = model.diagnose(window, channels=about["channels"], sample_rate=about["sample_rate"]).probabilities
    [[theirs]] = session.run(None, {"windows": window[None]})
    # A diagnosis takes no probability for less than 0.001.
    assert dict(zip(about["labels"], theirs, strict=True)) == pytest.approx(ours, abs=3e-3)
    monkeypatch.setattr("jointdx.methods.networks.graph.onnx_graph", lambda *_, **__: onnx.ModelProto())
    model.export(out)
    assert not onnx.load(out).graph.node


@pytest.mark.parametrize(
    ("stored", "why"), [("auto", "auto, is not a network"), ("svm", "svm, is not"), ("health/model", "healthy")]
)
def test_what_is_no_network_is_refused(stored, why, tmp_path):
    with pytest.raises(jointdx.InputError, match=f"{why}.*--method md-ca-cnn"):
        jointdx.load_model(STORED / f"{stored}.jdx").export(tmp_path / "m.onnx")
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["cell7.jdx", "other.onnx"])
def test_no_other_file_is_replaced(name, tmp_path):
    (tmp_path / name).write_text("precious")
    with pytest.raises(jointdx.InputError, match="left as it is"):
        jointdx.load_model(STORED / "wdcnn.jdx").export(tmp_path / name)
    assert (tmp_path / name).read_text() == "precious"
