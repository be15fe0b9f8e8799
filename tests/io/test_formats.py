import pickle
import sys

import h5py
import numpy as np
import openpyxl
import pytest
import scipy.io
from asammdf import MDF, Signal
from nptdms import ChannelObject, TdmsWriter

import jointdx
from jointdx.io import limits
from tests.io.writers import DIALECTS, FORMATS, ROBOTS, uff, write_bag
from tests.signals import robot_frame

FRAME = robot_frame("j2:crack", seed=70, samples=600)
RAMP = np.arange(40.0)


def assert_same_diagnosis(found, expected):
    assert (found.status, found.label) == ("fault", "j2:crack")
    assert found.probabilities == pytest.approx(expected.probabilities, abs=2e-4)


@pytest.mark.parametrize("suffix", FORMATS)
def test_every_format_gives_the_same_values_and_diagnosis(tmp_path, model, suffix):
    FORMATS[suffix](FRAME, path := tmp_path / f"a.{suffix}")
    recording = jointdx.read(path, robot=ROBOTS.get(suffix))
    assert (recording.channels, recording.sample_rate) == (tuple(FRAME.columns[1:]), 400)
    np.testing.assert_allclose(recording.values, FRAME.to_numpy().T[1:], rtol=1e-10)
    assert_same_diagnosis(*jointdx.diagnose(model, path, robot=ROBOTS.get(suffix)), model.diagnose(FRAME))


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_gives_the_same_diagnosis(tmp_path, model, dialect):
    (tmp_path / "a.csv").write_bytes(DIALECTS[dialect](FRAME).encode())
    assert_same_diagnosis(*jointdx.diagnose(model, tmp_path / "a.csv"), model.diagnose(FRAME))


def test_a_missing_extra_gives_the_install_command(tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, "jointdx.io.formats.tdms", raising=False)
    monkeypatch.setitem(sys.modules, "nptdms", None)
    (tmp_path / "a.tdms").write_bytes(b"TDSm")
    with pytest.raises(jointdx.InputError, match=r"a.tdms needs nptdms.*labview extra"):
        jointdx.read(tmp_path / "a.tdms")


def test_a_grippers_messages_do_not_break_up_the_arms(tmp_path):
    arm = [("/joint_states", n / 100, {"elbow_joint": (0, n), "wrist_1_joint": (0, -n)}) for n in range(40)]
    gripper = [("/joint_states", n / 10, {"finger_joint": (0, 7)}) for n in range(4)]
    commands = [("/commands", seconds, dict.fromkeys(joints, (9, 9))) for _, seconds, joints in arm]
    folder = write_bag(tmp_path / "run.mcap", sorted(arm + gripper + commands, key=lambda message: message[1]))
    recording = jointdx.read(folder)
    assert (recording["j3.effort"].tolist(), recording["finger_joint.effort"].tolist()) == (RAMP.tolist(), [7] * 40)
    [found] = jointdx.check(tmp_path)
    assert (found.file, found.sample_rate) == (str(folder), 100)
    assert "only /joint_states is read" in " ".join(found.problems)


def test_a_bag_whose_stamps_are_all_zero_goes_by_when_messages_arrived(tmp_path):
    path = write_bag(tmp_path / "a.bag", [("/joint_states", 0, {"joint1": (0, n)}) for n in range(20)])
    assert jointdx.read(path).sample_rate == 100


def test_rostopics_rows_go_by_their_own_joint_names(tmp_path):
    header = "%time,field.header.seq,field.header.stamp,field.name0,field.name1,field.effort0,field.effort1\n"
    rows = [
        f"{n},{n},{n * 8_000_000}," + ("joint_1,joint_2,1.5,2.5" if n < 9 else "joint_2,joint_1,2.5,1.5")
        for n in range(12)
    ]
    rows.insert(5, "5,5,33000000,finger,7.5")
    (tmp_path / "a.csv").write_text(header + "\n".join(rows) + "\n")
    recording = jointdx.read(tmp_path / "a.csv")
    assert (recording.channels, recording.sample_rate) == (("j1.effort", "j2.effort"), 125)
    assert recording.values.tolist() == [[1.5] * 12, [2.5] * 12]


def test_twincats_slower_channels_run_out_of_rows_first(tmp_path):
    rows = [f"{n / 2}\t{n}" + (f"\t{2 * n}\t{10 * n}" if n < 3 else "") for n in range(12)]
    (tmp_path / "a.csv").write_text("Name\tfast\tName\tslow\nOffset\t0\tOffset\t0\n\n" + "\n".join(rows) + "\n")
    recording = jointdx.read(tmp_path / "a.csv")
    assert (recording.sample_rate, recording["j1.slow"].tolist()) == (2000, [0] * 4 + [10] * 4 + [20] * 4)


