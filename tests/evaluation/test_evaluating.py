import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import balanced_accuracy_score, f1_score

import jointdx
from jointdx.evaluation import metrics
from tests.signals import QUICK, labelled_frames, robot_frame, write_dataset


def test_accuracy_and_f1_agree_with_scikit_learn():
    truth, guess = np.random.default_rng(0).choice(["a", "b", "c"], (2, 200), p=[0.6, 0.3, 0.1])
    confusion = metrics.confusion_matrix(truth, guess, ["a", "b", "c"])
    assert metrics.balanced_accuracy(confusion) == pytest.approx(balanced_accuracy_score(truth, guess))
    assert metrics.macro_f1(confusion) == pytest.approx(f1_score(truth, guess, average="macro"))


def test_a_recording_with_no_label_counts_as_wrong():
    assert metrics.balanced_accuracy(metrics.confusion_matrix(["a", "a", "b"], ["a", None, "b"], ["a", "b"])) == 0.75


def test_the_interval_is_wilsons_and_more_recordings_of_the_same_parts_do_not_narrow_it():
    truth, groups = ["a", "b"] * 10, [str(n) for n in range(20)]
    wilson = tuple(stats.binomtest(16, 20).proportion_ci(method="wilson"))
    assert metrics.accuracy_interval(0.8, truth, groups) == pytest.approx(wilson)
    assert metrics.accuracy_interval(0.8, truth * 50, groups * 50) == pytest.approx(wilson)


def test_the_paired_difference_is_a_paired_t_interval():
    hits, others = np.random.default_rng(0).random((2, 40)) < [[0.9], [0.6]]
    gain, interval = metrics.paired_difference(hits, others, ["a", "b"] * 20, [str(n) for n in range(40)])
    assert gain == pytest.approx(hits.mean() - others.mean())
    assert interval == pytest.approx(tuple(stats.ttest_rel(1.0 * hits, 1.0 * others).confidence_interval()))


def test_labels_that_go_only_with_the_part_score_at_chance():
    """Each part has a hum of its own, and its label is arbitrary: only a leak could score."""
    rng = np.random.default_rng(0)
    parts = np.repeat(np.arange(30), 5)
    hums = np.sin(rng.permutation(np.linspace(0.2, 3, 30))[parts, None] * np.arange(512))
    arrays = (3 * hums + rng.normal(size=hums.shape))[:, None]
    options = {"labels": parts % 2, "sample_rate": 1000, "settings": QUICK["auto"]}
    assert jointdx.evaluate(arrays, groups=parts, **options).scores[0].balanced_accuracy < 0.7
    assert jointdx.evaluate(arrays, **options).scores[0].balanced_accuracy > 0.8


def test_methods_are_compared_on_the_same_splits_and_the_files_give_back_the_figures(tmp_path):
    evaluation = jointdx.evaluate(
        write_dataset(tmp_path / "data"),
        methods=["auto", "md-ca-cnn"],
        settings={"steps": 4, "scalogram": 8},
        per_label=[1, 2],
        repeats=2,
    )
    evaluation.save(tmp_path / "out")
    predictions, splits = (pd.read_csv(tmp_path / "out" / f"{name}.csv") for name in ("predictions", "splits"))
    right = (predictions.label == predictions.predicted).groupby([predictions.method, predictions.per_label]).mean()
    assert {(s.method, s.per_label): s.balanced_accuracy for s in evaluation.scores} == pytest.approx(right.to_dict())
    assert [d.difference for d in evaluation.differences] == pytest.approx([*(right["auto"] - right["md-ca-cnn"])])
    assert len(predictions) == 12 * 2 * 2 * 2
    assert splits.groupby(["per_label", "repeat", "fold", "group"]).role.nunique().max() == 1
    assert set(splits.query("role == 'train' and per_label == 1").groupby(["repeat", "fold"]).size()) == {3}
    assert not evaluation.same_parts


def test_holding_out_a_column_overrides_groups_and_says_so(tmp_path):
    evaluation = jointdx.evaluate(write_dataset(tmp_path), hold_out="load", settings=QUICK["auto"])
    assert [{entry.columns["load"] for entry in trial.split.test} for trial in evaluation.trials] == [{"0"}, {"10"}]
    assert evaluation.same_parts


def test_one_recording_per_label_is_split_by_time():
    frames, labels = labelled_frames(1, samples=4000)
    evaluation = jointdx.evaluate(frames, labels=labels, settings=QUICK["auto"])
    assert (evaluation.same_parts, evaluation.scores[0].balanced_accuracy) == (True, 1)


def test_a_label_that_looks_like_a_formula_stays_text(tmp_path):
    frames = [robot_frame("healthy", seed=n) for n in range(4)]
    jointdx.evaluate(frames, labels=["ok", "=1+1"] * 2, settings=QUICK["auto"]).save(tmp_path)
    assert set(pd.read_csv(tmp_path / "predictions.csv").label) == {"healthy", "'=1+1"}


def test_the_same_samples_under_two_groups_are_refused(tmp_path):
    manifest = write_dataset(tmp_path) / "manifest.csv"
    manifest.write_text(manifest.read_text() + "run0.csv,healthy,another,0\n")
    with pytest.raises(jointdx.InputError, match=r"run0\.csv has the same samples listed under 'part0' and 'another'"):
        jointdx.evaluate(manifest)
