import json
import os
import subprocess
import sys
from contextlib import closing, contextmanager, suppress

import httpx
import pytest

from jointdx.live.history.tables import History
from tests.live.servers import until
from tests.live.watching import PERIOD_S, told, watching


@contextmanager
def started(folder, *arguments, program=("-m", "jointdx"), to=subprocess.PIPE):
    command = [sys.executable, *program, *map(str, arguments)]
    with subprocess.Popen(command, cwd=folder, stdout=to, stderr=to, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def test_after_a_kill_no_alert_is_lost_and_none_is_raised_twice(model_file, episode, hook, tmp_path):
    (tmp_path / "logs").mkdir()
    episode.to_parquet(tmp_path / "logs" / "shift.parquet")
    # Enough others that other processes do the scoring.
    (tmp_path / "empty").mkdir()
    others = "".join(f"\n[robots.r{n}]\nmodel = '{model_file}'\nfolder = 'empty'" for n in range(19))
    (tmp_path / "fleet.toml").write_text(
        f"[alerts]\nwebhook = '{hook.url}'\n[robots.arm]\nmodel = '{model_file}'\nfolder = 'logs'\n"
        f"period_s = {PERIOD_S}\nlasting_s = 0\nsettle_s = 0{others}"
    )
    hook.stop()
    with started(tmp_path, "watch", "fleet.toml", "--port", 0) as first:
        assert "raised: arm j2 shows crack" in first.stdout.readline()
        first.kill()
        first.communicate(timeout=60)  # A process that was left behind would keep the pipes open.
    hook.start()
    with started(tmp_path, "watch", "fleet.toml", "--port", 0) as second:
        url = second.stderr.readline().split()[-1]
        until(lambda: len(hook.notices) >= 2)
        assert "jointdx_open_alert{" not in httpx.get(f"{url}/metrics", timeout=60).text
        second.terminate()
        assert second.wait() == 0
    assert told(hook.notices) == [("raised", "change", "j2"), ("cleared", "change", "j2")]
    with closing(History(tmp_path / "history.sqlite")) as history:
        assert len(history.alerts_of("arm", at_most=9)) == 1
        labels = [verdict.label for verdict in history.verdicts("arm", at_most=99)]
    assert labels == ["healthy"] * 2 + ["j2:crack"] * 4 + ["healthy"] * 5


def test_output_that_nobody_reads_holds_up_neither_alerts_nor_the_stop(model_file, episode_file, hook, tmp_path):
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs" / "a-warning.csv").write_text("unreadable")
    (tmp_path / "logs" / "shift.csv").write_bytes(episode_file.read_bytes())
    (tmp_path / "fleet.toml").write_text(
        f"[alerts]\nwebhook = '{hook.url}'\n[robots.arm]\nmodel = '{model_file}'\nfolder = 'logs'\n"
        f"period_s = {PERIOD_S}\nlasting_s = 0\nsettle_s = 0"
    )
    unread, full = os.pipe()
    os.set_blocking(full, False)
    with suppress(BlockingIOError):
        while True:
            os.write(full, bytes(4096))
    os.set_blocking(full, True)
    with (
        os.fdopen(unread),
        os.fdopen(full),
        started(tmp_path, "watch", "fleet.toml", "--port", 0, "--json", to=full) as process,
    ):
        until(lambda: len(hook.notices) == 2)
        process.terminate()
        assert process.wait(60) == 0


def test_one_flag_replays_a_recording_and_leaves_nothing_behind(model_file, episode_file, tmp_path):
    flags = ["--replay", episode_file, "--speed", 0, "--port", 0, "--json", "--exit-at-end"]
    with started(tmp_path, "watch", model_file, *flags) as process:
        lines = [json.loads(line) for line in process.stdout]
        assert process.wait() == 0
    assert [(line["robot"], line["status"]) for line in lines] == [("arm", s) for s in ("fault", "fault", "healthy")]
    assert not list(tmp_path.iterdir())


def test_a_model_of_a_new_name_does_not_make_a_new_robot(model_file, episode_file, tmp_path):
    with watching(model_file, tmp_path, name="older", replay=str(episode_file), speed=0) as service:
        until(lambda: service.verdicts)
    with started(tmp_path, "watch", model_file, "--folder", ".", "--port", 0) as process:
        assert "follows older, and not arm. Pass --name" in process.stderr.readline()
        assert process.wait() == 2


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems don't hold a process to this limit.")
def test_more_robots_than_the_process_has_memory_for_end_the_watch_with_the_reason(model_file, episode_file, tmp_path):
    robots = "".join(f"[robots.r{n}]\nreplay = '{episode_file}'\n" for n in range(1000))
    (tmp_path / "fleet.toml").write_text(f"model = '{model_file}'\n{robots}")
    with started(tmp_path, "watch", "fleet.toml", "--port", 0, program=("-c", LITTLE_MEMORY)) as process:
        [line] = process.communicate(timeout=60)[1].splitlines()
    assert (process.returncode, "1,000 robots stops" in line, "ulimit -v" in line) == (2, True, True)


LITTLE_MEMORY = """
import resource, threading
from jointdx.cli.app import main
from jointdx.live.judging import scoring
scoring._ROBOTS_FOR_A_PROCESS = 2000
threading.stack_size(8 << 20)
resource.setrlimit(resource.RLIMIT_AS, (6_000_000_000,) * 2)
main()
"""
SHORT_DEMO = """
from jointdx.cli.app import main
from jointdx.live import demo
demo._ROBOTS, demo._TRAINING_PER_LABEL = demo._ROBOTS[:2], 12
demo._HEALTHY_RUNS, demo._WEARING_RUNS, demo._SPEED = 1, 1, 0
main()
"""


def test_the_live_demo_finds_its_failing_robot(tmp_path):
    with started(tmp_path, "demo", "--live", "--port", 0, program=("-c", SHORT_DEMO)) as process:
        assert "cell-2 gets j2:sun_pitting" in process.stderr.readline()
        url = process.stderr.readline().split()[-1]
        until(lambda: 'joint="j2",kind="change",robot="cell-2"' in httpx.get(f"{url}/metrics", timeout=60).text)
        assert "1 of 2 needs attention" in httpx.get(url, timeout=60).text
        process.terminate()
        assert process.wait() == 0
        assert "raised: cell-2 j2 shows sun_pitting" in process.stdout.read()
    assert not list(tmp_path.iterdir())
