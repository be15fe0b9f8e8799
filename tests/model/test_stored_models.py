"""Every later release must open what store_models.py made, and keep what it promised."""

import json

import pandas as pd
import pytest

import jointdx
from tests.model.store_models import STORED, answers_of

# Its answers were wrong, so it has a test of its own.
ZERO_EFFORTS = STORED / "format-1" / "zero-efforts"
FOLDERS = sorted(set(STORED.glob("*/*")) - {ZERO_EFFORTS})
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


def test_a_model_whose_efforts_were_all_zero_vouches_for_nothing():
    [found] = jointdx.diagnose(ZERO_EFFORTS / "model.jdx", ZERO_EFFORTS)
    assert found.status == "cannot_judge"
    assert "no signal that could show a fault" in found.reason


@pytest.mark.parametrize(("name", "status"), [("healthy-1-900", "healthy"), ("j2-crack-1-901", "fault")])
def test_a_model_that_read_a_flag_judges_logs_in_which_it_stays_at_zero(name, status):
    folder = STORED / "format-1" / "flags"
    log = pd.read_parquet(folder / f"{name}.parquet").assign(Robot_ProtectiveStop=0)
    assert jointdx.load_model(folder / "model.jdx").diagnose(log).status == status
