import re
import shutil
import sys

import pytest

from jointdx import InputError
from jointdx.live.fleet.file import build_fleet, read_fleet_file

ARM = 'model = "arm.jdx"\n[robots.a]\n'


@pytest.fixture
def read(model_file, tmp_path):
    def fleet_of(text):
        shutil.copy(model_file, tmp_path)
        (path := tmp_path / "fleet.toml").write_text(text)
        return build_fleet(read_fleet_file(path), folder=tmp_path, origin=str(path))

    return fleet_of


def test_settings_at_the_top_hold_unless_a_robot_has_its_own(read, tmp_path):
    fleet = read(f'lasting_s = 300\n{ARM}rtde = "127.0.0.1"\n[robots."Zelle 7"]\nfolder = "."\nlasting_s = 5')
    first, second = fleet.robots
    assert (first.lasting_s, first.silent_s, first.source.address.port) == (300, 60, 30004)
    assert (second.name, second.lasting_s, second.silent_s) == ("Zelle 7", 5, 3600)
    assert first.model is second.model
    assert fleet.history == tmp_path / "history.sqlite"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("robots = [", "not valid TOML"),
        pytest.param("a = " + "[" * 50_000, "not valid TOML", id="nested"),
        pytest.param("#" * (2 << 20), "over 1 MB", id="large"),
        ("", "lists 0 robots"),
        ("[[robots]]", "wrong robots. It should be a valid table"),
        ('[robots.a]\nfolder = "."', "has no model"),
        ('[robot.a]\nfolder = "."', "like [robots.cell7]"),
        (ARM + 'folder = "."\nkeep_days = 5', "Move it above the first table"),
        (ARM, "has 0 sources"),
        (ARM + 'folder = "."\nreplay = "."', "has 2 sources"),
        (ARM + 'folder = "."\nlasting = 5', "unknown key 'lasting'"),
        (ARM + 'folder = "."\nsilent_s = nan', "wrong silent_s"),
        (ARM + 'folder = "."\nperiod_s = 0.01', "its model needs"),
        (ARM + 'folder = "gone"', "is not a folder"),
        (ARM + 'replay = "gone.csv"', "doesn't exist"),
        (ARM + 'rtde = "127.0.0.1:port"', "not a valid address"),
        (ARM + 'mqtt = "mqtt://127.0.0.1/plant/#"', "one topic"),
        (ARM + 'mqtt = "mqtt://me:hunter2@127.0.0.1/t"', "holds a password"),
        (ARM + 'mqtt = "mqtt://me@127.0.0.1/t"\npassword_env = "NOT_SET"', "NOT_SET, which isn't set"),
        (ARM + 'mqtt = "mqtt://127.0.0.1/t"\n[robots.b]\nmqtt = "mqtt://127.0.0.1/t"', "two robots the topic"),
        (ARM + 'opcua = "opc.tcp://127.0.0.1"', "needs node ids"),
        (ARM + 'folder = "."\n[alerts]\nwebhook = "ftp://127.0.0.1/hunter2"', "not a valid address"),
        ('model = "arm.jdx"\n[robots."a\\nb"]\nfolder = "."', "printable"),
    ],
)
def test_a_wrong_fleet_file_gets_a_sentence_with_no_secret_in_it(read, text, cause):
    with pytest.raises(InputError, match=re.escape(cause)) as refusal:
        read(text)
    assert "hunter2" not in str(refusal.value)


def test_a_missing_extra_is_named(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "paho", None)
    with pytest.raises(InputError, match=re.escape("needs paho (the mqtt extra)")):
        read(ARM + 'mqtt = "mqtt://127.0.0.1/t"')
