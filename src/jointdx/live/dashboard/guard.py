"""Who may use the dashboard: no other site's page, and beyond loopback nobody without the token."""

import base64
import hmac
import ipaddress
from contextlib import suppress

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; img-src data:; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    return host.lower() == "localhost"


def refusal(request: Request, token: str | None) -> Response | None:
    headers = request.headers
    host = headers.get("host", "")
    if token and not hmac.compare_digest(_offered(headers.get("authorization", "")), token.encode()):
        challenge = {"WWW-Authenticate": 'Basic realm="jointdx"'}
        return PlainTextResponse("Give the token as the password, with any user name.", 401, challenge)
    # Another site can point its own name at loopback, and would then be this page's origin.
    if not token and not is_loopback(host if host.endswith("]") else host.rsplit(":", 1)[0]):
        return PlainTextResponse("Open this page as localhost, or set JOINTDX_TOKEN to use another name.", 403)
    if site := headers.get("sec-fetch-site"):
        foreign = site not in ("same-origin", "none")
    else:  # Browsers send that header only to loopback and over TLS.
        foreign = "origin" in headers and headers["origin"].partition("://")[2] != host
    follows_link = request.method == "GET" and headers.get("sec-fetch-dest") == "document"
    if foreign and not follows_link:
        return PlainTextResponse("Another site's page can't use this one. Open the dashboard itself.", 403)
    return None


def _offered(authorization: str) -> bytes:
    scheme, _, credentials = authorization.partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return base64.b64decode(credentials).partition(b":")[2]
    return credentials.encode()
