import csv
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import matplotlib
import numpy as np
import pytest

import jointdx
from jointdx.diagnosis import Fault, Friction
from jointdx.report.health_figures import Mark, _peaks, trend_figure
from tests.fleets import diagnosed, write_events

HOSTILE = '=cmd|"><img src=x onerror=alert(1)><script>alert(2)</script>{{7*7}}$\\frac$ 机器人' + "w" * 90


def opened(page, path):
    """Gives the list that any request but for the page itself goes to."""
    requests = []
    page.context.set_offline(True)
    page.on("request", lambda request: request.url.startswith((path.as_uri(), "data:")) or requests.append(request.url))
    page.goto(path.as_uri())
    return requests


def test_the_page_opens_offline_with_the_verdict_first_and_fits_a_phone(tmp_path, page):
    diagnoses = [diagnosed("sound", day, simulated=True, warnings=["The clock jitters."]) for day in range(5)]
    diagnoses += [diagnosed("worn", day, j2=day + 0.5, alarms=[("j2", 3)] * (day >= 3)) for day in range(5)]
    diagnoses += [diagnosed("idle", 4, status="cannot_judge"), diagnosed("hot", 4, new_conditions=["It is 70."])]
    events = write_events(tmp_path, ("sound", 1.5, "repair", "j1"))
    requests = opened(page, jointdx.write_report(diagnoses, tmp_path / "r.html", events=events))

    headings = page.locator("h2").all_inner_texts()
    assert headings[:5] == ["worn needs inspection.", "By urgency", "Each joint's health", "Trends", "Evidence"]
    assert "Inspect j2" in page.inner_text("#verdict")
    assert page.locator("#ranking tbody th").all_inner_texts() == ["worn", "idle", "hot", "sound"]
    assert "began 2025-01-02 00:00, rising by 0.25 a day" in page.inner_text("#ranking")
    assert page.locator("#joints td:not(.when)").all_inner_texts()[:4] == ["0.40", "▲4.50", "–", "–"]
    for text in "Simulated data", "It is 9 times.", "Repair of j1", "It is 70.", "at rest", "The clock jitters.":
        assert text in page.inner_text("body")
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 3
    page.set_viewport_size({"width": 375, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    assert requests == []


def test_friction_and_unjudged_joints_reach_the_page_and_the_csv(tmp_path, page):
    fields = {"friction": {"j2": Friction(0.38, 0.3, 0.46, 0.15)}, "unjudged_joints": {"j6": "It does not move."}}
    diagnoses = [diagnosed("a", 1, **fields), diagnosed("b", 1)]
    opened(page, jointdx.write_report(diagnoses, tmp_path / "r.html"))
    assert page.locator("#friction tbody :is(th, td)").all_inner_texts() == ["a", "–", "+38% ± 8"]
    assert "Not judged: j6." in page.inner_text("#ranking")
    assert "Not judged: j6. It does not move." in page.inner_text("body")

    with jointdx.write_csv(diagnoses, tmp_path / "r.csv").open() as file:
        keys = "friction_change_j2", "friction_detectable_j2", "unjudged_joints"
        assert [[row[key] for key in keys] for row in csv.DictReader(file)] == [["0.38", "0.15", "j6"], ["", "", ""]]


def test_hostile_names_stay_text_in_the_page_and_the_csv(tmp_path, page):
    fields = {"status": "fault", "label": HOSTILE, "faults": [Fault(None, HOSTILE, 0.9)], "warnings": [HOSTILE]}
    diagnoses = [diagnosed(HOSTILE, day, j2=2, joints={HOSTILE: 2}, file=HOSTILE, **fields) for day in range(2)]
    diagnoses[1] = replace(diagnoses[1], spectra=[replace(diagnoses[1].spectra[0], channel=HOSTILE)])
    requests = opened(page, jointdx.write_report([*diagnoses, diagnosed("b", 1)], tmp_path / "r.html"))
    assert page.inner_text("#verdict h2") == f"{HOSTILE} shows a fault."
    assert page.locator("script, [onerror], img:not([src^='data:'])").count() == 0
    assert page.get_attribute("#trends img", "alt").startswith(HOSTILE)
    page.set_viewport_size({"width": 375, "height": 800})
    assert (page.evaluate("document.documentElement.scrollWidth"), requests) == (375, [])

    with jointdx.write_csv(diagnoses, tmp_path / "r.csv").open(encoding="utf-8") as file:
        row = next(csv.DictReader(file))
    assert {row[key] for key in ("file", "robot", "label", "abnormal_joints", "warnings")} == {f"'{HOSTILE}"}


def test_ten_thousand_recordings_make_a_small_page_that_says_what_it_leaves_out(tmp_path):
    diagnoses = [
        diagnosed(file=f"/home/me/logs/{n}.csv", j2=1 + n / 100 * (n < 151), spectra=[]) for n in range(10_000)
    ]
    html = jointdx.write_report(diagnoses, tmp_path / "r.html").read_text()
    assert len(html) < 100_000
    assert "150 recordings look abnormal." in html
    assert "Next step for 150.csv" in html
    left_out = html.partition("Left out as less urgent")[2]
    assert "Abnormal: 50<" in left_out
    assert "Healthy: 9,850<" in left_out
    assert "/home/me" not in html


def test_the_csv_gives_no_label_to_an_anomaly(tmp_path):
    with jointdx.write_csv([diagnosed("a", 3, j2=2.5, alarms=[("j2", 3)])], tmp_path / "r.csv").open() as file:
        [row] = csv.DictReader(file)
    keys = "status", "label", "confidence", "distance_j2", "alarm_joints", "alarm_onset", "alarm_rate_per_day"
    assert [row[key] for key in keys] == ["anomaly", "", "", "2.5", "j2", "2025-01-02T00:00:00+00:00", "0.250000"]


@pytest.mark.parametrize(("write", "suffix"), [(jointdx.write_report, ".html"), (jointdx.write_csv, ".csv")])
def test_only_an_earlier_file_of_the_same_kind_is_replaced(tmp_path, write, suffix):
    mine, ours = tmp_path / f"mine{suffix}", tmp_path / f"new/ours{suffix}"
    mine.write_text("file,robot,recorded_at\n")
    for path in mine, tmp_path, mine / ours.name, tmp_path / "model.jdx":
        with pytest.raises(jointdx.InputError, match=path.name):
            write(diagnosed(), path)
    assert (mine.read_text(), list(tmp_path.iterdir())) == ("file,robot,recorded_at\n", [mine])
    write(diagnosed(file="first"), ours)
    assert "second" in write(diagnosed(file="second"), ours).read_text()


def test_a_long_trend_keeps_a_lone_peak():
    values = np.zeros(100_000)
    values[54_321] = 9
    assert {54_321, 99_999} < set(kept := _peaks(values))
    assert len(kept) < 1000


def test_threads_draw_the_same_figure_and_leave_matplotlib_as_it_was():
    def draw(_):
        return trend_figure([0, 60], {"$\\j$": [0.5, float("nan")]}, [Mark("repair", 30)], title="$\\frac$")

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(draw, range(4))) == {draw(0)}
    assert matplotlib.rcParams["text.parse_math"]
