"""Network addresses as users write them. Their passwords come from the environment, and are never shown."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from jointdx.errors import InputError

_LONGEST = 2000


@dataclass(frozen=True)
class Address:
    scheme: str
    host: str
    port: int
    path: str = ""
    """With no leading slash. For MQTT, the topic."""
    user: str | None = None
    password: str | None = field(default=None, repr=False)

    @property
    def server(self) -> str:
        return f"{self.scheme}://{f'[{self.host}]' if ':' in self.host else self.host}:{self.port}"


def parse_address(text: str, *, ports: Mapping[str, int], example: str, origin: str, password_env: str = "") -> Address:
    """``ports`` gives each scheme's usual port. A message never repeats ``text``, which may hold a password."""
    wrong = InputError(f"{origin} is not a valid address. Write it like {example}.")
    try:
        parts = urlsplit(text, allow_fragments=False)
        port = parts.port
        (parts.hostname or "").encode("idna")
    except ValueError:
        raise wrong from None
    if parts.password is not None:
        fix = f"Take it out, and set {password_env} in the environment" if password_env else "Take it out"
        raise InputError(f"{origin} holds a password. {fix}.")
    if parts.scheme not in ports or not parts.hostname or len(text) > _LONGEST or not text.isprintable():
        raise wrong
    user = unquote(parts.username) if parts.username else None
    password = secret(password_env, needed_by=origin) if user and password_env else None
    path = parts.path.removeprefix("/") + (f"?{parts.query}" if parts.query else "")
    return Address(parts.scheme, parts.hostname, port or ports[parts.scheme], path, user, password)


def mqtt_address(text: str, *, origin: str, password_env: str | None) -> Address:
    example = "mqtt://broker/plant/cell7/samples"
    address = parse_address(
        text,
        ports={"mqtt": 1883, "mqtts": 8883},
        example=example,
        origin=origin,
        password_env=password_env or "JOINTDX_MQTT_PASSWORD",
    )
    if not address.path or {"+", "#"} & set(address.path):
        raise InputError(f"{origin} needs one topic, with no + or #. Write it like {example}.")
    return address


def secret(variable: str, *, needed_by: str) -> str:
    if not os.environ.get(variable):
        raise InputError(f"{needed_by} needs the environment variable {variable}, which isn't set. Set it.")
    return os.environ[variable]


def token(variable: str) -> str | None:
    """For an HTTP header, if it is set."""
    value = os.environ.get(variable) or None
    if value and not (value.isascii() and value.isprintable() and " " not in value):
        raise InputError(f"{variable} can't go in an HTTP header. Use ASCII letters, digits and signs, with no spaces.")
    return value
