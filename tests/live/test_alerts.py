import time

import pytest

from jointdx.live.metrics import exposition
from tests.live.servers import until
from tests.live.watching import PERIOD_S, assert_as_diagnosed, state_of, told, watching
from tests.signals import in_a_row

RAISED, CLEARED = ("raised", "change", "j2"), ("cleared", "change", "j2")


@pytest.fixture
def replayed(model_file, tmp_path):
    def replay(frame, **settings):
        frame.to_parquet(tmp_path / "run.parquet")
        with watching(model_file, tmp_path, replay="run.parquet", speed=0, **settings) as service:
            until(lambda: service.finished)
            service.state = state_of(service)
        return service

    return replay


def periods(*parts):
    return in_a_row(*((label, count * PERIOD_S) for label, count in parts))


def test_a_replay_gets_the_verdicts_of_diagnose_and_one_alert_for_its_episode(replayed, model, episode, episode_file):
    service = replayed(episode)
    assert_as_diagnosed(service.verdicts, model, episode_file, periods=11)
    assert told(service.notices) == [RAISED, CLEARED]
    assert service.notices[0]["label"] == "j2:crack"
    assert service.notices[0]["alert"] == service.notices[1]["alert"]
    assert service.state == "ended"


def test_a_change_that_does_not_last_raises_nothing(replayed):
    assert replayed(periods(*[("j2:crack", 2), ("healthy", 4)] * 2)).notices == []
    assert replayed(periods(("j2:crack", 6)), lasting_s=7 * PERIOD_S).notices == []


def test_a_restart_neither_repeats_an_open_alert_nor_forgets_it(replayed):
    assert told(replayed(periods(("j2:crack", 8))).notices) == [RAISED]
    again = replayed(periods(("j2:crack", 4)))
    assert (again.notices, again.state) == ([], "change")
    assert told(replayed(periods(("healthy", 5))).notices) == [CLEARED]


def test_a_rest_raises_nothing_and_clears_nothing(replayed):
    resting = periods(("healthy", 8))
    resting.iloc[:, 1:] *= 0.01
    service = replayed(resting)
    assert ({verdict.status for verdict in service.verdicts}, service.notices) == ({"at_rest"}, [])
    replayed(periods(("j2:crack", 3)))
    assert replayed(resting).state == "change"


def test_a_dead_channel_is_an_alert_until_it_lives_again(replayed):
    service = replayed(periods(("healthy", 6)).assign(**{"j1.vibration": 0.0}))
    assert (told(service.notices), service.state) == ([("raised", "unjudged", None)], "unjudged")
    assert "j1.vibration is flat" in service.notices[0]["message"]
    assert told(replayed(periods(("healthy", 5))).notices) == [("cleared", "unjudged", None)]


def test_a_repair_ends_the_alert_and_a_fault_that_stays_is_a_new_one(replayed, model_file, tmp_path):
    first = replayed(periods(("j2:crack", 3))).notices[0]
    (tmp_path / "empty").mkdir()
    with watching(model_file, tmp_path, folder="empty") as service:
        service.monitor.repair("arm", "j1")
        assert service.notices == []
        service.monitor.repair("arm", "j2")
        assert (told(service.notices), state_of(service)) == ([CLEARED], "waiting")
    [second] = replayed(periods(("j2:crack", 3))).notices
    assert second["alert"] != first["alert"]


def test_a_webhook_gets_each_notice_once_and_in_order_through_an_outage(
    model_file, episode_file, tmp_path, hook, monkeypatch
):
    monkeypatch.setenv("JOINTDX_WEBHOOK_TOKEN", "s3cret")
    hook.stop()
    with watching(model_file, tmp_path, replay=str(episode_file), speed=0, alerts={"webhook": hook.url}) as service:
        until(lambda: service.notifiers[0].failures)
        hook.refusals += [302, 503]
        hook.start()
        until(lambda: len(service.notices) == 2 and not service.history.undelivered("webhook"))
    assert hook.notices == service.notices
    assert hook.headers[0]["Authorization"] == "Bearer s3cret"
    assert hook.headers[0]["Idempotency-Key"] == hook.notices[0]["id"]


def test_a_thread_that_fails_stops_the_service(model_file, episode_file, tmp_path):
    with (
        pytest.raises(Exception, match="no such table"),
        watching(model_file, tmp_path, replay=str(episode_file), speed=4) as service,
    ):
        service.history._run("DROP TABLE verdicts")
        until(service.stopping.is_set)


def test_rows_that_trickle_in_never_leave_a_robot_healthy(model_file, tmp_path):
    periods(("healthy", 4)).to_parquet(tmp_path / "run.parquet")
    with watching(model_file, tmp_path, replay="run.parquet", speed=1e-6, silent_s=600) as service:
        service.source_state.heard_s = time.monotonic() + 700
        until(lambda: service.verdicts)
        assert state_of(service) == "unjudged"
    assert "more slowly" in service.verdicts[0].diagnosis.reason


@pytest.mark.parametrize(("value", "cause"), [(3.1, "is frozen."), (0.0, "is zero.")])
def test_a_logger_that_sends_one_value_is_an_alert_and_no_rest(replayed, value, cause):
    frame = periods(("healthy", 4))
    frame.iloc[1024:, 1:] = value
    service = replayed(frame)
    assert [verdict.status for verdict in service.verdicts] == ["healthy"] + ["cannot_judge"] * 3
    assert [cause in notice["message"] for notice in service.notices] == [True]


def test_the_alert_of_a_robot_that_left_the_fleet_waits_for_it_outside_the_metrics(replayed, model_file, tmp_path):
    replayed(periods(("j2:crack", 3)))
    with watching(model_file, tmp_path, name="other", folder=".", settle_s=600) as service:
        assert b"jointdx_open_alert{" not in exposition(service)
    with watching(model_file, tmp_path, folder=".", settle_s=600) as service:
        assert b"jointdx_open_alert{" in exposition(service)
