import shutil
import sqlite3
import time
from contextlib import closing
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest

import jointdx
from jointdx.data.manifest import read_manifest
from jointdx.live.alerts.exporting import export_alerts
from jointdx.live.history.tables import History
from tests.live.servers import until
from tests.live.store_history import STORED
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
    ("statement", "cause"),
    [("PRAGMA user_version = 99", "later jointdx"), ("PRAGMA application_id = 7", "another program")],
)
def test_a_database_that_is_not_ours_to_read_is_left_alone(tmp_path, statement, cause):
    History(path := tmp_path / "history.sqlite").close()
    change(path, statement)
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


@pytest.fixture
def stored(tmp_path):
    """One of its alerts is confirmed, and three periods showed it."""
    return shutil.copy(STORED / "history-1.sqlite", tmp_path / "history.sqlite")


def change(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(statement)


def test_an_interrupted_export_leaves_nothing_and_can_be_tried_again(stored, tmp_path):
    with patch.object(History, "signal_npz", side_effect=[b"", KeyboardInterrupt]), pytest.raises(KeyboardInterrupt):
        export_alerts(stored, tmp_path / "more")
    assert not (tmp_path / "more").exists()
    assert export_alerts(stored, tmp_path / "more") == 3


def test_a_label_that_starts_like_a_formula_is_guarded_and_comes_back_as_typed(stored, tmp_path):
    change(stored, "UPDATE alerts SET review_label = '-0.5mm play'")
    export_alerts(stored, tmp_path / "more")
    assert ",'-0.5mm play," in (tmp_path / "more/manifest.csv").read_text()
    assert {entry.label for entry in read_manifest(tmp_path / "more/manifest.csv")} == {"-0.5mm play"}


@pytest.mark.parametrize(("sound", "damaged"), [('"growth":', '"growth"!'), ("growth", "grewth"), ("sums", "sume")])
def test_a_damaged_byte_in_a_robots_state_gets_a_sentence(stored, model_file, tmp_path, sound, damaged):
    change(stored, f"UPDATE robots SET state = replace(state, '{sound}', '{damaged}')")
    with pytest.raises(jointdx.InputError, match=r"history\.sqlite is damaged: the state of arm .* Restore it"):
        watching(model_file, tmp_path, folder=".").__enter__()


@pytest.mark.parametrize(
    ("table", "column", "read"),
    [
        ("verdicts", "joints", lambda history: history.verdicts("arm", at_most=9)),
        ("signals", "diagnosis", lambda history: history.signals(history.open_alerts()[0].id)),
        ("outbox", "notice", lambda history: history.next_notice("webhook")),
    ],
)
def test_a_damaged_byte_in_other_json_gets_a_sentence(stored, table, column, read):
    change(stored, f"UPDATE {table} SET {column} = '!' || substr({column}, 2)")
    with closing(History(stored)) as history, pytest.raises(jointdx.InputError, match=r"history\.sqlite is damaged"):
        read(history)


@pytest.mark.parametrize("left", [0, 1])
def test_a_history_that_was_cut_to_nothing_does_not_start_afresh(stored, left):
    stored.write_bytes(stored.read_bytes()[:left])
    with pytest.raises(jointdx.InputError, match=r"history\.sqlite is empty.* delete it"):
        History(stored)
    assert stored.stat().st_size == left


def test_exporting_from_a_damaged_history_gets_a_sentence(tmp_path):
    History(path := tmp_path / "history.sqlite").close()
    whole = path.read_bytes()
    path.write_bytes(whole[:4096].ljust(len(whole), b"U"))
    with pytest.raises(jointdx.InputError, match="Restore it"):
        export_alerts(path, tmp_path / "more")
