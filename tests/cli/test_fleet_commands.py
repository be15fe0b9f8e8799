import pytest

from tests.fleets import write_fleet


@pytest.fixture(scope="module")
def folder(tmp_path_factory, run):
    folder = write_fleet(tmp_path_factory.mktemp("fleet"))
    header, *rows = (folder / "manifest.csv").read_text().splitlines()
    (folder / "early.csv").write_text("\n".join([header, *rows[:10], *rows[41:51]]))
    (folder / "lately.csv").write_text("\n".join([header, *rows[10:31], *rows[51:72]]))
    printed = run(folder, "train early.csv --out m.jdx").stdout
    for text in "rests on 20 healthy groups", "of their own: sound, worn.", "Saved the health model":
        assert text in printed
    assert "accuracy" not in printed
    return folder


def test_a_fleets_recordings_do_not_bury_its_alarm(folder, run):
    done = run(folder, "diagnose m.jdx lately.csv --report out/r.html --csv out/r.csv")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "worn needs inspection. Healthy: sound.")
    assert "Lasting change in j2: began 2025-01-2" in done.stdout
    assert len(done.stdout.splitlines()) < 12
    assert "worn needs inspection." in (folder / "out/r.html").read_text()
    assert len((folder / "out/r.csv").read_text().splitlines()) == 43


def test_a_repair_in_the_events_ends_the_alarm(folder, run):
    assert run(folder, "diagnose m.jdx manifest.csv --events events.csv").stdout.endswith("robots are healthy.\n")


def test_an_anomaly_shows_its_joint_and_no_healthy_label(folder, run):
    row = run(folder, "diagnose m.jdx worn30.parquet").stdout.splitlines()[2]
    assert row.split()[:3] == ["worn30.parquet", "anomaly", "j2"]
    assert "healthy" not in row


def test_evaluate_backtests_with_events(folder, run):
    done = run(folder, "evaluate manifest.csv --events events.csv")
    assert "Warned of 1 of 1 failure" in done.stdout
    assert "0 false alarms in 1.97 robot-months" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("diagnose gone.jdx lately.csv --report m.jdx", "m.jdx exists and is not a jointdx report"),
        ("diagnose gone.jdx lately.csv --csv lately.csv", "lately.csv exists and is not a table of diagnoses"),
        ("diagnose gone.jdx logs --csv logs/out.csv", "would be read as a recording of logs"),
        ("evaluate gone --events events.csv --hold-out load", "Leave out --method"),
    ],
)
def test_a_slip_is_refused_before_any_work(folder, run, arguments, message):
    done = run(folder, arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
