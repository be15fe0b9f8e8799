import sqlite3
import time
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

import jointdx
from jointdx.live.exporting import export_alerts
from jointdx.live.history import History
from tests.live.servers import until
from tests.live.watching import watching
from tests.signals import robot_frame, write_dataset

DAY_S = 86_400


@pytest.fixture
def history(model_file, episode_file, tmp_path):
    with watching(model_file, tmp_path, replay=str(episode_file), speed=0) as service:
        until(lambda: service.finished)
    with closing(History(tmp_path / "history.sqlite")) as opened:
        yield opened


def test_the_signal_around_an_alert_is_kept(history, model, episode, tmp_path):
    [alert] = history.alerts_of("arm", at_most=9)
    signals = history.signals(alert.id)
    assert [signal.shows_it for signal in signals] == [True] * 4 + [False]
    (tmp_path / "kept.npz").write_bytes(history.signal_npz(signals[0].id))
    kept = jointdx.read(tmp_path / "kept.npz")
    assert kept.sample_rate == 400
    np.testing.assert_allclose(kept["j2.current"], episode["j2.current"][2048:3072], rtol=1e-6)


def test_hourly_means_are_those_of_the_verdicts(history):
    table = pd.DataFrame({"hour": v.start_s // 3600 * 3600, **v.joints} for v in history.verdicts("arm", at_most=99))
    means = pd.DataFrame(history.hourly_means("arm")).T
    np.testing.assert_allclose(means, table.groupby("hour").mean())


def test_confirmed_alerts_teach_a_new_label(history, tmp_path):
    with pytest.raises(jointdx.InputError, match="no confirmed alert"):
        export_alerts(tmp_path / "history.sqlite", tmp_path / "more")
    history.review_alert(history.alerts_of("arm", at_most=1)[0].id, "confirmed", label="j2:loose_bolt", note="")
    manifest = write_dataset(tmp_path / "earlier") / "manifest.csv"
    manifest.write_text("".join(line for line in manifest.read_text().splitlines(True) if "crack" not in line))
    assert export_alerts(tmp_path / "history.sqlite", tmp_path / "more", earlier=manifest) == 4
    model = jointdx.train(tmp_path / "more")
    assert model.labels == ["healthy", "j1:pitting", "j2:loose_bolt"]
    assert model.diagnose(robot_frame("j2:crack", seed=5, samples=1024)).label == "j2:loose_bolt"


@pytest.mark.parametrize(("review", "kept"), [("dismissed", 0), ("confirmed", 1)])
def test_retention_removes_what_is_old_but_not_what_was_confirmed(history, review, kept):
    [alert] = history.alerts_of("arm", at_most=9)
    history.review_alert(alert.id, review, label="j2:crack", note="")
    history.prune(keep_days=3, now_s=time.time() + 2 * DAY_S)
    assert (len(history.verdicts("arm", at_most=99)), len(history.signals(alert.id))) == (11, 5)
    history.prune(keep_days=3, now_s=time.time() + 4 * DAY_S)
    assert (history.verdicts("arm", at_most=99), history.hourly_means("arm")) == ([], {})
    assert (len(history.alerts_of("arm", at_most=9)), len(history.signals(alert.id))) == (kept, 5 * kept)


@pytest.mark.parametrize(
    ("change", "cause"),
    [("PRAGMA user_version = 99", "later jointdx"), ("PRAGMA application_id = 7", "another program")],
)
def test_a_database_that_is_not_ours_to_read_is_left_alone(tmp_path, change, cause):
    History(path := tmp_path / "history.sqlite").close()
    with closing(sqlite3.connect(path)) as database:
        database.execute(change)
    before = path.read_bytes()
    with pytest.raises(jointdx.InputError, match=cause):
        History(path)
    assert path.read_bytes() == before


@pytest.mark.parametrize("home", [".", "linked"])
def test_two_services_cannot_share_a_history(model_file, tmp_path, home):
    (tmp_path / "linked").mkdir()
    (tmp_path / "linked" / "history.sqlite").symlink_to(tmp_path / "history.sqlite")
    with watching(model_file, tmp_path, folder="."), pytest.raises(jointdx.InputError, match="Stop the jointdx watch"):
        watching(model_file, tmp_path / home, folder=".").__enter__()


def test_a_history_that_cannot_be_written_is_not_blamed_on_another_service(model_file, tmp_path):
    (tmp_path / "history.sqlite.lock").mkdir()  # Permissions would not hold root back.
    with pytest.raises(jointdx.InputError, match="Let this user write"):
        watching(model_file, tmp_path, folder=".").__enter__()


def test_exporting_from_a_damaged_history_gets_a_sentence(tmp_path):
    History(path := tmp_path / "history.sqlite").close()
    whole = path.read_bytes()
    path.write_bytes(whole[:4096].ljust(len(whole), b"U"))
    with pytest.raises(jointdx.InputError, match="Restore it"):
        export_alerts(path, tmp_path / "more")
