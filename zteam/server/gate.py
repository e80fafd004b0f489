"""Who may ask, and how much they may send."""

import hmac
from urllib.parse import urlsplit

from starlette.requests import Request

from zteam.commons.network import is_loopback
from zteam.server.refusals import Refusal


def check_origin(request: Request) -> None:
    """Any web page can make a browser call loopback, directly or through a name that it points there."""
    for header, prefix in (("host", "//"), ("origin", "")):
        if not all(_is_local(prefix + value) for value in request.headers.getlist(header)):
            raise Refusal(403, f"foreign_{header}", f"This server is local, and refuses that {header.title()} header.")


def check_key(request: Request, key: str) -> None:
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not hmac.compare_digest(given.strip().encode(), key.encode()):
        raise Refusal(401, "invalid_api_key", "Send this server's key as Authorization: Bearer KEY.")


async def read_body(request: Request, limit: int) -> bytes:
    too_large = Refusal(413, "request_too_large", f"A request may be at most {limit:,} bytes.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise too_large
    return bytes(body)


def _is_local(url: str) -> bool:
    try:
        return "@" not in url and is_loopback(urlsplit(url).hostname or "")
    except ValueError:
        return False
