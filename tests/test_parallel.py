"""A real Dask scheduler with two worker processes, on loopback, against one process."""

import os
import signal
import socket
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from distributed import LocalCluster
from threadpoolctl import threadpool_info, threadpool_limits

import jointdx
from jointdx import cluster as cluster_module
from jointdx import parallel
from jointdx.cli.app import main
from jointdx.data import parts
from jointdx.data.dataset import list_entries
from jointdx.parallel import one_blas_thread
from jointdx.progress import shown_by
from tests.fleets import write_fleet
from tests.signals import labelled_frames, write_dataset

ON_LOOPBACK = {
    "host": "127.0.0.1",
    "scheduler_port": 0,
    "dashboard_address": "127.0.0.1:0",
    "worker_dashboard_address": "127.0.0.1:0",
}


@pytest.fixture(scope="module")
def dask():
    with LocalCluster(n_workers=2, threads_per_worker=2, **ON_LOOPBACK) as running:
        yield running


@pytest.fixture
def cluster(dask):
    return dask.scheduler_address


@pytest.fixture(scope="module")
def fleet_folder(tmp_path_factory):
    """Two robots with a history, one of them repaired and with an undated recording too, and loose recordings."""
    folder = write_fleet(tmp_path_factory.mktemp("fleet"))
    dated = pd.read_csv(folder / "manifest.csv")
    loose = [{"file": f"worn{day}.parquet"} for day in range(41)] + [{"file": "worn3.parquet", "robot": "worn"}]
    dated[dated["recorded_at"] < "2025-01-15"].to_csv(folder / "early.csv", index=False)
    pd.concat([dated, pd.DataFrame(loose)]).sample(frac=1, random_state=0).to_csv(folder / "mixed.csv", index=False)
    return folder


@pytest.fixture
def fleet(fleet_folder, monkeypatch):
    """Paths are relative, to a folder that the workers didn't start in."""
    monkeypatch.chdir(fleet_folder)
    monkeypatch.setattr(parts, "PART_BYTES", 1)
    return jointdx.train("early.csv"), ["mixed.csv", "missing.csv"]


def test_only_a_robot_with_dated_recordings_stays_whole(fleet):
    entries = list_entries("mixed.csv")
    found = parts._independent_parts(entries)
    assert [len(part.numbers) for part in found] == [42, 41] + [1] * 41
    assert [{entries[n].robot for n in part.numbers} for part in found[:2]] == [{"worn"}, {"sound"}]
    assert parts._jobs_for(found, entries) == 1


@pytest.mark.parametrize(("paths", "events"), [("mixed.csv", None), ("manifest.csv", "events.csv")])
def test_the_parts_change_no_verdict_and_no_alarm(fleet, paths, events, monkeypatch):
    model, _ = fleet
    split = jointdx.diagnose(model, paths, events=events)
    monkeypatch.setattr(parts, "PART_BYTES", 1 << 40)
    whole = jointdx.diagnose(model, paths, events=events)
    assert any(found.alarms for found in whole)
    for one, other in zip(split, whole, strict=True):
        assert (one.file, one.status, one.warnings) == (other.file, other.status, other.warnings)
        assert [alarm.raised_at for alarm in one.alarms] == [alarm.raised_at for alarm in other.alarms]
        assert one.joints == pytest.approx(other.joints, abs=1e-3)


def test_a_large_diagnosis_or_check_takes_processes_and_gives_the_same_answers(fleet, monkeypatch):
    alone, asked, in_processes = jointdx.diagnose(*fleet), [], parallel._map_in_processes
    checked = jointdx.check("mixed.csv")
    monkeypatch.setattr(parts, "BYTES_FOR_PROCESSES", 1)
    monkeypatch.setattr(parallel, "_map_in_processes", lambda *args: asked.append(1) or in_processes(*args[:2], 2))
    assert jointdx.diagnose(*fleet) == alone
    assert jointdx.check("mixed.csv") == checked
    assert any("duplicate" in problem for found in checked for problem in found.problems)
    assert len(asked) == 2


def test_a_backtest_is_the_same_on_a_cluster(fleet, cluster):
    alone, spread = (jointdx.backtest("manifest.csv", "events.csv", cluster=where) for where in (None, cluster))
    assert alone.summary()["warned"] == 1
    assert (spread.to_dict(), spread.diagnoses) == (alone.to_dict(), alone.diagnoses)


