import json
import subprocess
import time

import numpy as np
import pytest

from tests.live.certificates import write_certificate
from tests.live.servers import HOST, Broker, program, until
from tests.live.watching import AN_HOUR_AGO, assert_as_diagnosed, messages, state_of, told, watching

TOPIC = "plant/arm"


def subscribed(service):
    until(lambda: service.source_state.trouble is None)


@pytest.mark.parametrize(("rows", "packed"), [(77, False), (3000, True)])
def test_messages_get_the_verdicts_of_diagnose(
    model, model_file, episode, episode_file, broker, tmp_path, rows, packed
):
    shuffled = episode[list(reversed(episode.columns))].assign(**{"j3.current": 1.0, "time_ms": 0.0})
    with watching(model_file, tmp_path, mqtt=broker.url(TOPIC)) as service:
        subscribed(service)
        broker.publish(TOPIC, messages(shuffled, rows=rows, packed=packed))
        until(lambda: len(service.verdicts) == 11)
        assert state_of(service) == "healthy"
    assert_as_diagnosed(service.verdicts, model, episode_file, periods=11)
    assert service.verdicts[0].start_s == AN_HOUR_AGO


def test_bad_messages_are_counted_and_change_no_verdict(model, model_file, episode, episode_file, broker, tmp_path):
    good = messages(episode)

    def changed(**parts):
        return json.dumps(json.loads(good[5]) | parts)

    channels = json.loads(good[5])["channels"]
    malformed = [
        b"\xff\x00",
        "[" * 100_000,
        "{}",
        changed(start="now"),
        changed(start=float("nan")),
        changed(start=1000 * time.time()),
        changed(sample_rate=0),
        changed(channels=channels | {"j1.current": [1.0]}),
        changed(channels=channels | {"j1.current": "not base64"}),
        changed(channels=channels | {"j1.current": ["x"] * 100}),
        changed(channels={name: [] for name in channels}),
        changed(channels={f"c{n}": [1.0] for n in range(2000)}),
    ]
    others = [good[3], changed(start=AN_HOUR_AGO - 5), b" " * (5 << 20)]
    with watching(model_file, tmp_path, mqtt=broker.url(TOPIC)) as service:
        subscribed(service)
        broker.publish(TOPIC, good[:5] + malformed + others + good[5:])
        until(lambda: len(service.verdicts) == 11)
    counts = {kind: count for kind, count in service.source_state.dropped.items() if count}
    assert counts == {"malformed": len(malformed), "repeated": 1, "late": 1, "oversized": 1}
    assert_as_diagnosed(service.verdicts, model, episode_file, periods=11)


def test_starts_that_jitter_within_the_stated_bound_make_no_gaps(
    model, model_file, episode, episode_file, broker, tmp_path
):
    jitter_s = np.random.default_rng(0).uniform(-0.01, 0.01, len(episode))
    with watching(model_file, tmp_path, mqtt=broker.url(TOPIC), jitter_s=0.03) as service:
        subscribed(service)
        broker.publish(TOPIC, messages(episode.assign(time=episode["time"] + jitter_s)))
        until(lambda: len(service.verdicts) == 11)
    assert_as_diagnosed(service.verdicts, model, episode_file, periods=11)


@pytest.mark.parametrize(
    ("without", "rate", "cause"),
    [(["j2.current"], 400, "lacks j2.current"), ([], 100, "100 Hz"), ([], 1e9, "64 times")],
)
def test_a_stream_that_the_model_cannot_use_is_an_alert(model_file, episode, broker, tmp_path, without, rate, cause):
    unusable = messages(episode[:100].drop(columns=without), rate=rate)
    with watching(model_file, tmp_path, mqtt=broker.url(TOPIC), period_s=0.4) as service:
        until(lambda: broker.publish(TOPIC, unusable) or service.notices)
        assert state_of(service) == "unjudged"
    assert told(service.notices) == [("raised", "unjudged", None)]
    assert cause in service.notices[0]["message"]