def test_a_slower_channel_has_no_value_in_its_gaps_or_where_it_is_invalid(tmp_path):
    ticks = np.r_[1:12, 15:19]
    with MDF() as file:
        file.append(Signal(RAMP, RAMP / 20, name="fast", invalidation_bits=RAMP == 3))
        file.append(Signal(ticks.astype("u1"), ticks / 10, name="slow", conversion={"a": 2.0, "b": 1.0}))
        file.save(tmp_path / "a.mf4")
    recording = jointdx.read(tmp_path / "a.mf4")
    np.testing.assert_equal(recording["j1.slow"], np.where(np.isin(RAMP // 2, ticks), RAMP // 2 * 2 + 1, np.nan))
    assert np.flatnonzero(np.isnan(recording["j1.fast"])).tolist() == [3]


def test_a_tdms_step_of_one_is_no_sample_rate(tmp_path):
    with TdmsWriter(tmp_path / "a.tdms") as file:
        file.write_segment([ChannelObject("Log", "x", RAMP, {"wf_increment": 1.0})])
    assert jointdx.read(tmp_path / "a.tdms").sample_rate is None


def test_a_tdms_segment_of_the_wrong_size_is_refused(tmp_path):
    FORMATS["tdms"](FRAME, path := tmp_path / "a.tdms")
    path.write_bytes(path.read_bytes().replace(b"\1\0\0\0\x64\0", b"\1\0\0\0\x21\0", 1))
    with pytest.raises(jointdx.InputError, match="segment's size"):
        jointdx.read(path)


def test_a_pickle_beside_an_lvm_file_is_never_loaded(tmp_path):
    FORMATS["lvm"](FRAME, tmp_path / "a.lvm")
    (tmp_path / "a.lvm.pkl").write_bytes(pickle.dumps({"Segments": 0}))
    assert jointdx.read(tmp_path / "a.lvm").values.shape == (4, 600)


def test_a_mat_files_number_is_no_part_of_its_channels_and_rate_is_no_sample_rate(tmp_path):
    scipy.io.savemat(tmp_path / "a.mat", {"X105_DE_time": RAMP, "X105_FE_time": -RAMP, "X105RPM": 1797, "rate": 25})
    recording = jointdx.read(tmp_path / "a.mat")
    assert (recording.channels, recording.sample_rate) == (("j1.de_time", "j1.fe_time"), None)


def test_signals_are_the_arrays_as_long_as_the_clock(tmp_path):
    scipy.io.savemat(tmp_path / "a.mat", {"t": RAMP / 50, "y": RAMP, "correlation": np.ones(79), "note": "x"})
    recording = jointdx.read(tmp_path / "a.mat")
    assert (recording.channels, recording.sample_rate) == (("j1.y",), 50)


def test_a_mat_file_with_a_damaged_tag_is_refused_before_it_crashes_scipy(tmp_path):
    scipy.io.savemat(tmp_path / "a.mat", {"y": RAMP})
    content = (tmp_path / "a.mat").read_bytes()
    (tmp_path / "a.mat").write_bytes(content.replace(b"\x09\0\0\0\x40\x01", b"\x09\x70\0\0\x40\x01"))
    with pytest.raises(jointdx.InputError, match="damaged"):
        jointdx.read(tmp_path / "a.mat")


def test_what_holds_no_signal_over_time_is_refused(tmp_path):
    uff(FRAME, tmp_path / "psd.uff", kind=9)
    scipy.io.savemat(tmp_path / "psd.mat", {"freq": RAMP, "power": RAMP, "gains": [1.0, 2.0]})
    with h5py.File(tmp_path / "crashed.h5", "w") as file:
        file.create_dataset("current", (4000,), "f4", chunks=(100,))[:150] = 1
    for name, cause in ("psd.uff", "is a spectrum"), ("psd.mat", "holds no recording"), ("crashed.h5", "never written"):
        with pytest.raises(jointdx.InputError, match=cause):
            jointdx.read(tmp_path / name)


def test_a_rate_that_contradicts_the_files_own_is_refused(tmp_path):
    FORMATS["wav"](FRAME, tmp_path / "a.wav")
    with pytest.raises(jointdx.InputError, match="400 Hz, but 500 Hz was stated"):
        jointdx.read(tmp_path / "a.wav", sample_rate=500)


@pytest.mark.parametrize("suffix", ["npz", "xlsx", "mat", "v73.mat", "lvm", "uff"])
def test_a_file_that_would_take_too_much_memory_is_refused_unread(tmp_path, monkeypatch, suffix):
    FORMATS[suffix](FRAME * [1, 0, 0, 0, 0], tmp_path / f"a.{suffix}")
    monkeypatch.setattr(limits, "MAX_LOADED_BYTES", 19_000)
    [found] = jointdx.check(tmp_path)
    assert "to load whole, and the limit is" in found.problems[0]


def test_a_stray_cell_far_out_in_a_sheet_is_refused_unread(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD9000"] = 1
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(jointdx.InputError, match="to load whole"):
        jointdx.read(tmp_path / "a.xlsx")


def test_too_many_channels_are_refused():
    with pytest.raises(jointdx.InputError, match="1025 channels, and the limit is 1024"):
        jointdx.read({f"c{n}": RAMP for n in range(1025)})
