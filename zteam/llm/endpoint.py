"""Which server to call, and with which key. A key only goes to the address that it was configured with."""

import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from zteam.commons.errors import ConfigError
from zteam.commons.keys import remember_key
from zteam.commons.settings import read_dotenv, refuse_stray_address, setting
from zteam.llm.facts import LOCAL_MODEL

OPENAI_URL = "https://api.openai.com/v1"
LOCAL_VARIABLE = "ZTEAM_LOCAL_MODEL"
_OPENAI_NAMES = ("OPENAI_API_KEY", "OPENAI_BASE_URL", "OPENAI_MODEL")
_OLD_URL_NAME = "OPENAI_API_BASE"
_ZIGENT_NAMES = ("ZISHU_API_KEY", "base_url", "chat_model")


@dataclass(frozen=True)
class Endpoint:
    key: str | None = field(repr=False)
    url: str | None
    model: str | None
    is_local: bool = field(default=False, kw_only=True)


def find_endpoint(key: str | None, url: str | None, model: str | None) -> Endpoint:
    """Fill in what was not given. Each family of names, in the environment or in `.env`, is one key and address."""
    dotenv = {} if key and url and model else read_dotenv()
    exported = {name: os.environ.get(name, "").strip() for name in (*_OPENAI_NAMES, *_ZIGENT_NAMES, _OLD_URL_NAME)}
    for values in (exported, dotenv):
        values["OPENAI_BASE_URL"] = values.get("OPENAI_BASE_URL") or values.get(_OLD_URL_NAME, "")
    families = (_OPENAI_NAMES, _ZIGENT_NAMES)
    sources = [Endpoint(*(exported[name] or None for name in names)) for names in families]
    sources += [Endpoint(*(dotenv.get(name.upper()) or None for name in names)) for names in families]
    key, url = (key or "").strip(), (url or "").strip()
    for each in (key, *(source.key for source in sources)):
        remember_key(each)

    # `load_dotenv()` copies the file's address into the environment, beside a key that was never meant for it.
    for index, (shell, file) in enumerate(zip(sources[:2], sources[2:], strict=True)):
        if file.url and shell.url == file.url and not file.key:
            sources[index] = Endpoint(None, shell.url, shell.model)

    # OpenAI's key with no address beside it is meant for OpenAI, but a server that is named anywhere comes first.
    addressed = [source for source in sources if source.url]
    is_default = not (url or addressed)
    addressed += [Endpoint(each.key, OPENAI_URL, each.model) for each in sources[::2] if each.key and not each.url]
    if url:
        candidates = [source for source in addressed if _same_address(source.url or "", url)]
    elif key and any(source.key == key for source in sources):
        candidates = [source for source in addressed if source.key == key]
    elif key:
        candidates = [source for source in sources if source.url]
    else:
        candidates = [source for source in addressed if _same_address(source.url or "", addressed[0].url or "")]

    if is_default and candidates:
        refuse_stray_address()
    return Endpoint(
        key or next((source.key for source in candidates if source.key), None),
        url or next((source.url for source in candidates), None),
        model or next((source.model for source in (*sources[:2], *candidates, *sources) if source.model), None),
    )


def local_endpoint() -> Endpoint | None:
    """The model that the settings ask a plain `LLM()` to run in this process's own engine."""
    model = setting(LOCAL_VARIABLE)
    return (
        Endpoint(None, None, LOCAL_MODEL if model.lower() in ("default", "1", "true", "yes") else model, is_local=True)
        if model and model.lower() not in ("0", "false", "no", "off")
        else None
    )


def check_endpoint(key: str | None, url: str | None) -> str:
    """The address to call. This waits for the first live call, because a replay needs no settings."""
    if not url:
        raise ConfigError(
            "No model server is configured. Put its address in a .env file in the working folder, for example "
            "OPENAI_BASE_URL=http://127.0.0.1:8080/v1, or pass LLM(base_url=...). To run a small model with no server, "
            "add --local to the command, or use LLM.local()."
        )
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise ConfigError(f"The server's address should look like http://127.0.0.1:8080/v1, not {public_url(url)!r}.")
    if key and not (key.isascii() and key.isprintable()):
        raise ConfigError("The API key holds a character that no key has, such as a curly quote or a line break.")
    return url.rstrip("/").removesuffix("/chat/completions")


def public_url(url: str) -> str:
    """Without a password or query, either of which may be a key."""
    scheme, separator, rest = url.partition("?")[0].rpartition("://")
    return scheme + separator + rest.rpartition("@")[2]


def _same_address(first: str, second: str) -> bool:
    return first.rstrip("/").lower() == second.rstrip("/").lower()
