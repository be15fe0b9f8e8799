"""The keys of a fleet file, with their types, bounds and defaults."""

from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from jointdx.errors import InputError
from jointdx.health.alarms import LASTING_S
from jointdx.live.fleet.fleet import KEEP_DAYS

_Positive = Annotated[float, Field(gt=0)]
_NotNegative = Annotated[float, Field(ge=0)]
_Text = Annotated[str, Field(min_length=1, pattern=r"^[^\x00]*$")]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class SharedKeys(_Table):
    """At the top of the file these hold for every robot that doesn't give its own."""

    model: _Text | None = None
    robot: _Text | None = None
    sample_rate: _Positive | None = None
    period_s: Annotated[float, Field(gt=0, le=600)] | None = None
    lasting_s: _NotNegative = LASTING_S
    silent_s: _Positive | None = None
    password_env: _Text | None = None
    jitter_s: Annotated[float, Field(ge=0, le=1)] = 0.0
    security: str = ""
    settle_s: _NotNegative = 5.0
    speed: _NotNegative = 1.0


class RobotKeys(SharedKeys):
    rtde: _Text | None = None
    mqtt: _Text | None = None
    opcua: _Text | None = None
    folder: _Text | None = None
    replay: _Text | None = None


class AlertKeys(_Table):
    webhook: _Text | None = None
    webhook_env: _Text | None = None
    mqtt: _Text | None = None
    password_env: _Text | None = None


class FileKeys(SharedKeys):
    history: _Text = "history.sqlite"
    keep_days: _Positive = KEEP_DAYS
    alerts: dict[str, Any] = {}
    robots: dict[str, dict[str, Any]] = {}


_T = TypeVar("_T", bound=_Table)


def checked(kind: type[_T], table: Mapping[str, Any], place: str) -> _T:
    try:
        return kind.model_validate(table)
    except ValidationError as error:
        first = error.errors()[0]
    key = ".".join(map(str, first["loc"]))
    if key == "robot" and isinstance(first["input"], dict):
        raise InputError(f"{place} has a table called robot. Write it in the plural, like [robots.cell7].")
    if first["type"] == "extra_forbidden":
        if key in FileKeys.model_fields:
            raise InputError(f"{place} has {key}, which holds for the whole fleet. Move it above the first table.")
        raise InputError(f"{place} has the unknown key {key!r}. Use {', '.join(kind.model_fields)}.")
    raise InputError(
        f"{place} has a wrong {key}. {first['msg'].replace('Input', 'It').replace('dictionary', 'table')}."
    )
