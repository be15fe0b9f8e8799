import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from jointdx import InputError
from jointdx.live.dashboard.server import open_door, serving
from jointdx.live.fleet.file import build_fleet
from jointdx.live.service import Service
from tests.live.servers import HOST, until
from tests.live.watching import PERIOD_S, watching

NAME = 'z/../<i>"a&b"</i> $x$ #?\\'
TOKEN = "a-token-of-some-length"


@pytest.fixture
def dashboard(model_file, episode, tmp_path):
    """Three robots: one healthy, one that was never heard, and one whose j2 is cracked."""

    @contextmanager
    def serve():
        for folder, rows in ("fine", 2048), ("cracked", 6144), ("empty", 0):
            (tmp_path / folder).mkdir()
            if rows:
                episode[:rows].to_parquet(tmp_path / folder / "log.parquet")
        robots = {
            "fine": {"folder": "fine"},
            "quiet": {"folder": "empty", "silent_s": 0.01},
            NAME: {"folder": "cracked"},
        }
        content = {"model": str(model_file), "period_s": PERIOD_S, "lasting_s": 0, "settle_s": 0, "robots": robots}
        fleet, verdicts = build_fleet(content, folder=tmp_path, origin="fleet.toml"), []
        with (
            open_door(host=HOST, port=0) as door,
            Service(fleet, on_verdict=verdicts.append) as service,
            serving(service, door),
        ):
            until(lambda: len(verdicts) == 8 and len(service.history.open_alerts()) == 2)
            yield service, door.url, service.history.alerts_of(NAME, at_most=1)[0]

    return serve


def test_an_engineer_finds_the_failing_robot_confirms_its_alert_and_records_the_repair(dashboard, page):
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.set_viewport_size({"width": 360, "height": 700})
    with dashboard() as (service, url, alert):
        page.goto(url)
        assert page.locator("#robots b").all_inner_texts() == [NAME, "quiet", "fine"]
        assert page.locator("#robots .state").all_inner_texts() == ["Needs inspection", "Silent", "Healthy"]
        page.click("#robots a")
        assert page.inner_text("h1") == NAME
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        page.wait_for_selector("img[alt*='distance from healthy']")
        assert "j2.current" in page.inner_text("#evidence li")
        assert "j2:crack (99%)" in page.inner_text("main")
        assert [text.split()[0] for text in page.locator(".joints .abnormal").all_inner_texts()] == ["j2"]
        page.click("#alerts a")
        page.wait_for_selector("img[alt='j2.current, as logged']")
        page.wait_for_function("() => document.images.length && [...document.images].every(i => i.naturalWidth)")
        assert page.input_value("[name=label]") == "j2:crack"
        page.fill("[name=note]", '"><b>chipped</b>')
        page.click("text=Confirm")
        page.wait_for_selector("h1:has-text('confirmed')")
        assert page.input_value("[name=note]") == '"><b>chipped</b>'
        page.click("nav a >> nth=1")
        page.click("text=Record a repair")
        page.wait_for_selector("text=Cleared, confirmed")
        assert page.inner_text(".lead .state") == "No verdict"
        assert service.history.alert(alert.id).review_label == "j2:crack"
        assert [repair.joint for repair in service.history.repairs(NAME)] == ["j2"]
    assert all(request.startswith((url, "data:")) for request in requests)
    assert errors == []


def test_another_sites_page_can_neither_read_nor_post(dashboard, page):
    class Blank(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()

    with dashboard() as (service, url, alert), ThreadingHTTPServer((HOST, 0), Blank) as other:
        threading.Thread(target=other.serve_forever, args=[0.02], daemon=True).start()
        page.goto(f"http://localhost:{other.server_port}")
        assert page.evaluate("url => fetch(url).then(answer => answer.text(), () => 'refused')", url) == "refused"
        page.set_content(f'<form method=post action="{url}/alerts/{alert.id}"><button name=review value=dismissed>Go')
        page.click("button")
        page.wait_for_selector("text=Another site")
        other.shutdown()
        form = {"url": f"{url}/alerts/{alert.id}", "data": {"review": "dismissed"}}
        assert httpx.post(**form, headers={"Origin": "null"}).status_code == 403
        assert httpx.get(url, headers={"Host": "rebound.example"}).status_code == 403
        assert service.history.alert(alert.id).review is None

        assert httpx.post(form["url"], data={"review": "confirmed", "label": "OK"}).status_code == 400
        assert httpx.post(form["url"], data={"review": "dismissed", "note": "x" * 20_000}).status_code == 413
        assert httpx.post(**form).status_code == 303
        assert [standing.state for standing in service.standings()] == ["silent", "dismissed", "healthy"]


def test_with_a_token_the_metrics_need_it(dashboard, monkeypatch):
    monkeypatch.setenv("JOINTDX_TOKEN", TOKEN)
    with dashboard() as (_, url, _), httpx.Client(base_url=url) as client:
        assert client.get("/metrics").status_code == client.get("/", auth=("me", "wrong")).status_code == 401
        assert TOKEN not in client.get("/", auth=("me", TOKEN)).raise_for_status().text
        text = client.get("/metrics", headers={"Authorization": f"Bearer {TOKEN}"}).text
    values = {
        (sample.name, *sorted(sample.labels.values())): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    assert values["jointdx_rows_total", NAME] == 6144
    assert values["jointdx_verdicts_total", "fault", NAME] == 4
    assert values["jointdx_joint_distance", "j1", NAME] < 1 < values["jointdx_joint_distance", "j2", NAME]
    assert values["jointdx_open_alert", "change", "j2", NAME] == 1
    assert (values["jointdx_robot_state", "healthy", "quiet"], values["jointdx_robot_state", "quiet", "silent"]) == (
        0,
        1,
    )
    assert values["jointdx_verdict_delay_seconds_count",] == 8


@pytest.mark.parametrize("token", ["", "short"])
def test_any_other_address_needs_a_token(monkeypatch, token):
    monkeypatch.setenv("JOINTDX_TOKEN", token)
    with pytest.raises(InputError, match="Set JOINTDX_TOKEN"), open_door(host="0.0.0.0", port=0):
        pass


def test_a_dashboard_that_fails_stops_the_service(model_file, tmp_path, monkeypatch):
    monkeypatch.setattr("uvicorn.Server.run", lambda *_: 1 / 0)
    with (
        pytest.raises(ZeroDivisionError),
        open_door(host=HOST, port=0) as door,
        watching(model_file, tmp_path, folder=".") as service,
        serving(service, door),
    ):
        until(service.stopping.is_set)
