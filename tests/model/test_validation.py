import numpy as np

import jointdx
from jointdx.methods.interface import HeldOut
from jointdx.model.calibration import calibrate
from jointdx.model.validation import validation_report, validation_sentences
from tests.signals import labelled_frames


def test_the_report_counts_errors_by_label_and_group():
    labels, groups = np.repeat([0, 0, 1, 1], 4), np.repeat(range(4), 4)
    guesses = np.r_[[0] * 8, [1] * 4, 1, 0, 0, 0]
    report = validation_report(HeldOut(np.eye(3)[guesses], labels, groups), ["healthy", "worn", "rare"], "abcd")
    assert report["labels"] == {"healthy": 1, "worn": 0.625, "rare": None}
    assert report["confusions"] == [{"label": "worn", "taken_for": "healthy", "share": 0.375}]
    sentences = " ".join(validation_sentences(report))
    assert "Of 4 held-out groups, 3 were at least 90% right. The weakest: d (25%)." in sentences
    assert "how rare would do" in sentences
    assert "More groups of worn" in sentences


def test_a_recording_with_the_wrong_label_is_pointed_out():
    frames, labels = labelled_frames(8)
    labels[0] = "j2:crack"
    model = jointdx.train(frames, labels=labels, groups=[f"run{n}" for n in range(len(frames))])
    [advice] = model.summary()["validation"]["advice"]
    assert advice.startswith("Unlike the rest of their label: run0.")


def test_few_groups_move_the_temperature_less_than_many():
    rng = np.random.default_rng(0)
    scores, labels = rng.normal(size=(600, 2)), rng.integers(0, 2, 600)
    few, many = (calibrate(HeldOut(scores, labels, np.arange(600) % n, 12)).temperature for n in (2, 600))
    assert 1 < few < 2
    assert many > 10