def test_the_service_outlives_its_broker_and_then_tells_what_happened(model_file, episode, tmp_path):
    blocks, heard = messages(episode, rows=1024), []
    keeping = f"allow_anonymous true\npersistence true\npersistence_location {tmp_path}/\nautosave_interval 1\n"
    with Broker(tmp_path, keeping + "autosave_on_changes true") as broker:
        with broker.client(session="listener") as listener:
            listener.subscribe("alerts", qos=1)
            until(
                lambda: (tmp_path / "mosquitto.db").exists() and b"alerts" in (tmp_path / "mosquitto.db").read_bytes()
            )
        alerts = {"mqtt": broker.url("alerts")}
        with watching(model_file, tmp_path, mqtt=broker.url(TOPIC), alerts=alerts, silent_s=1) as service:
            subscribed(service)
            broker.publish(TOPIC, blocks[:2])
            until(lambda: len(service.verdicts) == 2)
            broker.stop()
            until(lambda: service.source_state.trouble and state_of(service) == "silent")
            broker.start()
            subscribed(service)
            broker.publish(TOPIC, blocks[2:])
            until(lambda: len(service.verdicts) == 11 and ("cleared", "silent", None) in told(service.notices))
            wanted = list(service.notices)
            with broker.client(session="listener", on_message=lambda *got: heard.append(json.loads(got[2].payload))):
                until(lambda: wanted[-1] in heard)
    assert list({notice["id"]: notice for notice in heard}.values())[: len(wanted)] == wanted
    assert [event for event in told(wanted) if event[1] == "change"] == [
        ("raised", "change", "j2"),
        ("cleared", "change", "j2"),
    ]


def test_overload_is_counted_and_is_one_alert(model_file, episode, broker, tmp_path):
    with watching(model_file, tmp_path, mqtt=broker.url(TOPIC), inbox_bytes=50_000) as service:
        subscribed(service)
        with service.lanes[0].busy:
            broker.publish(TOPIC, messages(episode[:4000]))
            until(lambda: service.source_state.rows + 100 * service.source_state.dropped["overload"] == 4000)
            assert 0 < service.lanes[0].inbox.bytes <= 50_000
        until(lambda: service.notices)
    assert told(service.notices) == [("raised", "overload", None)]


def test_tls_and_a_password_from_the_environment_that_is_never_shown(model_file, tmp_path, monkeypatch, caplog):
    subprocess.run([program("mosquitto_passwd"), "-c", "-b", tmp_path / "users", "line", "right-word"], check=True)
    certificate, key = write_certificate(tmp_path / "broker")
    with Broker(tmp_path, f"password_file {tmp_path / 'users'}\ncertfile {certificate}\nkeyfile {key}") as broker:
        url = f"mqtts://line@{HOST}:{broker.port}/{TOPIC}"
        monkeypatch.setenv("JOINTDX_MQTT_PASSWORD", "wrong-word")
        with watching(model_file, tmp_path, mqtt=url) as service:
            until(lambda: "its certificate" in service.source_state.trouble)
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        with watching(model_file, tmp_path, mqtt=url) as service:
            until(lambda: "Check the user and the password" in service.source_state.trouble)
            assert "wrong-word" not in caplog.text + repr(service.fleet) + service.standings()[0].why
        monkeypatch.setenv("JOINTDX_MQTT_PASSWORD", "right-word")
        with watching(model_file, tmp_path, mqtt=url) as service:
            subscribed(service)


@pytest.mark.parametrize(("jump_s", "cause"), [(-7200, "sender's clock"), (7200, "s ahead")])
def test_a_robot_whose_clock_jumps_is_not_left_healthy(model_file, episode, broker, tmp_path, jump_s, cause):
    with watching(model_file, tmp_path, mqtt=broker.url(TOPIC), period_s=0.64, silent_s=600) as service:
        subscribed(service)
        broker.publish(TOPIC, messages(episode[:256]))
        until(lambda: state_of(service) == "healthy")
        broker.publish(TOPIC, messages(episode[256:512], start=AN_HOUR_AGO + jump_s))
        until(lambda: state_of(service) == "waiting")
        assert cause in service.standings()[0].why


def test_a_verdict_from_before_a_silence_does_not_make_a_robot_healthy(model_file, episode, broker, tmp_path):
    with watching(model_file, tmp_path, mqtt=broker.url(TOPIC), silent_s=0.5) as service:
        subscribed(service)
        broker.publish(TOPIC, messages(episode[:1024], rows=1024))
        until(lambda: service.verdicts and state_of(service) == "silent")
        later = iter(messages(episode[1024:2000], rows=1))
        state = until(lambda: broker.publish(TOPIC, [next(later)]) or {state_of(service)} - {"silent"})
    assert state == {"waiting"}


def test_a_robot_is_not_left_healthy_while_judging_is_held_up(model_file, episode, broker, tmp_path):
    with watching(model_file, tmp_path, mqtt=broker.url(TOPIC), period_s=0.32, silent_s=600) as service:
        subscribed(service)
        broker.publish(TOPIC, messages(episode[:128], rows=128))
        until(lambda: state_of(service) == "healthy")
        with service.lanes[0].busy:
            service.monitor.watchers["arm"]._overdue_s = 0.1
            until(lambda: "overdue" in service.standings()[0].why)
