import json
import re
import shutil

import pytest

RV = "--sun-teeth 12 --planet-teeth 42 --pins 40 --crankshafts 2"


def test_frequencies_gives_the_kinematics(tmp_path, run):
    lines = json.loads(run(tmp_path, f"frequencies --speed 100 {RV} --json").stdout)
    assert {line["name"]: round(line["frequency_hz"], 2) for line in lines}["first_stage_mesh"] == 466.67
    assert "55.56" in run(tmp_path, "frequencies --speed 100 --flexspline-teeth 200 --circular-spline-teeth 202").stdout


def test_the_simulated_mark_travels_into_models_and_tables(tmp_path, run):
    assert run(tmp_path, "simulate --preset current --out data --per-label 4").returncode == 0
    assert "77.78" in run(tmp_path, "frequencies --speed 100 --robot data/robot.toml").stdout
    shutil.copy(tmp_path / "data/recordings/00001.parquet", tmp_path / "copy.parquet")
    for command in "train data --out m.jdx", "diagnose m.jdx copy.parquet", "evaluate data":
        assert "simulated data" in run(tmp_path, command).stdout
    assert json.loads(run(tmp_path, "diagnose m.jdx copy.parquet --json").stdout)[0]["simulated"] is True


def test_the_demo_shows_verdicts_beside_the_truth_and_leaves_only_its_report(tmp_path, run):
    (tmp_path / "jointdx-demo.html").write_text("mine")
    done = run(tmp_path, "demo", fresh=True)
    rows = [line.split() for line in done.stdout.splitlines() if re.match(r"robot-\d  ", line)]
    assert (done.returncode, len(rows)) == (0, 5)
    assert sum(row[1] == row[2] for row in rows) >= 3
    assert rows[1][:3] == ["robot-2", "j2:sun_pitting", "j2:sun_pitting"]
    assert "simulated data" in done.stdout
    report = tmp_path / "jointdx-demo-2.html"
    assert done.stdout.endswith(f"{report}\n")
    assert "Next step for robot-2:</strong> Inspect j2" in report.read_text()
    assert len(list(tmp_path.iterdir())) == 2
    assert (tmp_path / "jointdx-demo.html").read_text() == "mine"
    assert "never overwritten" in run(tmp_path, "demo --out .").stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("simulate --preset moon --out new", "'moon'"),
        ("simulate --preset current --out new --severity 1.5", "1.5"),
        ("frequencies --speed 100 --sun-teeth 12", "sun teeth, planet teeth, pins and crankshafts"),
    ],
)
def test_an_impossible_setting_is_refused_and_leaves_nothing(tmp_path, run, arguments, message):
    done = run(tmp_path, arguments)
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])
    assert message in done.stderr
