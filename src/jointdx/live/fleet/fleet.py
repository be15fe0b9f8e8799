"""What to watch, and whom to tell: a fleet, with its models loaded and its addresses checked."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from jointdx.data.entry import Entry
from jointdx.health.alarms import LASTING_S
from jointdx.live.fleet.addresses import Address
from jointdx.model.model import Model

SILENT_S = 60.0
KEEP_DAYS = 90.0


@dataclass(frozen=True)
class Rtde:
    address: Address
    sample_rate: float | None = None


@dataclass(frozen=True)
class Mqtt:
    address: Address
    jitter_s: float = 0.0


@dataclass(frozen=True)
class Security:
    policy: str
    mode: str
    certificate: Path
    key: Path
    server_certificate: Path | None = None


@dataclass(frozen=True)
class OpcUa:
    address: Address
    sample_rate: float
    security: Security | None = None


@dataclass(frozen=True)
class Folder:
    path: Path
    settle_s: float
    sample_rate: float | None = None


@dataclass(frozen=True)
class Replay:
    entries: Iterable[Entry]
    speed: float = 1.0
    """Times real time. Zero is as fast as it goes."""


Source = Rtde | Mqtt | OpcUa | Folder | Replay


@dataclass(frozen=True)
class Watched:
    """One robot."""

    name: str
    model: Model
    source: Source
    period_s: float | None = None
    """The running that one verdict covers. None leaves it to the model."""
    lasting_s: float = LASTING_S
    silent_s: float = SILENT_S


@dataclass(frozen=True)
class Webhook:
    url: str = field(repr=False)
    token: str | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Fleet:
    robots: Sequence[Watched]
    history: Path
    keep_days: float = KEEP_DAYS
    webhook: Webhook | None = None
    alert_topic: Address | None = None
