"""The dashboard's routes. Its pages are plain HTML, with no script and nothing from elsewhere."""

from collections.abc import Awaitable, Callable
from typing import Annotated, Any
from urllib.parse import parse_qsl, urlencode

from fastapi import Depends, FastAPI, HTTPException, Request, Response
from fastapi.responses import HTMLResponse, PlainTextResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from prometheus_client import CONTENT_TYPE_LATEST

from jointdx.channels import joint_of
from jointdx.errors import InputError
from jointdx.labels import HEALTHY, normalise_label
from jointdx.live.alerts.alert import Alert
from jointdx.live.dashboard import pictures
from jointdx.live.dashboard.guard import HEADERS, refusal
from jointdx.live.metrics import exposition
from jointdx.live.service import Service
from jointdx.live.standing import STATES, RobotStatus
from jointdx.model.following import timestamp
from jointdx.report import wording

_LARGEST_FORM_BYTES = 16_384
_LONGEST_LABEL = 100
_ALERTS_SHOWN = 50


async def _read_form(request: Request) -> dict[str, str]:
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > _LARGEST_FORM_BYTES:
            raise HTTPException(413, "The form is over 16 kB. Shorten the note.")
    return dict(parse_qsl(body.decode(errors="replace")))


Form = Annotated[dict[str, str], Depends(_read_form)]


def build_app(service: Service, *, token: str | None) -> FastAPI:
    app, history = FastAPI(openapi_url=None), service.history
    templates = Environment(
        loader=PackageLoader("jointdx.live.dashboard", "."), autoescape=True, undefined=StrictUndefined
    )
    templates.filters["when"] = lambda unix_s: timestamp(unix_s).replace("T", " ").replace("+00:00", " UTC")
    simulated = any(robot.model.card.simulated for robot in service.fleet.robots)
    templates.globals.update(STATES=STATES, wording=wording, robot_url=_robot_url, simulated=simulated)

    def page(template: str, **content: Any) -> Response:
        return HTMLResponse(templates.get_template(template).render(content).encode(errors="replace"))

    def standing_of(name: str) -> RobotStatus:
        for standing in service.standings():
            if standing.watcher.robot.name == name:
                return standing
        raise HTTPException(404, "No such robot is watched. Pick one from the fleet's page.")

    def alert_of(alert_id: str) -> Alert:
        if alert := history.alert(alert_id):
            return alert
        raise HTTPException(404, "There is no such alert. It may be older than the history keeps.")

    @app.middleware("http")
    async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        response = refusal(request, token) or await answer(request)
        response.headers.update(HEADERS)
        return response

    @app.exception_handler(HTTPException)
    def in_a_sentence(_: Request, error: HTTPException) -> Response:
        return PlainTextResponse(error.detail, error.status_code)

    @app.exception_handler(InputError)
    def damaged(_: Request, error: InputError) -> Response:
        return PlainTextResponse(str(error), 500)

    @app.get("/")
    def fleet() -> Response:
        notes = [alert.message for alert in history.open_alerts() if alert.robot is None]
        notes += [f"Alerts wait to be sent. {notifier.trouble}" for notifier in service.notifiers if notifier.trouble]
        return page("fleet.html", standings=service.standings(), notes=notes)

    @app.get("/robot")
    def robot(name: str = "") -> Response:
        standing = standing_of(name)
        judged = standing.watcher.last_judged
        return page(
            "robot.html",
            standing=standing,
            joints=_joints_of(standing),
            trends=pictures.trends(history, name),
            judged=judged,
            evidence=judged and pictures.evidence(judged.diagnosis.to_dict()),
            alerts=history.alerts_of(name, at_most=_ALERTS_SHOWN),
            repairs=history.repairs(name),
        )

    @app.post("/robot")
    def repair(form: Form, name: str = "") -> Response:
        joint = form.get("joint")
        if joint not in (None, *_joints_of(standing_of(name))):
            raise HTTPException(400, "The robot has no such joint. Pick one from its page.")
        service.monitor.repair(name, joint, form.get("note", ""))
        return RedirectResponse(_robot_url(name), 303)

    @app.get("/alerts/{alert_id}")
    def alert(alert_id: str) -> Response:
        found, signals = alert_of(alert_id), history.signals(alert_id)
        with history.decoding("the evidence of this alert"):
            evidence = pictures.evidence_of_alert(history, found, signals)
            return page("alert.html", alert=found, signals=signals, evidence=evidence)

    @app.post("/alerts/{alert_id}")
    def review(form: Form, alert_id: str) -> Response:
        found, label, note = alert_of(alert_id), normalise_label(form.get("label", "")), form.get("note", "")
        if form.get("review") == "dismissed":
            history.review_alert(found.id, "dismissed", label=None, note=note)
        elif form.get("review") != "confirmed":
            raise HTTPException(400, "Set review to confirmed or dismissed.")
        elif found.kind == "change" and (label in ("", HEALTHY) or len(label) > _LONGEST_LABEL):
            raise HTTPException(400, "Name the fault in a few words, as in j2:backlash. If there was none, dismiss it.")
        else:
            history.review_alert(found.id, "confirmed", label=label or None, note=note)
        return RedirectResponse(f"/alerts/{found.id}", 303)

    @app.get("/alerts/{alert_id}/{number}.npz")
    def signal(alert_id: str, number: int) -> Response:
        if number not in [signal.id for signal in history.signals(alert_id)]:
            raise HTTPException(404, "That signal is no longer kept.")
        return Response(history.signal_npz(number), media_type="application/octet-stream")

    @app.get("/metrics")
    def metrics() -> Response:
        return Response(exposition(service), media_type=CONTENT_TYPE_LATEST)

    return app


def _joints_of(standing: RobotStatus) -> list[str]:
    named = {alert.joint for alert in standing.alerts if alert.joint}
    return sorted({*named, *map(joint_of, standing.watcher.robot.model.channels)})


def _robot_url(name: str) -> str:
    return f"/robot?{urlencode({'name': name})}"
