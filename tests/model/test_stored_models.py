"""Every later release must open what store_models.py made, and keep what it promised."""

import json

import pytest

import jointdx
from tests.model.store_models import STORED, answers_of

FOLDERS = sorted(STORED.glob("*/*"))
each_model = pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: f"{folder.parent.name}-{folder.name}")


def then_and_now(folder):
    then = json.loads((folder / "answers.json").read_text())
    now = answers_of(folder / "model.jdx", folder / "manifest.csv")
    return [(then[name], now[name]) for name in then]


@each_model
def test_its_method_gives_the_same_labels_and_probabilities(folder):
    for then, now in then_and_now(folder):
        assert now["method"]["label"] == then["method"]["label"]
        assert now["method"]["probabilities"] == pytest.approx(then["method"]["probabilities"], abs=0.01)


@each_model
def test_it_finds_the_faults_that_it_found(folder):
    """Its distances may change."""
    for then, now in then_and_now(folder):
        assert now["health"]["status"] == then["health"]["status"]
        assert now["health"]["abnormal_joints"] == then["health"]["abnormal_joints"]


@each_model
def test_saved_again_it_gives_the_same_answers(folder, tmp_path):
    jointdx.load_model(folder / "model.jdx").save(tmp_path / "model.jdx")
    again, before = (answers_of(own / "model.jdx", folder / "manifest.csv") for own in (tmp_path, folder))
    assert again == before


def test_a_model_of_0_1_0_that_reads_angles_asks_to_be_trained_again():
    folder = STORED / "format-1" / "arm"
    assert all("Train it again" in found.warnings[-1] for found in jointdx.diagnose(folder / "model.jdx", folder))
