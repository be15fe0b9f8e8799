import csv
from datetime import datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from jointdx.errors import InputError
from jointdx.progress import shown_by
from jointdx.robot import as_robot
from jointdx.simulation import simulate


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def contents_of(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("preset", "sample_rate", "samples", "joints", "signals"),
    [
        ("fusion", 1024, 5120, 6, "vibration current torque position"),
        ("few-shot", 1000, 1024, 6, "current torque position"),
        ("current", 4096, 2048, 1, "current_a position"),
        ("wear", 1024, 4096, 6, "vibration current torque position speed temperature"),
        ("cobot-wear", 125, 1250, 6, "current position speed position_setpoint speed_setpoint temperature"),
        ("plant", 1024, 8192, 6, "vibration current position temperature"),
    ],
)
def test_a_preset_is_an_ordinary_data_set_marked_as_simulated(preset, sample_rate, samples, joints, signals, tmp_path):
    out = tmp_path / "new" / "data"
    rows = rows_of(simulate(preset, out, per_label=1))
    assert {(row["simulated"], float(row["sample_rate"])) for row in rows} == {("true", sample_rate)}
    assert {path.relative_to(out).as_posix() for path in out.rglob("*.parquet")} == {row["file"] for row in rows}

    table = pq.read_table(out / rows[-1]["file"])
    names = [f"j{number}" for number in range(1, joints + 1)]
    assert table.column_names == ["time", *(f"{joint}.{signal}" for joint in names for signal in signals.split())]
    assert table.schema.types == [pa.float64()] + [pa.float32()] * (table.num_columns - 1)
    assert table["time"].to_pylist() == [sample / sample_rate for sample in range(samples)]
    assert table.schema.metadata[b"jointdx.simulated"] == b"true"

    robot = as_robot(out / "robot.toml")
    assert (robot.sample_rate, list(robot.joints)) == (sample_rate, names)
    assert robot.joints["j1"].ratio == (100 if preset == "cobot-wear" else 141)
    events = {"events.csv"} if preset in ("wear", "cobot-wear", "plant") else set()
    assert {path.name for path in out.iterdir()} == {"manifest.csv", "robot.toml", "recordings", *events}


def test_a_fleet_has_robots_times_and_events(tmp_path):
    rows = rows_of(simulate("cobot-wear", tmp_path, per_label=2))
    events = rows_of(tmp_path / "events.csv")
    assert list(events[0]) == ["robot", "at", "event", "joint"]
    assert {event["robot"] for event in events} < {row["robot"] for row in rows}
    first, second = (datetime.fromisoformat(row["recorded_at"]) for row in rows[:2])
    assert (second - first).days == 182


def test_the_seed_decides_the_data_and_the_workers_do_not(tmp_path):
    for name, seed, workers in [("one", 1, 1), ("two", 1, 2), ("other", 2, 1)]:
        simulate("few-shot", tmp_path / name, per_label=2, seed=seed, workers=workers)
    one, two, other = (contents_of(tmp_path / name) for name in ("one", "two", "other"))
    assert one == two
    assert [path.name for path in one if one[path] == other[path]] == ["robot.toml"]


@pytest.mark.parametrize("name", ["manifest.csv", ".hidden"])
def test_a_folder_that_holds_a_file_is_left_alone(name, tmp_path):
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match=f"already holds {name}"):
        simulate("current", tmp_path, per_label=1)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "mine")]


def test_a_file_is_not_taken_for_the_folder(tmp_path):
    (tmp_path / "data").write_text("mine")
    with pytest.raises(InputError, match="data can't be written"):
        simulate("current", tmp_path / "data", per_label=1)
    assert (tmp_path / "data").read_text() == "mine"


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.filterwarnings("error")
def test_an_interrupted_run_leaves_nothing(workers, tmp_path):
    def interrupting(items, description, total):
        yield from items[:3]
        assert len(list(tmp_path.rglob("*.parquet"))) == 3
        assert [path.name[:11] for path in (tmp_path / "data").iterdir()] == [".unfinished"]
        raise KeyboardInterrupt

    with shown_by(interrupting), pytest.raises(KeyboardInterrupt):
        simulate("current", tmp_path / "data", per_label=20, workers=workers)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"preset": "welding"}, "no preset 'welding'. Use one of fusion, few-shot, current, wear, cobot-wear, plant"),
        ({"per_label": 0}, "count per label is 0"),
        ({"per_label": 2.5}, "count per label is 2.5"),
        ({"seed": -1}, "seed is -1"),
        ({"severity": 2}, "severity is 2"),
        ({"workers": 0}, "workers is 0"),
    ],
)
def test_an_impossible_setting_is_explained_before_anything_is_written(settings, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        simulate(**{"preset": "current", "out": tmp_path / "data"} | settings)
    assert list(tmp_path.iterdir()) == []
