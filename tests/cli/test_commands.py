import errno
import json
import subprocess
import sys
from importlib.metadata import version

import pytest
from typer.main import get_command

from jointdx.cli.app import app
from tests.signals import robot_frame, write_dataset


@pytest.fixture(scope="module")
def folder(tmp_path_factory, run):
    folder = tmp_path_factory.mktemp("cell")
    write_dataset(folder / "data")
    today = robot_frame("j2:crack", seed=70)
    today.to_csv(folder / "today.csv", index=False)
    today.to_parquet(folder / "[red]today.parquet")
    today.drop(columns="time").to_csv(folder / "no_clock.csv", index=False)
    (folder / "empty.csv").touch()
    done = run(folder, "train data --out m.jdx", fresh=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "needs at least 0.32 s" in done.stdout
    return folder


def test_json_has_the_contracts_fields(folder, run):
    done = run(folder, "diagnose m.jdx today.csv --json")
    [answer] = json.loads(done.stdout)
    assert done.returncode == 0
    assert answer["faults"] == [{"joint": "j2", "fault": "crack", "probability": answer["confidence"]}]
    assert answer["probabilities"]["j2:crack"] == answer["confidence"]
    expected = {"file": "today.csv", "status": "fault", "label": "j2:crack", "new_conditions": []}
    assert {key: answer[key] for key in expected} == expected
    assert answer["reason"] is None
    assert answer["novelty"] < 1
    assert answer["joints"]["j1"] < 1 < answer["joints"]["j2"]


def test_the_table_shows_names_as_they_are(folder, run):
    row = run(folder, "diagnose m.jdx [red]today.parquet").stdout.splitlines()[2]
    assert row.split()[:3] == ["[red]today.parquet", "fault", "j2:crack"]


def test_one_bad_file_does_not_stop_the_others(folder, run):
    done = run(folder, "diagnose m.jdx empty.csv today.csv gone.csv --json", fresh=True)
    assert done.returncode == 1
    assert [answer["status"] for answer in json.loads(done.stdout)] == ["cannot_judge", "fault", "cannot_judge"]
    assert [line.split()[0] for line in done.stderr.splitlines()] == ["empty.csv", "gone.csv"]


def test_training_goes_on_past_a_manifest_row_that_points_nowhere(folder, run):
    (folder / "more.csv").write_text(
        (folder / "data/manifest.csv").read_text().replace("run", "data/run") + "gone.csv,healthy,p,0\n"
    )
    done = run(folder, "train more.csv --out more.jdx --json")
    assert done.returncode == 1
    assert json.loads(done.stdout)["labels"]["healthy"] == {"recordings": 4, "groups": 2}
    assert "gone.csv doesn't exist" in done.stderr


def test_a_failed_training_leaves_the_earlier_model_whole(folder, run):
    before = (folder / "m.jdx").read_bytes()
    (folder / "lost.csv").write_text("file,label\ntoday.csv,healthy\ngone.csv,j1:wear\n")
    done = run(folder, "train lost.csv --out m.jdx")
    assert done.returncode == 2
    assert "No recording labelled j1:wear can be used: gone.csv doesn't exist" in done.stderr
    assert (folder / "m.jdx").read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("diagnose m.jdx no_clock.csv", "no_clock.csv has no time column, so its sample rate is unknown. Pass"),
        ("diagnose today.csv today.csv", "today.csv is damaged, or is not a jointdx model"),
        ("diagnose gone.jdx today.csv", "gone.jdx is not a file"),
        ("train nowhere --out n.jdx", "nowhere doesn't exist"),
        ("train data --out n.jdx --method magic", "no method called 'magic'"),
        ("train data --out n.jdx --set without=many", "without can't be 'many'"),
        ("evaluate data --hold-out speed", "no column 'speed'"),
        ("evaluate data --per-label some", "--per-label can't be 'some'"),
    ],
)
def test_wrong_input_gets_one_line_and_status_2(folder, run, arguments, message):
    done = run(folder, arguments)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert message in done.stderr


def test_evaluate_prints_its_figures_and_keeps_them(folder, run):
    done = run(folder, "evaluate data --out results", fresh=True)
    [score] = json.loads((folder / "results/evaluation.json").read_text())["scores"]
    assert score["confusion"] == [[4, 0, 0, 0], [0, 4, 0, 0], [0, 0, 4, 0]]
    assert "100.0%" in done.stdout
    assert "100.0%" in (folder / "results/report.html").read_text()


@pytest.mark.parametrize("command", get_command(app).commands)
def test_help_has_an_example(tmp_path, run, command):
    assert f"Example: jointdx {command}" in run(tmp_path, f"{command} --help").stdout


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numpy"}),
        (
            ["diagnose", "m.jdx", "today.csv", "[red]today.parquet"],
            {"sklearn", "scipy", "torch", "pandas", "matplotlib", "joblib", "distributed"},
        ),
    ],
)
def test_small_jobs_import_no_heavy_library(folder, arguments, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "jointdx", *arguments]
    imports = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "typer" in imported
    assert not imported & unwanted


def test_a_full_disk_under_the_output_gets_a_sentence(folder, run, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("jointdx.cli.tables.print_json", full)
    done = run(folder, "diagnose m.jdx today.csv --json")
    assert (done.returncode, done.stderr.split(".")[0]) == (2, "Reading or writing failed (No space left on device)")


def test_the_version_is_the_packages(tmp_path, run):
    done = run(tmp_path, "--version")
    assert (done.returncode, done.stdout) == (0, f"jointdx {version('jointdx')}\n")


def test_a_fault_is_added_on_the_command_line(folder, run):
    (folder / "two.csv").write_text("file,label\ndata/run0.csv,healthy\ndata/run4.csv,j1:pitting\n")
    assert run(folder, "train two.csv --out few.jdx --method ms-secnn --set steps=20 --set window=128").returncode == 0
    assert run(folder, "add-fault few.jdx data/run8.csv data/run9.csv --label j2:crack --out few.jdx").returncode == 0
    assert json.loads(run(folder, "diagnose few.jdx today.csv --json").stdout)[0]["label"] == "j2:crack"


def test_reproduce_runs_in_several_processes_and_prints_its_table(folder, run):
    done = run(folder, "reproduce fisher-sae --data data --method knn --method lda --trials 2 --out paper")
    assert done.returncode == 0
    assert [line.split()[0] for line in done.stdout.splitlines()[2:4]] == ["knn", "lda"]
    assert (folder / "paper/report.html").exists()
