"""Where a request may go."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from glob import escape
from urllib.parse import unquote, urljoin, urlsplit

from zteam.actions.openapi.encoding import VARIABLE
from zteam.commons.errors import ConfigError

_PORTS = {"http": 80, "https": 443}


def origin_of(url: str) -> tuple[str, str, int] | None:
    """Its scheme, host and port, or `None` if it is no HTTP address."""
    try:
        parts = urlsplit(url)
        if parts.scheme in _PORTS and parts.hostname and url.isprintable() and not set(parts.netloc) & set("{}\\ "):
            return parts.scheme, parts.hostname, parts.port or _PORTS[parts.scheme]
    except ValueError:
        pass
    return None


def shown(url: str) -> str:
    """The address without the parts that may hold a key."""
    return re.sub(r"^(\w+://)[^/]*@", r"\1", url.partition("#")[0].partition("?")[0])


def checked_base_url(url: object) -> str:
    if not (isinstance(url, str) and origin_of(url)):
        raise ConfigError("base_url is an address that starts with https:// or http://.")
    if shown(url) != url:
        raise ConfigError("base_url cannot have a query, a fragment or a password. Put a key in headers.")
    return url.rstrip("/")


def base_from_server(server: str, spec_url: str | None, has_headers: bool, label: str) -> str:
    """The base address that a specification names, for a user who gave none."""
    base = shown(server if "://" in server or not spec_url else _joined(shown(spec_url), server))
    if not origin_of(base):
        raise ConfigError(f'{label} has no full address under "servers". Give one: base_url="https://...".')
    if has_headers and origin_of(base) != origin_of(spec_url or ""):
        raise ConfigError(f'Headers go only to a host that you name. If {label} is right, add base_url="{base}".')
    return base.rstrip("/")


def _joined(url: str, relative: str) -> str:
    try:
        return urljoin(url, relative)
    except ValueError:
        return ""


def is_anothers_path(path: str, template: str, templates: Iterable[str]) -> bool:
    """Whether a path that was made from `template` fits a more exact one.

    Many servers unescape a path before they route it, so to them /orders/7%2Frefund is /orders/{id}/refund.
    """
    segments, exactness = unquote(path).lower().rstrip("/").split("/"), len(VARIABLE.sub("", _bare(template)))
    for other in map(_bare, templates):
        if other.count("/") == len(segments) - 1 and len(VARIABLE.sub("", other)) > exactness:
            patterns = ("?*".join(map(escape, VARIABLE.split(each)[::2])) for each in other.lower().split("/"))
            if all(map(fnmatchcase, segments, patterns)):
                return True
    return False


def _bare(template: str) -> str:
    return template.partition("#")[0].partition("?")[0].rstrip("/")
