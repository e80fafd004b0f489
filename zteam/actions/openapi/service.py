"""`OpenAPI`: an HTTP service, and which of its operations an agent gets."""

import math
import threading
from collections.abc import Collection
from typing import Any, NamedTuple, Self

from zteam.actions.base import BaseAction
from zteam.actions.openapi.addresses import base_from_server, checked_base_url, is_anothers_path
from zteam.actions.openapi.encoding import encode
from zteam.actions.openapi.headers import GivenHeaders, Headers, Secrets, merged
from zteam.actions.openapi.signature import OperationSignature
from zteam.actions.openapi.source import Source, Spec
from zteam.actions.parameters import BadArguments, share_signature
from zteam.actions.toolset import Toolset
from zteam.commons.errors import ConfigError, Retry, ToolError
from zteam.commons.extras import needs_extra

_ACCEPT = {"Accept": "application/json, */*;q=0.8"}


class _Loaded(NamedTuple):
    listed: list[dict[str, Any]]
    routes: list[tuple[str, str]]


class OpenAPI(Toolset):
    """Gives an agent one tool for each operation of an HTTP service. Put it in the agent's `actions`.

    An operation other than GET or HEAD is a change, and so waits for the user's yes, unless `read_only` names it.

    Args:
        spec: The service's OpenAPI description, as a JSON or YAML file, a URL or a dict. It is read once, when a task
            first needs it.
        base_url: The service's address, in place of the one in the description. A file or a dict needs it if you give
            `headers`.
        headers: HTTP headers, which go only to the service. The whole dict, or any of its values, may be a function
            of the run's context.
        only: The operations to offer. The default is all of them.
        read_only: The operations that change nothing whatever their method, such as a search by POST.
        confirm: `False` lets this service's changes run without asking the user.
        prefix: Text to put before each tool's name, for when two services use the same name.
        timeout: The seconds allowed for each call.
    """

    def __init__(
        self,
        spec: Spec,
        base_url: str | None = None,
        headers: GivenHeaders = None,
        only: Collection[str] | None = None,
        *,
        read_only: Collection[str] = (),
        confirm: bool = True,
        prefix: str = "",
        timeout: float = 60,
    ) -> None:
        if not isinstance(confirm, bool):
            raise ConfigError("OpenAPI's confirm is True or False. Give a function to run(confirm=...).")
        if not (isinstance(timeout, int | float) and 0 < timeout < math.inf):
            raise ConfigError(f"OpenAPI's timeout is a number of seconds, not {timeout!r}.")
        super().__init__(f"{prefix}openapi", "")
        self.confirm, self._prefix, self._timeout = confirm, prefix, timeout
        self._source, self._headers = Source(spec), Headers(headers)
        self._base_url = None if base_url is None else checked_base_url(base_url)
        self._only, self._read_only = None if only is None else _names("only", only), _names("read_only", read_only)
        if self._headers and not (self._base_url or self._source.url):
            raise ConfigError('Headers go only to a host that you name. Add base_url="https://...".')
        self._loaded: _Loaded | None = None
        self._built: dict[str, _Operation] = {}
        self._lock = threading.Lock()

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self  # copies of an agent share what was read

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_loaded": None, "_built": {}, "_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())

    def _selection(self) -> dict[str, Any]:
        only = {} if self._only is None else {"only": self._only}
        return only | ({"read_only": self._read_only} if self._read_only else {})

    def _list(self) -> list[dict[str, Any]]:
        return self._load().listed

    def _build(self, listed: dict[str, Any]) -> BaseAction:
        built = self._built.get(listed["name"])
        if built is None or (built.listed is not listed and built.listed != listed):
            built = self._built[listed["name"]] = _Operation(self, listed)
        return built

    def _load(self) -> _Loaded:
        with self._lock:
            if self._loaded is None:
                with needs_extra("openapi"):
                    from zteam.actions.openapi.listing import Listing

                    specification = self._source.read(self._base_url, self._headers.fixed, self._timeout)
                listing = Listing(specification, self._prefix, self._headers.reserves)
                listed = listing.listed(self._only, self._read_only)
                for each in listed:
                    if self._base_url:
                        each["server"] = "/"  # so that a cassette holds no address that is not used
                    self._base_for(each)
                self._loaded = _Loaded(listed, listing.routes)
            return self._loaded

    def _base_for(self, listed: dict[str, Any]) -> str:
        source = self._source
        return self._base_url or base_from_server(listed["server"], source.url, bool(self._headers), source.label)

    def _call(self, listed: dict[str, Any], arguments: dict[str, Any]) -> Any:
        from zteam.actions.openapi.exchange import Request, exchange
        from zteam.actions.openapi.outcomes import MAX_REPLY_BYTES, is_text, result_of

        path, query, headers, content = encode(listed, arguments)
        try:
            url = self._base_for(listed) + path + (f"?{query}" if query else "")
            routes = self._load().routes if "{" in listed["path"] else []
        except (ConfigError, ToolError) as error:  # only where a stored run had the list
            raise Retry(f"Nothing was sent to the service. {error}") from None
        if is_anothers_path(path, listed["path"], (each for method, each in routes if method == listed["method"])):
            raise Retry("With those values, its address would be that of another operation.")
        own = self._headers.now()
        request = Request(listed["method"], url, merged(_ACCEPT, headers, own), content)
        return result_of(exchange(request, self._timeout, MAX_REPLY_BYTES, is_text), listed["changes"], Secrets(own))


class _Operation(BaseAction):
    def __init__(self, service: OpenAPI, listed: dict[str, Any]) -> None:
        super().__init__(service._prefix + listed["name"], listed["description"])
        self.changes, self.confirm = listed["changes"], service.confirm
        self.listed, self._service = listed, service
        self._signature = share_signature(self, OperationSignature.of(listed))

    def __call__(self, /, **given: Any) -> Any:
        try:
            arguments = self._signature.bind(given)  # a program may call it without the loop
        except BadArguments as problem:
            raise Retry(f"{problem}.") from None
        return self._service._call(self.listed, arguments)


def _names(option: str, given: Collection[str]) -> list[str]:
    names = [given] if isinstance(given, str) else given
    if not (isinstance(names, Collection) and all(isinstance(each, str) for each in names)):
        raise ConfigError(f"OpenAPI's {option} is a list of the names of operations.")
    return sorted(set(names))
