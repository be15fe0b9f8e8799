import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import jointdx
from jointdx.io.clock.rate import measure_clock
from jointdx.io.formats import delimited
from jointdx.robot import Robot
from tests.io.writers import DIALECTS
from tests.signals import robot_frame

CURRENT = [1.5, -2.25, 3.0, 0.125, 7.0, 8.5]
TORQUE = [10.0, 20.5, 30.0, 40.0, 50.0, 60.0]
FRAME = pd.DataFrame({"time": np.arange(6) / 100, "j2.torque": TORQUE, "j1.current": CURRENT})
CLEAN = FRAME.to_csv(index=False)
DATES = pd.Timestamp("2027-01-02 10:00") + pd.to_timedelta(FRAME.time, unit="s")


def assert_is_the_frame(recording):
    assert recording.channels == ("j1.current", "j2.torque")
    assert recording.values.tolist() == [CURRENT, TORQUE]
    assert recording.sample_rate == pytest.approx(100, rel=1e-4)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, dialect):
    (tmp_path / "a.csv").write_bytes(DIALECTS[dialect](FRAME).encode())
    assert_is_the_frame(jointdx.read(tmp_path / "a.csv"))


@pytest.mark.parametrize(
    "dialect", ["windows", "old mac", "text and label columns", "german dates", "us dates", "aligned", "footer"]
)
def test_where_a_file_is_split_for_reading_changes_no_value(tmp_path, monkeypatch, dialect):
    monkeypatch.setattr(delimited, "_CHUNK_BYTES", 1500)
    monkeypatch.setattr(delimited, "_CAREFUL_BYTES", 300)
    frame = robot_frame("healthy")
    (tmp_path / "a.csv").write_bytes(DIALECTS[dialect](frame).encode())
    assert jointdx.read(tmp_path / "a.csv").values.tolist() == frame.drop(columns="time").T.to_numpy().tolist()


@pytest.mark.parametrize("row", [2, 400])
def test_a_line_break_in_a_quoted_note_splits_no_row(tmp_path, row):
    frame = robot_frame("healthy").assign(note="")
    frame.loc[row, "note"] = "stopped\n1,2,3,4,5,6"
    frame.to_csv(tmp_path / "a.csv", index=False)
    assert jointdx.read(tmp_path / "a.csv")["j1.current"].tolist() == frame["j1.current"].tolist()


def test_a_broken_row_or_a_spreadsheets_error_is_a_gap_and_shifts_no_value(tmp_path):
    (tmp_path / "a.csv").write_text("a,b\n1,2\n3,4\n5,6\n7\n8,9\n#DIV/0!,10\n11,12,13\n14,15\n")
    np.testing.assert_equal(jointdx.read(tmp_path / "a.csv")["j1.a"], [1, 3, 5, np.nan, 8, np.nan, np.nan, 14])


def test_a_row_that_is_commented_out_is_no_sample_and_a_hash_in_a_note_is_no_comment(tmp_path):
    (tmp_path / "a.csv").write_text("note,a\nrun #1,1\nrun #1,2\nrun #2,3\n # was wrong,4\nrun #2,5\n")
    assert jointdx.read(tmp_path / "a.csv")["j1.a"].tolist() == [1, 2, 3, 5]


@pytest.mark.parametrize(
    "spelling",
    ["%d.%m.%Y %H:%M:%S,%f", "%m/%d/%Y %I:%M:%S.%f %p", "%Y:%m:%d:%H:%M:%S.%f", "%d-%b-%y %H:%M:%S:%f", "%M:%S.%f"],
)
def test_stamps_in_any_spelling_keep_their_fractions_of_a_second(tmp_path, spelling):
    time_s = np.arange(3000) / 125
    stamps = pd.Timestamp("2027-01-31 11:59:50" if "%m" in spelling else "2027-01-31") + pd.to_timedelta(time_s, "s")
    pd.DataFrame({"time": stamps.round("ms").strftime(spelling), "a": time_s}).to_csv(tmp_path / "a.csv", index=False)
    assert jointdx.read(tmp_path / "a.csv").time_s == pytest.approx(time_s, abs=1e-6)


