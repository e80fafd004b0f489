"""One HTTP request and its reply, bounded in size and time. Nothing is ever sent twice on zteam's own account."""

import socket
import ssl
import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import httpx2

from zteam.actions.openapi.addresses import origin_of
from zteam.actions.openapi.encoding import SAFE_METHODS
from zteam.commons.network import is_loopback
from zteam.runtime.scope import current_scope

MAX_REDIRECTS = 5
SAME_REQUEST_ELSEWHERE = (307, 308)
_BEFORE_SENDING = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError, httpx2.UnsupportedProtocol)


@dataclass(frozen=True, repr=False)
class Request:
    method: str
    url: str
    headers: Mapping[str, str]
    content: bytes | None = None


@dataclass(repr=False)
class Reply:
    """As much as came back."""

    was_sent: bool = True
    status: int | None = None
    media_type: str = ""
    charset: str | None = None
    location: str = ""
    length: str = ""  # as the service gave it
    content: bytes | None = None  # None if it was not wanted, or if there is a problem
    problem: str = ""  # why the exchange did not reach its end


def exchange(
    request: Request,
    seconds: float,
    most_bytes: int,
    wants: Callable[[str], bool] = lambda media_type: True,
    may_leave: bool = False,
) -> Reply:
    """Send the request, and follow its redirects. Only `may_leave` lets them leave its origin, without headers."""
    scope = current_scope()
    seconds = scope.seconds_left(seconds) if scope else seconds
    with _Line(seconds) as line, ExitStack() as stack:
        if scope:
            stack.enter_context(scope.run.on_cancel(line.cut))
        for _ in range(MAX_REDIRECTS + 1):
            reply = line.send(request, most_bytes, wants)
            stays = origin_of(reply.location) == origin_of(request.url)
            is_redirect = reply.status in SAME_REQUEST_ELSEWHERE or (
                reply.status in (301, 302, 303) and request.method in SAFE_METHODS
            )
            if not (is_redirect and (stays or (may_leave and origin_of(reply.location)))) or line.is_cut:
                break
            request = replace(request, url=reply.location, headers=request.headers if stays else {})
    if scope and reply.status is None:  # it may have been the run that ended
        scope.run.check()
        scope.seconds_left(seconds)
    return reply


class _Line:
    """Connections that are cut when their time is up. A client's own timeout is for each read, and not for all."""

    def __init__(self, seconds: float) -> None:
        self.is_cut = False
        self._seconds, self._timer = seconds, threading.Timer(seconds, self.cut)
        self._socket: socket.socket | None = None

    def __enter__(self) -> "_Line":
        self._timer.daemon = True
        self._timer.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._timer.cancel()

    def cut(self) -> None:
        self.is_cut = True
        if self._socket:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    def send(self, request: Request, most_bytes: int, wants: Callable[[str], bool]) -> Reply:
        reply, late = Reply(), f"it took more than {self._seconds:g} s"
        try:
            # A client of its own, so that no cookie passes from one user's call to another's.
            client = _client_for(request.url, self._seconds)
            prepared = client.build_request(
                request.method,
                request.url,
                headers={"user-agent": "zteam", **request.headers},
                content=request.content,
                extensions={"trace": self._note},
            )
        except (httpx2.InvalidURL, OSError, ValueError, ImportError) as error:
            return Reply(was_sent=False, problem=f"its address, proxy or certificates are not usable ({error})")
        try:
            with client:
                _read(client.send(prepared, stream=True), reply, most_bytes, wants)
        except _BEFORE_SENDING as error:
            return Reply(was_sent=False, problem=f"there is no connection ({error})")
        except httpx2.TimeoutException:
            reply.problem = late
        except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
            reply.problem = f"the connection broke ({type(error).__name__})"  # its message may quote a header
        if self.is_cut:  # which looks like the end of a reply that gave no length
            reply.content, reply.problem = None, late
        return reply

    def _note(self, event: str, details: dict[str, Any]) -> None:
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            self._socket = details["return_value"].get_extra_info("socket")
            if self.is_cut:
                self.cut()


def _read(response: httpx2.Response, reply: Reply, most_bytes: int, wants: Callable[[str], bool]) -> None:
    reply.status, reply.charset = response.status_code, response.charset_encoding
    reply.media_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    reply.length = response.headers.get("content-length", "")
    if location := response.headers.get("location"):
        reply.location = str(response.url.join(location))
    if wants(reply.media_type):
        content = bytearray()
        for chunk in response.iter_bytes():
            content += chunk
            if len(content) > most_bytes:
                reply.problem = f"its reply is larger than {most_bytes // 2**20} MB"
                return
        reply.content = bytes(content)


def _client_for(url: str, seconds: float) -> httpx2.Client:
    parts = httpx2.URL(url)
    is_local = is_loopback(parts.host)  # a system-wide proxy cannot reach this machine
    return httpx2.Client(trust_env=not is_local, verify=_tls(not is_local or parts.scheme == "https"), timeout=seconds)


@cache
def _tls(is_needed: bool) -> ssl.SSLContext:
    """Loading the certificates is slow, so it is done once. A context without them trusts nobody."""
    return httpx2.create_ssl_context() if is_needed else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
