"""The fleet file. The flags for one robot go through the same checks, as a file with one robot in it."""

import tomllib
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from jointdx.data.dataset import list_entries
from jointdx.errors import InputError, missing_extra
from jointdx.live.fleet.addresses import mqtt_address, parse_address, secret, token
from jointdx.live.fleet.fleet import (
    SILENT_S,
    Fleet,
    Folder,
    Mqtt,
    OpcUa,
    Replay,
    Rtde,
    Security,
    Source,
    Watched,
    Webhook,
)
from jointdx.live.fleet.keys import AlertKeys, FileKeys, RobotKeys, SharedKeys, checked
from jointdx.model.model import Model, load_model
from jointdx.robot import as_robot

_SOURCES = ("rtde", "mqtt", "opcua", "folder", "replay")
_LARGEST_BYTES = 1 << 20
_MOST_ROBOTS = 1000
_LONGEST_NAME = 64
# A logger hands a file over only when it is complete.
_FOLDER_SILENT_S = 3600.0
_EXTRAS = {"mqtt": "paho", "opcua": "asyncua"}
_POLICIES = ("Basic256Sha256", "Aes128Sha256RsaOaep", "Aes256Sha256RsaPss")


def read_fleet_file(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        content = file.read(_LARGEST_BYTES + 1)
    if len(content) > _LARGEST_BYTES:
        raise InputError(f"{path} is over 1 MB, so it is no fleet file. Name a TOML file that lists the robots.")
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML ({error}). Correct the fleet file.") from None


def build_fleet(content: Mapping[str, Any], *, folder: Path, origin: str) -> Fleet:
    """Paths in ``content`` start from ``folder``."""
    file = checked(FileKeys, content, origin)
    if not 0 < len(file.robots) <= _MOST_ROBOTS:
        raise InputError(
            f"{origin} lists {len(file.robots)} robots. Give 1 to {_MOST_ROBOTS}, each as a table like [robots.cell7]."
        )
    shared = file.model_dump(include=set(SharedKeys.model_fields))
    load = cache(load_model)
    robots = []
    for name, table in file.robots.items():
        if not (name.strip() and name.isprintable() and len(name) <= _LONGEST_NAME):
            raise InputError(f"{origin} has a robot called {name[:80]!r}. Use 1 to {_LONGEST_NAME} printable letters.")
        place = f"{origin}, robot {name}"
        own = checked(RobotKeys, shared | table, place)
        if own.model is None:
            raise InputError(f'{place} has no model. Add model = "cell7.jdx", there or at the top of the file.')
        robots.append(_watched(name, own, load(folder / own.model), folder, place))
    topics = Counter(robot.source.address for robot in robots if isinstance(robot.source, Mqtt))
    if twice := [address.path for address, uses in topics.items() if uses > 1]:
        raise InputError(f"{origin} gives two robots the topic {twice[0]}. Give each its own.")

    place = f"{origin}, alerts"
    alerts = checked(AlertKeys, file.alerts, place)
    topic = None
    if alerts.mqtt:
        _require_extra("mqtt", place)
        topic = mqtt_address(
            alerts.mqtt, origin=f"{place}: mqtt", password_env=alerts.password_env or file.password_env
        )
    return Fleet(robots, folder / file.history, file.keep_days, _webhook(alerts, place), topic)


def _watched(name: str, own: RobotKeys, model: Model, folder: Path, place: str) -> Watched:
    if own.robot:
        model = Model(replace(model.card, robot=as_robot(folder / own.robot)), model.fitted)
    if own.period_s and own.period_s < model.min_duration_s:
        raise InputError(
            f"{place} has a period of {own.period_s:g} s, and its model needs {model.min_duration_s:.3g} s. "
            "Lengthen it, or leave it out."
        )
    source = _source(own, model, folder, place)
    silent_s = own.silent_s or (_FOLDER_SILENT_S if isinstance(source, Folder) else SILENT_S)
    return Watched(name, model, source, own.period_s, own.lasting_s, silent_s)


def _source(own: RobotKeys, model: Model, folder: Path, place: str) -> Source:
    given = [kind for kind in _SOURCES if getattr(own, kind)]
    if len(given) != 1:
        raise InputError(f"{place} has {len(given)} sources. Give it one of {', '.join(_SOURCES)}.")
    [kind] = given
    text, origin = getattr(own, kind), f"{place}: {kind}"
    _require_extra(kind, place)
    if kind == "rtde":
        url = text if "://" in text else f"rtde://{text}"
        return Rtde(parse_address(url, ports={"rtde": 30004}, example="10.0.7.21", origin=origin), own.sample_rate)
    if kind == "mqtt":
        return Mqtt(mqtt_address(text, origin=origin, password_env=own.password_env), own.jitter_s)
    if kind == "opcua":
        return _opcua(own, model, text, folder, origin)
    path = folder / text
    if kind == "folder":
        if not path.is_dir():
            raise InputError(f"{path} is not a folder. Make it, or name the one that the logger writes to.")
        return Folder(path, own.settle_s, own.sample_rate)
    if not path.exists():
        raise InputError(f"{path} doesn't exist. Name a recording, a folder or a manifest to replay.")
    return Replay(list_entries(path, sample_rate=own.sample_rate), own.speed)


def _opcua(own: RobotKeys, model: Model, text: str, folder: Path, origin: str) -> OpcUa:
    address = parse_address(
        text,
        ports={"opc.tcp": 4840},
        example="opc.tcp://10.0.7.21:4840",
        origin=origin,
        password_env=own.password_env or "JOINTDX_OPCUA_PASSWORD",
    )
    if not model.card.robot.nodes:
        raise InputError(f'{origin} needs node ids. Give a robot file with [nodes], as in "j1.current" = "ns=2;i=7".')
    if not (sample_rate := own.sample_rate or model.card.robot.sample_rate):
        raise InputError(f"{origin} needs the rate at which the server updates. Add sample_rate to the robot file.")
    return OpcUa(address, sample_rate, _security(own.security, folder, origin) if own.security else None)


def _security(text: str, folder: Path, origin: str) -> Security:
    if "::" in text:
        raise InputError(f"{origin} has a key's password in security. Use a key file that only this service can read.")
    parts = [part.strip() for part in text.split(",")]
    if len(parts) not in (4, 5) or parts[0] not in _POLICIES or parts[1] not in ("Sign", "SignAndEncrypt"):
        raise InputError(
            f'{origin} has a wrong security. Write it like "Basic256Sha256,SignAndEncrypt,cert.pem,key.pem", '
            f"with one of {', '.join(_POLICIES)}."
        )
    files = [folder / part for part in parts[2:]]
    if missing := [file for file in files if not file.is_file()]:
        raise InputError(f"{origin} names {missing[0]} in security, and that is not a file. Correct the path.")
    return Security(parts[0], parts[1], *files)


def _webhook(alerts: AlertKeys, place: str) -> Webhook | None:
    url = secret(alerts.webhook_env, needed_by=place) if alerts.webhook_env else alerts.webhook
    if url is None:
        return None
    parse_address(url, ports={"http": 80, "https": 443}, example="https://host/hook", origin=f"{place}: webhook")
    return Webhook(url, token("JOINTDX_WEBHOOK_TOKEN"))


def _require_extra(kind: str, place: str) -> None:
    try:
        if kind in _EXTRAS:
            import_module(_EXTRAS[kind])
    except ModuleNotFoundError as error:
        raise missing_extra(place, error, extra=kind) from error
