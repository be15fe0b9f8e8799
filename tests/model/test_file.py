import json
import os
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

import jointdx
from jointdx.model.file import pack
from tests.signals import robot_frame


def test_a_model_is_json_and_safetensors_alone(model, tmp_path):
    model.save(tmp_path / "m.jdx")
    with zipfile.ZipFile(tmp_path / "m.jdx") as archive:
        assert archive.namelist() == ["model.json", "weights.safetensors"]
        assert json.loads(archive.read("model.json"))["format_version"] == 2


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"format_version": 2', '"format_version": 99'),
        ('"version": 2', '"version": 99'),
        ('"name": "auto"', '"name": "os"'),
        ('"signal-indicators": 1', '"signal-indicators": 99'),
    ],
)
def test_a_newer_model_asks_for_an_upgrade(model, tmp_path, old, new):
    model.save(tmp_path / "m.jdx")
    with zipfile.ZipFile(tmp_path / "m.jdx") as source, zipfile.ZipFile(tmp_path / "new.jdx", "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old.encode(), new.encode()))
    with pytest.raises(jointdx.InputError, match=r"new\.jdx was written by a newer jointdx"):
        jointdx.load_model(tmp_path / "new.jdx")


@given(st.integers(-200, 200) | st.integers(0, 10**6), st.booleans())
def test_a_damaged_model_is_refused_or_answers_as_before(model, tmp_path_factory, place, cut):
    content = bytearray(pack(model.card, model.fitted))
    place %= len(content)
    content[place] ^= 0x55
    path = tmp_path_factory.getbasetemp() / "damaged.jdx"
    path.write_bytes(content[:place] if cut else content)
    try:
        loaded = jointdx.load_model(path)
    except jointdx.InputError as error:
        assert "damaged.jdx is damaged" in str(error)
    else:
        assert loaded.diagnose(robot_frame("healthy")) == model.diagnose(robot_frame("healthy"))


def test_a_full_disk_leaves_the_earlier_model_whole(model, tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "m.jdx").write_bytes(b"earlier")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(jointdx.InputError, match="No space left"):
        model.save(tmp_path / "m.jdx")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"earlier"]


def test_a_model_never_replaces_another_kind_of_file(model, tmp_path):
    (tmp_path / "manifest.csv").write_text("file\n")
    with pytest.raises(jointdx.InputError, match="not a model"):
        model.save(tmp_path / "manifest.csv")
