"""Who may ask, and how much they may send."""

import hmac
from urllib.parse import urlsplit

from starlette.requests import Request

from zteam.commons.network import is_loopback
from zteam.server.refusals import Refusal


def check_origin(request: Request, any_host: bool, origins: list[str]) -> None:
    """Any web page can make a browser call loopback, directly or through a name that it points there."""
    for header, prefix in [("host", "//"), ("origin", "")][any_host:]:
        if not all(value in origins or _is_local(prefix + value) for value in request.headers.getlist(header)):
            raise Refusal(403, f"foreign_{header}", f"This server is local, and refuses that {header.title()} header.")


def has_key(request: Request, key: str | None) -> bool:
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    return bool(key and scheme.lower() == "bearer" and hmac.compare_digest(given.strip().encode(), key.encode()))


def too_large(limit: int) -> Refusal:
    return Refusal(413, "request_too_large", f"A request may be at most {limit:,} bytes.")


async def read_body(request: Request, limit: int) -> bytes:
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large(limit)
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise too_large(limit)
    request._body = bytes(body)  # so that the program's own functions can read it too
    return request._body


def _is_local(url: str) -> bool:
    try:
        return "@" not in url and is_loopback(urlsplit(url).hostname or "")
    except ValueError:
        return False
