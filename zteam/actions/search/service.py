"""Calling a search service that takes JSON and a bearer key."""

import json
from typing import TYPE_CHECKING, Any

from zteam.actions.search.base import Hit, shorten
from zteam.commons.errors import ConfigError, SearchError
from zteam.commons.keys import remember_key
from zteam.commons.settings import setting

if TYPE_CHECKING:
    from requests import PreparedRequest, Response


class Service:
    """Every failure is a `SearchError` that names the service, says what to fix and does not hold the key."""

    def __init__(self, name: str, key_variable: str, api_key: str | None, url: str, timeout: float) -> None:
        if not url.lower().startswith(("http://", "https://")):
            raise ConfigError(f"The url for {name} must start with https:// or http://.")
        self._name = name
        self._key_variable = key_variable
        self._api_key = (api_key or "").strip()
        self._url = url
        self._timeout = timeout
        remember_key(self._api_key)

    def post(self, body: dict[str, Any]) -> dict[str, Any]:
        response = self._send(body)
        reply = _json_object(response.content)
        if response.status_code != 200:
            raise self.refusal(str(response.status_code), reply or {})
        if reply is None:
            raise SearchError(f"{self._name} did not answer with a JSON object. Check the url and any proxy.")
        return reply

    def refusal(self, status: str, reply: dict[str, Any]) -> SearchError:
        """The error for a reply that holds no results, in the service's own words where it gave any."""
        reason = shorten(_reason(reply), 200) or "no reason given"
        return SearchError(f"{self._name} gave no results ({shorten(status, 20)}: {reason}). {self._advice(status)}")

    def hits(self, rows: object, *, title: str, snippets: list[str]) -> list[Hit]:
        """Any field may be null or absent. The first of `snippets` that has text is used."""
        if not isinstance(rows, list) or not all(isinstance(row, dict | None) for row in rows):
            raise SearchError(f"{self._name} sent results in an unknown form. Check the url.")
        hits = (Hit(_text(row, title), _text(row, "url"), _text(row, *snippets)) for row in rows if row)
        return [hit for hit in hits if any(hit)]

    def _send(self, body: dict[str, Any]) -> "Response":
        import requests

        key = self._key()

        def authorize(request: "PreparedRequest") -> "PreparedRequest":
            # As a plain header, the key would be overwritten by an entry in ~/.netrc.
            request.headers["Authorization"] = f"Bearer {key}"
            return request

        try:
            return requests.post(self._url, json=body, auth=authorize, timeout=self._timeout, allow_redirects=False)
        except requests.Timeout:
            problem = f"{self._name} did not answer within {self._timeout:g} seconds. Try again, or raise the timeout."
        except (OSError, ValueError) as error:
            problem = f"Cannot reach {self._name} ({type(error).__name__}). Check the network, the url and any proxy."
        # Raised out here because even `from None` keeps the original, which holds the request and so the key.
        raise SearchError(problem)

    def _key(self) -> str:
        key = self._api_key or setting(self._key_variable)
        if not key:
            raise SearchError(f"{self._name} needs a key. Set {self._key_variable} in .env, or pass api_key.")
        remember_key(key)
        if not all("!" <= character <= "~" for character in key):
            raise SearchError(
                f"The {self._name} key holds a space, a line break or a character that is not ASCII. "
                f"Copy it again into {self._key_variable} or api_key."
            )
        return key

    def _advice(self, status: str) -> str:
        if status == "401":
            return f"Check the key in {self._key_variable} or api_key."
        if status in ("402", "403", "432", "433"):
            return "Check the account's balance and limits."
        if status == "429":
            return "Too many searches: wait, then try again."
        if status in ("400", "422"):
            return "Try a shorter, simpler query."
        return "Try again later." if status.startswith("5") else "Check the url."


def _json_object(content: bytes) -> dict[str, Any] | None:
    try:
        reply = json.loads(content)
    except (ValueError, RecursionError):
        return None
    return reply if isinstance(reply, dict) else None


def _reason(reply: dict[str, Any]) -> str:
    """Bocha explains in `message` or `msg`, and Tavily in `detail.error`."""
    detail = reply.get("detail")
    return _text(detail if isinstance(detail, dict) else reply, "message", "msg", "error", "detail")


def _text(row: dict[str, Any], *fields: str) -> str:
    return next((value for field in fields if isinstance(value := row.get(field), str) and value.strip()), "")
