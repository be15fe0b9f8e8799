import os

import pandas as pd
import pytest

import jointdx
from jointdx.model.following import timestamp
from tests.live.servers import until
from tests.live.watching import told, watching
from tests.signals import robot_frame


def test_a_new_robot_under_a_healthy_only_model_is_followed_across_restarts_as_diagnose_follows_it(tmp_path):
    def saved(path, label, *, seed, gain, at_s=0.0):
        frame = robot_frame(label, seed=seed, samples=1024)
        frame.assign(time=frame["time"] + at_s, **{"j1.vibration": gain * frame["j1.vibration"]}).to_parquet(path)
        return str(path)

    gains = {"a": 0.9, "b": 1.0, "c": 1.1}
    robots = [*gains] * 10
    files = [saved(tmp_path / f"{n}.parquet", "healthy", seed=n, gain=gains[name]) for n, name in enumerate(robots)]
    jointdx.train(pd.DataFrame({"file": files, "robot": robots})).save(tmp_path / "arm.jdx")

    (tmp_path / "logs").mkdir()
    rows, verdicts, notices = [], [], []
    for labels in ["healthy"] * 3, ["healthy"] + ["j2:crack"] * 3:
        for label in labels:
            number, at_s = len(rows), 1.7e9 + 7200 * len(rows)
            file = saved(tmp_path / "logs" / f"{number}.parquet", label, seed=100 + number, gain=1.15, at_s=at_s)
            os.utime(file, (1.8e9, 1.8e9))  # As after a copy, only the names give their order.
            rows.append({"file": file, "robot": "New", "recorded_at": timestamp(at_s)})
        with watching(tmp_path / "arm.jdx", tmp_path, name="New", folder="logs", settle_s=0, lasting_s=60) as service:
            until(lambda: len(verdicts) + len(service.verdicts) == len(rows))  # noqa: B023
        verdicts += service.verdicts
        notices += service.notices

    expected = jointdx.diagnose(tmp_path / "arm.jdx", pd.DataFrame(rows))
    for verdict, wanted in zip(verdicts, expected, strict=True):
        assert verdict.diagnosis.joints == pytest.approx(wanted.joints, abs=2e-3)
    assert [verdict.status for verdict in verdicts] == ["healthy"] * 4 + ["anomaly"] * 3
    assert "no baseline" in verdicts[0].diagnosis.warnings[0]
    assert verdicts[3].diagnosis.warnings == []
    assert told(notices) == [("raised", "change", "j2")]
    assert (notices[0]["label"], notices[0]["since"]) == (None, expected[-1].alarms[0].onset)
    assert "j2.current" in notices[0]["message"]


@pytest.mark.parametrize("dismissed", [True, False])
def test_a_change_that_gets_much_worse_is_told_again_only_if_it_was_dismissed(tmp_path, dismissed):
    jointdx.train([robot_frame("healthy", seed=seed) for seed in range(20)]).save(tmp_path / "arm.jdx")
    (tmp_path / "logs").mkdir()

    def log(levels, first):
        for number, level in enumerate(levels, start=first):
            frame = robot_frame("healthy", seed=100 + number, samples=1024)
            frame = frame.assign(
                time=frame["time"] + 1.7e9 + 60 * number, **{"j2.current": frame["j2.current"] + level}
            )
            frame.to_parquet(tmp_path / "part")
            (tmp_path / "part").rename(tmp_path / "logs" / f"{number:02}.parquet")
        until(lambda: len(service.verdicts) == first + len(levels))

    with watching(tmp_path / "arm.jdx", tmp_path, folder="logs", settle_s=0) as service:
        log([1] * 3, 0)
        if dismissed:
            service.history.review_alert(service.notices[0]["alert"], "dismissed", label=None, note="")
        log([1] * 3, 3)
        assert len(service.notices) == 1
        log([4] * 3, 6)
    assert [event for event, *_ in told(service.notices)] == ["raised", "cleared", "raised"][: 3 if dismissed else 1]
