"""Backslashes in strings that are not valid JSON."""

from typing import TYPE_CHECKING

from zteam.protocol.syntax import lazy

if TYPE_CHECKING:
    import regex

_MEANINGS = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "/": "/", "\\": "\\", '"': '"', "'": "'"}

_ESCAPE = r"""(?P<units>(?:\\u[0-9a-fA-F]{4})++)|\\(?P<letter>[ntrbf/\\"'])"""
_FOLDER = r"(?:\.{0,2}+[\w$~-]++)++(?:(?: [\w$~()-]++){1,3}+(?=\\))?"
_PATH = rf"(?P<path>(?:(?<![A-Za-z])[A-Za-z]:|(?<![\w.])\.\.?|%\w{{1,30}}%)(?:\\{{1,2}}+{_FOLDER})++)"
# LaTeX commands and regular expressions that happen to start like an escape.
_COMMAND = r"\\(?=[bf]|(?:times|theta|tanh?|tau|text\w{0,2}|to|triangle|right\w{0,5}|rho|rangle|neq|nabla)(?![a-z]))"

_escapes = lazy(_ESCAPE)
_escapes_and_lookalikes = lazy(f"{_PATH}|{_COMMAND}|{_ESCAPE}")


def unescape(written: str) -> str:
    """Decode a string's escapes. One invalid escape shows that its writer did not double backslashes."""
    pattern = _escapes_and_lookalikes if _has_invalid_escape(written) else _escapes
    return pattern().sub(_decode, written)


def _has_invalid_escape(written: str) -> bool:
    return "\\" in _escapes().sub("", written)


def _decode(match: "regex.Match[str]") -> str:
    written = match[0]
    if match["letter"]:
        return _MEANINGS[match["letter"]]
    if match["units"]:
        return bytes.fromhex(written.replace("\\u", "")).decode("utf-16-be", "surrogatepass")
    if match.lastgroup == "path":  # `as f:\nprint` only looks like one
        return written.replace("\\\\", "\\") if _has_invalid_escape(written) else unescape(written)
    return written
