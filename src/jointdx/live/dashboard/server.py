"""Where the dashboard listens, and the thread that serves it."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import uvicorn

from jointdx.errors import InputError
from jointdx.live.dashboard.app import build_app
from jointdx.live.dashboard.guard import is_loopback
from jointdx.live.fleet import addresses
from jointdx.live.service import Service

_SHORTEST_TOKEN = 16
_MOST_CONNECTIONS = 200


@dataclass(frozen=True)
class Door:
    listener: socket.socket
    url: str
    token: str | None = field(repr=False)


@contextmanager
def open_door(*, host: str, port: int) -> Iterator[Door]:
    """Takes the port, so that a wrong address is refused before anything is started."""
    token = addresses.token("JOINTDX_TOKEN")
    if len(token or "") < _SHORTEST_TOKEN and (token or not is_loopback(host)):
        raise InputError(
            f"The dashboard on {host or 'every address'} needs a token. "
            f"Set JOINTDX_TOKEN to a secret of {_SHORTEST_TOKEN} characters or more."
        )
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        raise InputError(
            f"The dashboard can't listen on {host}, port {port} ({error}). Pass another --port or --host."
        ) from None
    with listener:
        yield Door(listener, addresses.Address("http", host, listener.getsockname()[1]).server, token)


@contextmanager
def serving(service: Service, door: Door) -> Iterator[None]:
    config = uvicorn.Config(
        build_app(service, token=door.token),
        log_config=None,
        log_level="error",
        lifespan="off",
        ws="none",
        limit_concurrency=_MOST_CONNECTIONS,
        timeout_graceful_shutdown=2,
    )
    server = uvicorn.Server(config)
    thread = service.start(lambda: server.run([door.listener]))
    try:
        yield
    finally:
        server.should_exit = True
        thread.join()
