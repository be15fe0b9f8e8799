"""Every later release must open what store_history.py made."""

import re
import shutil
import sqlite3
from contextlib import closing

import pytest

from jointdx.live.alerts.exporting import export_alerts
from jointdx.live.dashboard import pictures
from jointdx.live.fleet.fleet import Replay, Watched
from jointdx.live.history.file import SCHEMA_VERSION
from jointdx.live.history.tables import History
from jointdx.live.judging.episodes import Episodes
from tests.live.servers import until
from tests.live.store_history import STORED
from tests.live.watching import told, watching


@pytest.fixture(params=range(1, SCHEMA_VERSION + 1))
def history(request, tmp_path):
    shutil.copy(STORED / f"history-{request.param}.sqlite", tmp_path / "history.sqlite")
    with closing(History(tmp_path / "history.sqlite")) as opened:
        yield opened


def test_once_opened_it_has_the_schema_of_a_new_one(history, tmp_path):
    def schema(name):
        with closing(sqlite3.connect(tmp_path / name)) as database:
            return {key: re.sub(r"--.*|\s", "", sql or "") for key, sql in database.execute(query)}

    query = "SELECT name, sql FROM sqlite_master"
    History(tmp_path / "new.sqlite").close()
    assert schema("history.sqlite") == schema("new.sqlite")


def test_every_table_is_read(history, tmp_path):
    labels = [verdict.label for verdict in history.verdicts("arm", at_most=99)]
    assert labels == ["j1:pitting"] * 3 + ["healthy"] + ["j2:crack"] * 3
    assert {tuple(means) for means in history.hourly_means("arm").values()} == {("j1", "j2")}
    crack, pitting = history.alerts_of("arm", at_most=9)
    assert (crack.joint, crack.cleared_s, crack.review, crack.note) == ("j2", None, "confirmed", "Seen at the teardown")
    assert (pitting.label, pitting.cleared_by) == ("j1:pitting", "arm: j1 was repaired.")
    assert [repair[1:] for repair in history.repairs("arm")] == [("j1", "A new reducer")]
    assert (history.undelivered("webhook"), history.next_notice("webhook")[1]["alert"]) == (3, pitting.id)
    assert sorted(history.file_marks("arm")) == ["after.parquet", "before.parquet"]
    assert "j2.current" in pictures.evidence_of_alert(history, crack, history.signals(crack.id)).sentences[0]
    assert export_alerts(tmp_path / "history.sqlite", tmp_path / "more") == 3


def test_nothing_of_a_robots_state_is_lost(history, model):
    state = history.robot("arm")[1] | {"model": model.card.trained_at}
    assert state["growth"] and all(state["follower"]["baseline"].values())
    assert Episodes(Watched("arm", model, Replay([])), state, []).state() == state


def test_its_open_alert_goes_on_under_a_new_model(history, model_file, episode, tmp_path):
    [alert] = history.open_alerts()
    episode[2048:].to_parquet(tmp_path / "rest.parquet")
    with watching(model_file, tmp_path, replay="rest.parquet", speed=0) as service:
        until(lambda: service.finished)
    assert (told(service.notices), service.notices[0]["alert"]) == ([("cleared", "change", "j2")], alert.id)
