"""What holds for every method in the registry. A variant that only changes settings takes the shorter tests."""

import json

import numpy as np
import pytest

import jointdx
from jointdx.io import table
from jointdx.methods.registry import METHODS
from tests.methods.store_model import STORED, answer
from tests.signals import QUICK, TONES_HZ, in_a_row, labelled_frames, robot_frame

FIRST_OF_EACH_MODULE = list({module: name for name, (module, _) in reversed(METHODS.items())}.values())
per_module = pytest.mark.parametrize("name", FIRST_OF_EACH_MODULE)
CLASSICAL = [name for name, (module, _) in METHODS.items() if module == "classical"]


def train(method, frames, labels, **options):
    return jointdx.train(frames, labels=labels, method=method, settings=QUICK[method], **options)


def accuracy(model, frames, labels):
    return np.mean([found.label == label for found, label in zip(jointdx.diagnose(model, frames), labels, strict=True)])


@pytest.fixture(scope="module", params=METHODS)
def method(request):
    return request.param


@pytest.fixture(scope="module")
def trained(method):
    return train(method, *labelled_frames())


def test_it_finds_the_faulty_joint_in_new_recordings(trained):
    assert accuracy(trained, *labelled_frames(10, seed=1)) >= 0.9


@per_module
def test_shuffled_labels_score_at_chance(name):
    frames, labels = labelled_frames(30)
    shuffled = np.random.default_rng(0).permutation(labels)
    evaluation = jointdx.evaluate(frames, labels=shuffled, methods=name, settings=QUICK[name])
    # Three standard errors round a third, for 90 recordings.
    assert abs(evaluation.scores[0].balanced_accuracy - 1 / 3) < 0.15
    assert np.mean([found.confidence for trial in evaluation.trials for found in trial.diagnoses]) < 0.6


def test_the_order_of_files_and_columns_changes_no_answer(method, trained):
    frames, labels = labelled_frames()
    reordered = train(method, [frame.iloc[:, ::-1] for frame in frames[::-1]], labels[::-1])
    new = robot_frame("j2:crack", seed=77)
    assert reordered.diagnose(new.iloc[:, ::-1]) == trained.diagnose(new)


def test_the_block_size_changes_no_answer(trained, monkeypatch):
    recording = in_a_row(("healthy", 30), ("j1:pitting", 25))
    whole = trained.diagnose(recording)
    monkeypatch.setattr(table, "BLOCK_ROWS", 333)
    assert trained.diagnose(recording) == whole


def test_the_other_recordings_in_a_run_change_no_answer(trained):
    frames = [robot_frame(label, seed=5, samples=samples) for label in TONES_HZ for samples in (400, 700, 5000)]
    for frame, together in zip(frames, jointdx.diagnose(trained, frames), strict=True):
        assert together.probabilities == pytest.approx(trained.diagnose(frame).probabilities, abs=2e-4)


def test_a_saved_model_answers_as_it_did_in_memory(trained, tmp_path):
    trained.save(tmp_path / "m.jdx")
    frames, _ = labelled_frames(2, seed=2)
    assert jointdx.diagnose(tmp_path / "m.jdx", frames) == jointdx.diagnose(trained, frames)


def test_a_stored_model_still_gives_its_answers(method):
    answers = json.loads((STORED / "answers.json").read_text())[method]
    found = jointdx.diagnose(STORED / f"{method}.jdx", [STORED / name for name in answers])
    assert [*map(answer, found)] == [pytest.approx(figures, abs=0.01) for figures in answers.values()]


def test_a_stored_health_model_still_gives_its_answers():
    answers = json.loads((STORED / "health/answers.json").read_text())
    found = jointdx.diagnose(STORED / "health/model.jdx", [STORED / "health" / name for name in answers])
    assert [diagnosis.joints for diagnosis in found] == [pytest.approx(joints, rel=0.01) for joints in answers.values()]
    assert [diagnosis.status for diagnosis in found] == ["anomaly", "healthy"]


@per_module
def test_the_units_do_not_matter(name):
    def in_other_units(frames):
        return [frame * [1, 1e6, 1e-6, 1e6, 1e-6] for frame in frames]

    (frames, labels), (new_frames, new_labels) = labelled_frames(), labelled_frames(10, seed=1)
    assert accuracy(train(name, in_other_units(frames), labels), in_other_units(new_frames), new_labels) >= 0.9


@per_module
def test_one_recording_per_label_is_enough(name):
    assert accuracy(train(name, *labelled_frames(1, samples=4096)), *labelled_frames(10, seed=1, samples=2048)) >= 0.9


@per_module
def test_unequal_lengths_and_unbalanced_labels_are_not_learned(name):
    labels = ["healthy"] * 20 + ["j1:pitting", "j2:crack"] * 3
    frames = [robot_frame(x, seed=n, samples=3000 if x == "healthy" else 400 + 9 * n) for n, x in enumerate(labels)]
    new_labels = list(TONES_HZ) * 6
    new = [robot_frame(x, seed=50 + n, samples=500 if x == "healthy" else 3000) for n, x in enumerate(new_labels)]
    assert accuracy(train(name, frames, labels), new, new_labels) >= 0.85


@pytest.mark.parametrize(("samples", "rate"), [(15, 10), (20_000, 50_000)])
@per_module
def test_it_takes_short_slow_and_long_fast_arrays(name, samples, rate):
    rng = np.random.default_rng(0)
    faulty = np.arange(40) % 2 == 1
    tone = np.sin(2.5 * np.arange(samples))
    arrays = rng.normal(size=(40, 1, samples)) + 4 * faulty[:, None, None] * tone
    labels = np.where(faulty, "worn", "healthy")
    assert accuracy(train(name, arrays[:24], labels[:24], sample_rate=rate), arrays[24:], labels[24:]) >= 0.85


@pytest.mark.parametrize("name", sorted({*FIRST_OF_EACH_MODULE, *CLASSICAL}))
def test_one_short_recording_per_label_still_gives_a_model(name):
    arrays = np.random.default_rng(0).normal(size=(2, 1, 15)) * [[[1]], [[3]]]
    model = train(name, arrays, ["healthy", "worn"], sample_rate=10)
    assert [found.label for found in jointdx.diagnose(model, arrays)] == ["healthy", "worn"]
