"""Values: strict JSON first, then JSON as models write it. What is unfinished is never completed."""

import json
from typing import TYPE_CHECKING, Any, NoReturn

from zteam.protocol.escapes import unescape
from zteam.protocol.limits import MAX_DEPTH, Effort, TooLarge, Unreadable
from zteam.protocol.syntax import BRACKETS, SPACE, lazy

if TYPE_CHECKING:
    import regex

_DECODER = json.JSONDecoder()
_CONTAINERS = (dict, list)
_CONSTANTS = {"true": True, "false": False, "null": None, "True": True, "False": False, "None": None}

_GAP = rf"{SPACE}*+(?:(?://|# )[^\n]{{0,200}}+\n{SPACE}*+){{0,5}}+"
_DOUBLE_QUOTED = r'"(?:[^"\\\n]++|\\.)*+'
_QUOTED_KEY = rf"""{_DOUBLE_QUOTED}"|['‘][^'‘’\n]*+['’]|[“”＂][^"“”＂\n]*+["“”＂]"""
_KEY = rf"(?:(?P<quoted>{_QUOTED_KEY})|(?P<word>[^\W\d][\w-]{{0,80}}+)){SPACE}*+(?:[:：]|=(?!=))"
_UNFINISHED_KEY = rf"""(?:{_DOUBLE_QUOTED}["\\]?|“[^“”\n]*+”?){SPACE}*+\Z"""
_END = r"[\])}】）］｝]"

_gap = lazy(_GAP)
_key = lazy(_KEY)
_comma = lazy(rf"{_GAP}(?P<comma>[,，、;]{_GAP})?")
_number = lazy(r"[-+]?(?:0|[1-9][0-9]*+)(?P<fraction>(?:\.[0-9]++)?(?:[eE][-+]?[0-9]++)?)")
_comment = lazy(r" (?://|#) \p{L}[\p{L} ]{2}.*+")
_PLAIN = r"""[^\n,，"“”\[\](){}【】（）［］｝]++|[(（][^\n()（）]{0,200}+[)）]"""
_unquoted_item = lazy(rf"(?:{_PLAIN}){{1,200}}+")
_unquoted_value = lazy(rf"(?:{_PLAIN}|[,，](?!{_GAP}(?:{_KEY}|{_UNFINISHED_KEY}|{_END}))){{1,200}}+")

_opening_quote = lazy(r"""(?P<raw>r(?=["']))?(?P<quote>\"{3}(?!\s*+[,}\]])|'{3}|["'“”‘＂「])""")
_UNESCAPED = r"(?<=(?<!\\)(?:\\\\)*+.)"  # stands after the quote, so that the search is for the quote alone
_single_quotes = lazy(rf"['‘’](?!(?<=\p{{Latin}}.)\p{{Latin}}){_UNESCAPED}")  # not the one in "it's"
_curly_quotes = lazy(rf'["“”＂]{_UNESCAPED}')
_QUOTES = {
    '"': lazy(rf'"{_UNESCAPED}'),
    '"""': lazy(rf'"{_UNESCAPED}""(?!")'),
    "'''": lazy(rf"'{_UNESCAPED}''(?!')"),
    "「": lazy("[「」]"),
    **dict.fromkeys("'‘", _single_quotes),
    **dict.fromkeys("“”＂", _curly_quotes),
}
# A key that the reply ends in counts too, or its opening quote could pass for a closing one.
_next_key = lazy(
    rf'{_GAP}[,，、;]{_GAP}(?:{_KEY}|{_DOUBLE_QUOTED}["\\]?\Z)'
    rf"|(?=\s){_GAP}(?={_QUOTED_KEY}|\w++=){_KEY}"  # the comma was forgotten
)
_next_item = lazy(rf"{_GAP}[,，、]")
_next_end = lazy(rf"{_GAP}(?:[,，]{_GAP})?(?P<end>{_END})(?![\"'])")
_brackets = lazy(r"[\[\](){}【】（）［］｛｝]")