def test_an_oscilloscopes_channels_are_named_further_up(tmp_path):
    title = '"Points =",3,\n"Channel Data","CH 1","CH 2"\n"Scale = ",0.1,2\n"Inverted = ","NO","NO"\n'
    (tmp_path / "a.csv").write_text(title + "Time (s),Voltage (V),Voltage (V)\n0,1,4\n2E-9,2,5\n4E-9,3,6\n,,\n")
    recording = jointdx.read(tmp_path / "a.csv")
    assert (recording["j1.ch_2"].tolist(), recording.sample_rate) == ([4, 5, 6], 5e8)


def test_an_oscilloscope_that_numbers_its_rows_gives_the_step_in_its_header(tmp_path):
    (tmp_path / "a.csv").write_text("X,CH1,Start,Increment,\nSequence,Volt,-6e-03,2e-05,\n0,1.5,\n1,2.5,\n2,0.5,\n")
    recording = jointdx.read(tmp_path / "a.csv")
    assert (recording.values.tolist(), recording.sample_rate) == ([[1.5, 2.5, 0.5]], 50_000)


def test_one_column_with_decimal_commas_is_not_two(tmp_path):
    (tmp_path / "a.csv").write_text("current\n1,5\n2,25\n3,75\n")
    assert jointdx.read(tmp_path / "a.csv")["j1.current"].tolist() == [1.5, 2.25, 3.75]


def test_parquet_and_numpy_files_read_the_same(tmp_path):
    FRAME.to_parquet(tmp_path / "a.parquet")
    FRAME.assign(time=DATES).to_parquet(tmp_path / "b.parquet")
    np.save(tmp_path / "c.npy", np.array(FRAME.to_records(index=False)))
    np.savez(tmp_path / "d.npz", **FRAME)
    np.savez(tmp_path / "e.npz", data=[CURRENT, TORQUE], channels=["j1.current", "j2.torque"], sample_rate=100)
    for path in tmp_path.iterdir():
        assert_is_the_frame(jointdx.read(path))


def test_frames_and_arrays_read_the_same():
    assert_is_the_frame(jointdx.read(FRAME))
    assert_is_the_frame(jointdx.read(FRAME.set_index("time")))
    assert_is_the_frame(jointdx.read(FRAME.drop(columns="time").set_index(DATES.dt.tz_localize("UTC"))))
    for array in np.array([TORQUE, CURRENT]), np.array([TORQUE, CURRENT]).T:
        assert_is_the_frame(jointdx.read(array, channels=["j2.torque", "j1.current"], sample_rate=100))


def test_the_robot_file_maps_columns_and_gives_the_rate():
    robot = Robot(100, {"Amps": "j1.current", "M": "j2.torque", "counter": ""})
    assert_is_the_frame(jointdx.read({"amps": CURRENT, "M": TORQUE, "counter": range(6)}, robot=robot))


