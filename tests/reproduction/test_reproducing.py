import html
import logging
import re

import numpy as np
import pandas as pd
import pytest

import jointdx
from jointdx.methods import fisher_sae
from jointdx.reproduction import jobs
from tests.signals import write_dataset


@pytest.fixture(autouse=True)
def in_one_process(monkeypatch):
    monkeypatch.setattr(jobs, "processes_for", lambda _: 1)
    monkeypatch.setattr(fisher_sae, "BETAS", (1.0, 7.0))
    monkeypatch.setattr(fisher_sae, "RHOS", (0.35,))


@pytest.mark.parametrize(
    ("paper", "tables", "pictures", "published"),
    [
        ("md-ca-cnn", {"accuracy", "trials"}, 2 + 12, "95.8"),
        ("ms-secnn", {"accuracy"}, 3 + 2, "MS-SECNN"),
        ("fisher-sae", {"accuracy", "grid", "ranking", "features"}, 2 + 2 + 1 + 4, "77.57"),
    ],
)
def test_each_paper_gives_its_tables_and_an_offline_page(tmp_path, paper, tables, pictures, published):
    settings = {"steps": 2, "batch": 4}
    result = jointdx.reproduce(
        paper, tmp_path, settings=settings, trials=1, per_label=8 if paper == "fisher-sae" else 3
    )
    page = result.page.read_text()
    assert {path.stem for path in tmp_path.glob("*.csv")} == {*tables, "labels"}
    assert re.findall(r'(?:src|href)="(.{10})', page) == ["data:image"] * pictures
    assert published in page
    assert "on simulated recordings" in page
    assert "steps 2 (full:" in page
    assert "simulated" in pd.read_csv(tmp_path / "accuracy.csv").columns[0]


def hums(folder):
    """Each recording hums in its own way, and its label is arbitrary."""
    rng = np.random.default_rng(0)
    for n in range(100):
        path = folder / ("<b>$a$" if n % 2 else "healthy") / f"{n}.npy"
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, rng.uniform(1, 9, (4, 1)) * (rng.normal(size=(4, 1)) + rng.normal(size=(4, 3000))))
    return {"data": folder, "sample_rate": 1000}


def test_the_leaky_split_flatters_and_the_split_by_segment_does_not(tmp_path):
    result = jointdx.reproduce(
        "md-ca-cnn", tmp_path / "out", methods=["knn", "v-cnn"], trials=4, **hums(tmp_path / "d")
    )
    [[method, by_segment, _, leaky, *_]] = result.tables[0].rows
    assert (method, by_segment < 70, leaky > 90) == ("knn", True, True)
    assert "lack their signal: v-cnn" in result.notes[-1]
    page = result.page.read_text()
    assert "<b>" not in page
    assert "<b>$a$" in html.unescape(page)


def test_a_full_run_gives_its_time_first_and_goes_on_after_an_interruption(tmp_path, monkeypatch, caplog):
    run, finished = jobs._run_and_keep, []

    def interrupted_once(*arguments):
        assert "runs, in roughly" in caplog.text
        if len(finished) == 3:
            finished.append("interrupted")
            raise KeyboardInterrupt
        finished.append("run")
        return run(*arguments)

    monkeypatch.setattr(jobs, "_run_and_keep", interrupted_once)
    caplog.set_level(logging.WARNING)
    options = {"data": write_dataset(tmp_path / "data", 8), "methods": ["lda"], "full": True}
    with pytest.raises(KeyboardInterrupt):
        jointdx.reproduce("fisher-sae", tmp_path / "out", **options)
    jointdx.reproduce("fisher-sae", tmp_path / "out", **options)
    assert finished.count("run") == 15 * 2  # trials × loads


def test_a_run_is_not_reused_for_the_same_samples_at_another_rate(tmp_path):
    options = {**hums(tmp_path / "d"), "methods": ["knn"], "trials": 1, "per_label": 3}
    for rate, kept in (1000, 2), (1000, 2), (2000, 4):
        jointdx.reproduce("md-ca-cnn", tmp_path / "out", **options | {"sample_rate": rate})
        assert len(list(tmp_path.glob("out/.runs/*/*.json"))) == kept


def test_a_folder_with_other_files_is_left_alone(tmp_path):
    (tmp_path / "accuracy.csv").write_text("mine")
    with pytest.raises(jointdx.InputError, match="never overwritten"):
        jointdx.reproduce("fisher-sae", tmp_path)
