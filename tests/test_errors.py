import sys

import pytest

from jointdx.errors import missing_extra

REQUIRES = ["numpy>=2.0", "h5py>=3.11; extra == 'hdf5'", "h5py>=3.11; extra == 'matlab'", 'reader ; extra == "matlab"']


@pytest.mark.parametrize(
    ("extra", "fix"),
    [
        ("matlab", 'Run "/my env/python" -m pip install "h5py>=3.11" "reader"'),
        ("", 'Run "/my env/python" -m pip install "numpy>=2.0"'),
        ("newer", "Install your checkout again with it."),
    ],
)
def test_the_install_command_is_for_this_python_and_never_asks_an_index_for_jointdx(monkeypatch, extra, fix):
    monkeypatch.setattr("importlib.metadata.requires", lambda _: REQUIRES)
    monkeypatch.setattr(sys, "executable", "/my env/python")
    assert str(missing_extra("a.mat", ModuleNotFoundError(name="h5py"), extra=extra)).endswith(f"installed. {fix}")