def test_an_evaluation_and_its_warnings_are_the_same_on_a_cluster(cluster, caplog):
    frames, labels = labelled_frames(2)
    frames = [frame.assign(**{"j3.current": 0.0}) for frame in frames]

    def outcome(where):
        caplog.clear()
        evaluation = jointdx.evaluate(frames, labels=labels, cluster=where)
        scores = [replace(score, fit_s=0, predict_s=0, model_bytes=0) for score in evaluation.scores]
        said = [record.getMessage() for record in caplog.records if record.name.startswith("jointdx")]
        return scores, [trial.diagnoses for trial in evaluation.trials], said

    alone = outcome(None)
    assert "j3.current" in alone[2][0]
    assert outcome(cluster) == alone


def test_a_simulation_is_the_same_on_a_cluster(cluster, tmp_path):
    def files(name, **where):
        folder = jointdx.simulate("current", tmp_path / name, per_label=1, **where).parent
        return {path.name: path.read_bytes() for path in folder.rglob("*.*")}

    assert files("spread", cluster=cluster) == files("alone")


def test_a_reproduction_is_the_same_on_a_cluster(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr("jointdx.reproduction.jobs.processes_for", lambda _: 1)
    monkeypatch.setattr("jointdx.reproduction.reproducing.write_sections", lambda *_, **__: None)
    options = {"data": write_dataset(tmp_path / "data"), "methods": ["auto"], "trials": 1}
    spread = jointdx.reproduce("md-ca-cnn", tmp_path / "spread", cluster=cluster, **options)
    assert spread.tables == jointdx.reproduce("md-ca-cnn", tmp_path / "alone", **options).tables


def test_a_workers_refusal_reaches_the_caller(cluster):
    with (
        pytest.raises(jointdx.InputError, match=r"missing\.jdx is not a file"),
        parallel.parallel_map(jointdx.load_model, ["missing.jdx"], jobs=1, cluster=cluster) as results,
    ):
        next(results)


def test_a_file_that_workers_cannot_see_is_named(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "exists", lambda path: True)  # in this process alone
    with (
        pytest.raises(jointdx.InputError, match=r"can't see .*only-here\.csv"),
        parallel.parallel_map(abs, [1], jobs=1, cluster=cluster, paths=[tmp_path / "only-here.csv"]) as results,
    ):
        next(results)


def test_a_diagnosis_is_the_same_though_a_worker_is_killed_midway(fleet, dask):
    killed = []

    def killing(items, description, total):
        for done, item in enumerate(items):
            if (description, done) == ("Diagnosing", 1):
                # The one that holds the most results which the caller has yet to fetch.
                busiest = max(dask.scheduler.workers.values(), key=lambda worker: len(worker.has_what))
                killed.append(dask.workers[busiest.name].pid)
                os.kill(killed[0], signal.SIGKILL)
            yield item

    with shown_by(killing):
        spread = jointdx.diagnose(*fleet, cluster=dask.scheduler_address)
    assert killed
    assert spread == jointdx.diagnose(*fleet)


def test_a_scheduler_without_workers_is_refused(monkeypatch):
    monkeypatch.setattr(cluster_module, "FIRST_WORKER_S", 0.1)
    with LocalCluster(n_workers=0, **ON_LOOPBACK) as empty, pytest.raises(jointdx.InputError, match="has no workers"):
        cluster_module.require_cluster(empty.scheduler_address)


@pytest.mark.parametrize(
    "command",
    [
        "diagnose m.jdx data",
        "evaluate data",
        "evaluate data --events events.csv",
        "reproduce fisher-sae --out new",
        "simulate --preset current --out new",
    ],
)
def test_every_command_says_that_no_scheduler_answers(command, model, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_dataset(tmp_path / "data", 1)
    model.save("m.jdx")
    monkeypatch.setattr(cluster_module, "CONNECT_S", 0.05)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        monkeypatch.setattr(sys, "argv", ["jointdx", *command.split(), "--cluster", address])
        with pytest.raises(SystemExit, match="2"):
            main()
    assert capsys.readouterr().err.startswith(f"No Dask scheduler answers at '{address}'.")
    assert not Path("new").exists()


def test_without_dask_its_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(jointdx.InputError, match="the cluster extra"):
        cluster_module.require_cluster("anywhere")


def test_callers_that_overlap_leave_blas_with_its_threads():
    def threads():
        return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}

    first, second = one_blas_thread(), one_blas_thread()
    with threadpool_limits(2, "blas"):
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert 1 in threads()
        second.__exit__(None, None, None)
        assert threads() == {2}