def test_measured_minus_commanded_is_derived():
    recording = jointdx.read({"j1.position": [5.0, 7.0], "j1.position_setpoint": [4.0, 9.0]})
    assert recording["j1.position_error"].tolist() == [1, -2]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", b"", "is empty"),
        ("a.csv", b"time,j1.current\n", "no rows of numbers"),
        ("a.csv", CLEAN.replace("30.0", "ERR").encode(), "'j2.torque' holds 'ERR'"),
        ("a.csv", CLEAN.replace("30.0", '"1,030.0"').encode(), "holds '1,030.0'"),
        ("a.csv", CLEAN.encode("utf-16"), "not UTF-8"),
        ("a.csv", CLEAN.replace("j2.torque", "J1.Current").encode(), "two columns for j1.current"),
        ("a.csv", FRAME.assign(time=range(6)).to_csv(index=False).encode(), "not to be in seconds"),
        ("a.csv", CLEAN.replace("time", "time [kg]").encode(), "in 'kg', which is no unit of time"),
        ("a.csv", FRAME.to_csv(index_label=False).encode(), "header has 3 cells, and its rows have 4"),
        ("a.csv", FRAME.assign(time=46_000 + FRAME.time / 86_400).to_csv(index=False).encode(), "not to be in seconds"),
        ("a.csv", FRAME[::-1].to_csv(index=False).encode(), "doesn't run forward"),
        ("a.parquet", FRAME.to_parquet()[:-30], "can't be read"),
        ("a.npy", b"not an array", "can't be read"),
        ("a.npz", b"not an archive", "can't be read"),
        ("a.docx", b"words", "not in a format"),
    ],
)
def test_a_bad_file_gets_one_line_with_its_name_and_the_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(jointdx.InputError, match=f"{name}.*{cause}") as raised:
        jointdx.read(tmp_path / name)
    assert "\n" not in str(raised.value)


def test_pickled_arrays_are_refused(tmp_path):
    np.save(tmp_path / "a.npy", np.array([{"a": 1}, None]))
    np.savez(tmp_path / "a.npz", x=np.array([{"a": 1}, None]))
    for path in tmp_path.iterdir():
        with pytest.raises(jointdx.InputError, match="bject"):
            jointdx.read(path)


def test_a_stated_rate_that_contradicts_the_clock_is_refused():
    with pytest.raises(jointdx.InputError, match="100 Hz, but 250 Hz was stated"):
        jointdx.read(FRAME, sample_rate=250)


@given(st.integers(10, 50_000), st.sampled_from([3, 4, 6, 9]))
def test_a_rounded_clock_gives_its_rate_and_is_not_taken_for_jitter(rate, digits):
    clock = measure_clock(np.round(np.arange(60_000) / rate, digits))
    assert clock.sample_rate == pytest.approx(rate, rel=0.005)
    assert not clock.jitters


def test_gaps_do_not_bias_the_rate():
    assert measure_clock(np.delete(np.arange(5000) / 125, np.r_[100:900, 1000:5000:50])).sample_rate == 125


@given(st.text('0123456789.,;\t\n"-e tim', max_size=80))
def test_any_text_is_read_or_refused_clearly(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text(text)
    try:
        recording = jointdx.read(path, sample_rate=10)
    except jointdx.InputError as error:
        assert str(error).startswith(str(path))
    else:
        assert 2 <= recording.values.shape[1] <= text.count("\n") + 1


@pytest.mark.parametrize("name", ["Axis{}Current", "CurrentA{}", "Motor{}_Current", "$CURR_ACT[{}]"])
def test_six_numbered_columns_are_six_joints(name):
    recording = jointdx.read({name.format(n): CURRENT for n in range(1, 7)})
    assert recording.channels == tuple(f"j{n}.current" for n in range(1, 7))


def test_an_empty_first_joint_does_not_renumber_the_others(tmp_path):
    (tmp_path / "a.csv").write_text("Current_J0,Current_J1,Current_J2\n" + ",1,2\n,3,4\n" * 5)
    assert jointdx.read(tmp_path / "a.csv").channels == ("j2.current", "j3.current")


@pytest.mark.parametrize(
    ("columns", "doubt"),
    [
        ({f"Torque_{axis}": TORQUE for axis in "SLURBT"}, "all read as j1"),
        ({f"joint_{n}/position": TORQUE for n in range(3)}, "counted from 0"),
        ({"time": np.arange(6) / 2, "j1.current": CURRENT}, "If it is in milliseconds"),
    ],
)
def test_a_reading_that_could_be_wrong_is_reported(columns, doubt):
    assert doubt in " ".join(jointdx.check(columns)[0].problems)