class Cursor:
    """A position in a reply, and the values that can be read from it."""

    def __init__(self, text: str, effort: Effort, at: int = 0) -> None:
        self.text = text
        self.effort = effort
        self.at = at
        self.met_unquoted_text = False

    def fork(self, at: int) -> "Cursor":
        return Cursor(self.text, self.effort, at)

    def peek(self, pattern: "regex.Pattern[str]") -> "regex.Match[str] | None":
        return pattern.match(self.text, self.at)

    def take(self, pattern: "regex.Pattern[str]") -> "regex.Match[str] | None":
        if match := pattern.match(self.text, self.at):
            self.effort.spend(0, characters=match.end() - self.at)
            self.at = match.end()
        return match

    def sees(self, *options: str) -> bool:
        return self.text.startswith(options, self.at)

    def skip_gap(self) -> None:
        self.take(_gap())

    def give_up(self) -> NoReturn:
        self.skip_gap()
        raise Unreadable("truncated" if self.at >= len(self.text) else "malformed")

    def container(self) -> Any:
        """The object or array that starts here."""
        value = self.valid_json()
        return self.value("", depth=0) if value is None else value

    def valid_json(self) -> Any:
        """The object or array that starts here, or None if it needs repairs."""
        start = self.at
        try:
            value, self.at = _DECODER.raw_decode(self.text, start)
        except json.JSONDecodeError as error:
            # The error counts the lines before it, and the decoder may have run to the end.
            self.effort.spend(5, characters=len(self.text) if error.msg.startswith("Unterm") else error.pos // 8)
            self.effort.spend(self.text.count(",", start, error.pos) / 16)  # the values that it built
            return None
        except (RecursionError, ValueError):  # the latter is an integer of thousands of digits
            raise TooLarge from None
        if self.at - start > 2 * MAX_DEPTH:
            _check_depth(value, self.effort)
        return value

    def key(self) -> str | None:
        """The key here, with its colon or equals sign, if there is one."""
        match = self.take(_key())
        if not match:
            return None
        self.effort.spend(match[0].count("\\"))
        return match["word"] or unescape(match["quoted"][1:-1]).replace("\\_", "_")

    def value(self, closer: str, depth: int = 1, *, keyed: bool = False) -> Any:
        """The value here, in a container that `closer` will end. `keyed` says that a key came before it."""
        self.effort.spend(2)
        self.skip_gap()
        if depth >= MAX_DEPTH and self.sees("{", "｛", "[", "("):
            raise TooLarge
        if self.sees("{", "｛"):
            return self._object(depth + 1)
        if self.sees("[", "［") or (self.sees("(") and not self._is_arithmetic()):
            return self._array(depth + 1)
        if opening := self.take(_opening_quote()):
            written = self._string(opening["quote"], closer, keyed)
            self.effort.spend(written.count("\\") / 2)
            return written if opening["raw"] or "\\" not in written else unescape(written)
        return self._unquoted(keyed)

    def comma(self) -> bool:
        match = self.take(_comma())
        return bool(match and match["comma"])

    def closing_bracket(self, opener: str, start: int) -> int:
        """Where the bracket that is open at `start` closes, whatever quotes lie between."""
        depth, closer, at = 1, BRACKETS[opener], start
        while (end := self.text.find(closer, at)) >= 0:
            self.effort.spend(0.25)
            depth += self.text.count(opener, at, end) - 1
            if not depth:
                self.effort.spend(characters=end - start)
                return end
            at = end + 1
        self.effort.spend(characters=len(self.text) - start)
        raise Unreadable("truncated")

    def _object(self, depth: int) -> dict[str, Any]:
        self.at += 1
        self.skip_gap()
        if self.sees("{"):  # doubled, as in a prompt template
            inner: dict[str, Any] = self.value("}", depth)
            self.skip_gap()
            if not self.sees("}"):
                self.give_up()
            self.at += 1
            return inner
        members: dict[str, Any] = {}
        while not self.sees("}", "｝"):
            if members and depth == 1 and self.sees("]"):  # the call is closed, so only the brace was forgotten
                return members
            key = self.key()
            if key is None:
                self._give_up_in_key()
            members[key] = self.value("}", depth, keyed=True)
            self.comma()
        self.at += 1
        return members

    def _give_up_in_key(self) -> NoReturn:
        if _brackets().search(self.text, self.at):
            self.give_up()
        self.effort.spend(characters=len(self.text) - self.at)
        raise Unreadable("truncated")

    def _array(self, depth: int) -> list[Any]:
        closer = BRACKETS[self.text[self.at]]
        self.at += 1
        self.skip_gap()
        items = []
        while not self.sees(closer):
            items.append(self.value(closer, depth))
            if not self.comma() and not self.sees(closer):
                self.give_up()
        self.at += 1
        return items

    def _is_arithmetic(self) -> bool:
        """Whether the parenthesis here starts something like `(1 + 2) * 3`, and not a tuple."""
        match = self.peek(_unquoted_item())
        return bool(match and not any(mark in match[0] for mark in ",\"'") and match[0].strip() != "()")

    def _unquoted(self, keyed: bool) -> Any:
        match = self.take(_unquoted_value() if keyed else _unquoted_item())
        word = _comment().sub("", match[0]).strip() if match else ""
        self.effort.spend(characters=len(word) * 8)
        if not word.strip(".…") or self.sees('"', "“"):
            self.give_up()
        if word in _CONSTANTS:
            return _CONSTANTS[word]
        if number := _number().fullmatch(word):
            try:
                return float(word) if number["fraction"] else int(word)
            except ValueError:
                raise TooLarge from None
        self.met_unquoted_text = True
        return word

    def _string(self, quote: str, closer: str, keyed: bool) -> str:
        """Inner quotes are often left unescaped, so a quote ends the string only if what follows it agrees."""
        start = self.at
        for inner_quotes, match in enumerate(_QUOTES[quote]().finditer(self.text, start)):
            self.effort.spend(characters=match.end() - self.at)
            self.at = match.end()
            if len(quote) == 3 or self._ends_string(start, inner_quotes, closer, keyed):
                return self.text[start : match.start()]
        self.effort.spend(characters=len(self.text) - self.at)
        raise Unreadable("truncated")

    def _ends_string(self, start: int, inner_quotes: int, closer: str, keyed: bool) -> bool:
        if end := self.peek(_next_end()):
            if end["end"] == closer and not inner_quotes:
                return True
            if end["end"] in (closer, "｝"):
                return self._is_balanced(start, closer)
            return closer == "}" and end["end"] == "]" and not inner_quotes and self._is_balanced(start, "]")
        return inner_quotes % 2 == 0 and bool(self.peek(_next_key() if keyed else _next_item()))

    def _is_balanced(self, start: int, closer: str) -> bool:
        """Otherwise the closer ahead belongs to the string, or the string has run on into another call."""
        self.effort.spend(characters=self.at - start)
        depth = 0
        for bracket in _brackets().finditer(self.text, start, self.at):
            self.effort.spend(0.5)
            depth += (BRACKETS.get(bracket[0]) == closer) - (bracket[0] == closer)
            if depth < 0:
                return False
        return not depth


def _check_depth(value: Any, effort: Effort) -> None:
    level = [value]
    for _ in range(MAX_DEPTH):
        effort.spend(len(level) / 16 + sum(map(len, level)) / 16)
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) in _CONTAINERS
        ]
        if not level:
            return
    raise TooLarge
