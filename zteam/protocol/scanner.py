"""One pass over a reply that finds the calls it asks for, in order."""

from collections.abc import Iterator

import regex

from zteam.protocol import mentions
from zteam.protocol.arguments import read_answer, read_bracketed, read_input
from zteam.protocol.envelopes import NAMING_TAG, TAG, read_json, read_tagged
from zteam.protocol.limits import Effort, Unreadable
from zteam.protocol.literals import Cursor
from zteam.protocol.reasoning import OPENING_TAG, end_of_block
from zteam.protocol.syntax import (
    ACTION,
    ANSWER,
    BLANK,
    COLON,
    DECORATION,
    EMPHASIS,
    END_OF_TURN,
    INPUT,
    OBSERVATION,
    OPENER,
    SPACE,
    lazy,
)
from zteam.protocol.vocabulary import FINISH, Call, Vocabulary, tidy

_IN_NAME = r"""[^\n\[\](){}【（［<>:：,，`*"=]"""
_CALL = rf"(?P<name>\w{_IN_NAME}{{0,80}}+){EMPHASIS}(?={OPENER})"
_JSON = rf"(?=(?:\[{SPACE}{{0,40}}+)?\{{{{1,2}}+{SPACE}{{0,40}}+[\"'“\w])"
_LABEL = rf"(?:(?P<action>{ACTION})|(?P<answer>{ANSWER})|(?P<observation>{OBSERVATION}))"
_RESULT = r"(?i:(?:tool |action )?(?:result|output|response)|user|human|question|(?:执行|返回|工具)?(?:结果|输出)|用户)"

# The places worth a closer look. Everything between them is prose, and is passed over in C.
_mark = lazy(
    rf"^(?=[^\n])(?:{BLANK}*+(?P<fence>```++|~~~++)(?P<language>[\w+#-]*+){BLANK}*+$"
    rf"|[#*]++ ?(?:(?P<answer>{ANSWER})|(?P<observation>{OBSERVATION}))\**+{BLANK}*+$"
    rf"|{BLANK}*+(?P<tag>(?={TAG}))"
    rf"|(?:```\w++ )?{DECORATION}(?:{_LABEL}{COLON}|(?P<result>{_RESULT}){COLON}|{_CALL}|(?P<json>{_JSON})|(?P<think>{OPENING_TAG})))"
    rf"|(?=[<\[◁t])(?:(?P<end>{END_OF_TURN})|(?P<observation><(?:tool_response|tool_result|observation)>|\[TOOL_RESULTS\])"
    rf"|(?<!\w |[`\"])(?:(?P<tag>(?={TAG}|{NAMING_TAG}))|(?P<think>{OPENING_TAG}))|(?P<tag>(?=to=functions\.)))"
    rf"|(?=[:：])(?:(?<=(?P<inline>{_LABEL})(?: ?\d{{1,3}})?\**).(?:\*\*)?|.(?P<lead_in>\**+{BLANK}*+$))"
    rf"|(?P<mention>(?<=\w){OPENER}(?=\{{)|(?=\{{[\"']))"
)
_call = lazy(_CALL)
_json = lazy(_JSON)
_tags = lazy(rf"(?:{TAG}{SPACE}*+){{0,3}}+")
_after_label = lazy(rf"{SPACE}*+(?:```\w*+{SPACE}++)?(?:{ACTION}{COLON})?{DECORATION}")
_verb = lazy(r"(?i:use|call|run|ask|invoke) (?:the )?|(?:调用|使用|执行) ?")
_name_and_input = lazy(
    rf"\[?(?P<name>\w{_IN_NAME}{{0,80}}?)(?:\(\))?[\]`*\"'.。]{{0,4}}+{BLANK}*+"
    rf"(?:[,，;]?{SPACE}*+[-*#> ]{{0,6}}+(?P<input>{INPUT}){COLON}|[:：]?{SPACE}*+(?:```\w*+\s*+)?(?P<input>(?=\{{))"
    rf"|$|(?={END_OF_TURN}))"
)
_separator = lazy(rf"(?:[`*,;，；、&|]|{BLANK}){{0,12}}+(?:(?:and then|and|then|然后|和){BLANK}*+`?)?(?:\d\. )?")
_before_label = lazy(rf"(?<=[.!?。！？…,;，；:：\])）】}}>]{BLANK}{{0,8}}\**)")
_identifier = lazy(r"[\w.\\/-]++")
_refusal = lazy(r"(?i)none|null|n/a|nothing|no|无|没有|不需要")
_fence_line = lazy(rf"^{BLANK}*+(?:```++|~~~++){BLANK}*+$")
_example = lazy(rf"{SPACE}*+(?P<fence>(?:```|~~~)[^\n]*+\n)?")
_blank_line = lazy(rf"\n{BLANK}*+\n")
_starts_as_reply = lazy(rf"\s*+(?:#[^\n]*+\n\s*+){{0,3}}+(?:\w++{COLON} |{_CALL}\[\s*+\{{|{ANSWER}|{_JSON})")

_PROSE_LANGUAGES = frozenset(
    {"", "text", "txt", "plain", "plaintext", "markdown", "md", "json", "jsonc", "json5", "xml", "yaml"}
    | {"action", "react", "tool", "tool_call", "tool_calls", "tool_code", "tool_use", "function"}
)


class Scanner:
    """Iterate over it for the calls. It raises `Unreadable` at a request that is broken or unfinished."""

    def __init__(self, text: str, vocabulary: Vocabulary, effort: Effort, cut_off: bool) -> None:
        self._text = text
        self._cursor = Cursor(text, effort)
        self._vocabulary = vocabulary
        self._cut_off = cut_off
        self._in_fence = False
        self._has_called = False
        self._interruption: Unreadable | None = None  # met on a line whose earlier calls still count
        self.first_request: int | None = None
        self.think_blocks: list[tuple[int, int]] = []

    def __iter__(self) -> Iterator[Call]:
        cursor = self._cursor
        while cursor.at < len(self._text) and (mark := _mark().search(self._text, cursor.at)):
            cursor.effort.spend(2)
            cursor.at = mark.end()
            if self._ends_turn(mark):
                return
            try:
                calls = self._read(mark)
            except Unreadable:
                self._note_request(mark)
                raise
            if calls:
                self._note_request(mark)
                yield from calls
            cursor.at = max(cursor.at, mark.start() + 1)
        if self._interruption:
            raise self._interruption

    def _note_request(self, mark: "regex.Match[str]") -> None:
        if not self._has_called:
            self.first_request = mark.start("inline") if mark["inline"] else mark.start()
        self._has_called = True

    def _ends_turn(self, mark: "regex.Match[str]") -> bool:
        """Whether the model goes on from here in someone else's voice."""
        if mark["observation"]:
            # At the very start it repeats the observation that it was just given.
            return self._has_called or (mark.start() > 0 and not mark["inline"])
        return bool(mark["end"] or (mark["result"] and self._has_called))

    def _read(self, mark: "regex.Match[str]") -> list[Call]:
        if mark["inline"] and not self._is_label(mark.start("inline")):
            return []
        if mark["action"]:
            return self._read_labelled(inline=bool(mark["inline"]))
        if mark["name"]:
            return self._read_unlabelled(mark["name"])
        if mark["answer"]:
            return self._read_answer()
        if mark["json"] is not None:
            return self._unless_mentioned(read_json(self._cursor, self._vocabulary, announced=False))
        if mark["tag"] is not None:
            return self._read_tagged()
        if mark["mention"] is not None:
            return self._read_mention(mark.start())
        if mark["fence"]:
            self._pass_fence(mark["language"])
        elif mark["think"]:
            self._cursor.at = end_of_block(self._text, mark.end())[1]
            self.think_blocks.append((mark.start("think"), self._cursor.at))
        elif mark["lead_in"] is not None:
            self._pass_example(mark.start() + 1)
        return []

    def _is_label(self, start: int) -> bool:
        """Whether a label in the middle of a line starts afresh, unlike the one in "then write Action: ..."."""
        self._cursor.effort.spend(10)
        starts_afresh = _before_label().match(self._text, start) or (
            self._text[start].isupper() and self._text[start - 1] == " " and mentions.is_thought(self._text, start)
        )
        return bool(starts_afresh) and not mentions.introduces_example(self._text, start)

    def _read_labelled(self, inline: bool) -> list[Call]:
        cursor = self._cursor
        cursor.effort.spend(4)
        label_end = cursor.at
        if (gap := cursor.take(_after_label())) and "```" in gap[0]:
            self._in_fence = True
        if cursor.sees("{", "[") and cursor.peek(_json()):
            return read_json(cursor, self._vocabulary, announced=True)
        head = cursor.peek(_call())
        if not (head and self._vocabulary.find(head["name"])) and cursor.take(_verb()):
            head = cursor.peek(_call())
        if head and self._is_name(head["name"]) and not self._is_name_with_remark():
            cursor.at = head.end()
            calls = self._read_chain(self._read_call(head["name"]))
            if calls[-1].form == "text" and mentions.closed_too_early(self._text, cursor.at):
                raise Unreadable("malformed")
            return self._unless_mentioned(calls, labelled=not inline)
        if (head := cursor.take(_name_and_input())) and (calls := self._read_input(head)):
            return calls
        cursor.at = label_end
        return []

    def _is_name(self, written: str) -> bool:
        if self._vocabulary.find(written):
            return True
        return bool(_identifier().fullmatch(tidy(written))) and not _refusal().fullmatch(tidy(written))

    def _is_name_with_remark(self) -> bool:
        """`Action: get_weather()` can still be followed by an `Action Input:`."""
        if self._text.find("()", self._cursor.at, self._cursor.at + 84) < 0:
            return False
        head = self._cursor.peek(_name_and_input())
        return bool(head and head["input"])

    def _read_input(self, head: "regex.Match[str]") -> list[Call]:
        written = head["name"]
        name = self._vocabulary.find(written)
        parameters = self._vocabulary.parameters(name)
        if head["input"] is not None and (name or not _refusal().fullmatch(written)):
            return [read_input(self._cursor, written, parameters, self._cut_off)]
        if name and (parameters or self._cut_off):
            self._cursor.give_up()
        return [Call(written)] if name or (written.isascii() and self._is_name(written)) else []

    def _read_answer(self) -> list[Call]:
        cursor = self._cursor
        wrapped = cursor.fork(cursor.at)
        wrapped.take(_after_label())
        head = wrapped.take(_call())
        name = head and self._vocabulary.find(head["name"])
        if head and (name == FINISH or (name and wrapped.sees("[{"))):
            return self._read_labelled(inline=False)
        return [Call(FINISH, positional=[read_answer(cursor, self._cut_off)])]

    def _read_unlabelled(self, written: str) -> list[Call]:
        """A name and a bracket at the start of a line."""
        cursor, bracket = self._cursor, self._cursor.at
        name = self._vocabulary.find(written)
        if not name and not self._could_be_unknown_name(written):
            return self._read_mention(bracket) if self._text.startswith("{", bracket + 1) else []
        opener = self._text[bracket]
        has_object = self._text[bracket + 1 : bracket + 40].lstrip().startswith("{")
        try:
            call = self._read_call(written)
        except Unreadable:
            if has_object or (name == written and opener != "（"):
                raise
            cursor.at = bracket + 1
            return []
        if call.form != "object" and mentions.is_lookalike(call, opener, name, [*self._vocabulary.parameters(name)]):
            return []
        calls = self._read_chain(call)
        if (calls[-1].form == "text" or not name) and not mentions.ends_line(self._text, cursor.at):
            return []
        return self._unless_mentioned(calls)

    def _could_be_unknown_name(self, written: str) -> bool:
        if not _identifier().fullmatch(tidy(written)) or (self._in_fence and not self._cursor.sees("[{")):
            return False
        # Chinese has no spaces, so a whole clause can run into the name.
        return written.isascii() or not any(self._vocabulary.find(written[at:]) for at in range(1, len(written)))

    def _read_mention(self, bracket: int) -> list[Call]:
        """An object inside a line of prose. It is a request only as the reply's last sentence."""
        cursor = self._cursor
        cursor.effort.spend(4)
        cursor.at = bracket
        is_envelope = cursor.sees("{")
        try:
            calls = read_json(cursor, self._vocabulary, announced=False) if is_envelope else [self._read_call("")]
        except Unreadable as error:
            cursor.effort.spend(10)
            if error.problem == "truncated" and mentions.name_of_own_sentence(self._text, bracket):
                raise
            cursor.at = bracket + 1
            return []
        if not calls or not mentions.ends_reply(self._text, cursor.at):
            return []
        name = mentions.name_of_own_sentence(self._text, bracket)
        if is_envelope:
            return calls if name == "" else []
        return [Call(name, calls[0].named)] if name else []

    def _read_tagged(self) -> list[Call]:
        cursor, start = self._cursor, self._cursor.at
        cursor.effort.spend(10)
        cursor.take(_tags())
        cursor.take(_after_label())
        if cursor.peek(_json()):
            calls = read_json(cursor, self._vocabulary, announced=True)
        elif call := read_tagged(cursor, self._vocabulary):
            calls = [call]
        elif (head := cursor.take(_call())) and self._is_name(head["name"]):
            calls = self._read_chain(self._read_call(head["name"]))
        elif cursor.at == len(self._text):
            cursor.give_up()
        else:
            return []
        is_inline = start > 0 and self._text[start - 1] != "\n"
        if is_inline and not self._has_called and mentions.introduces_example(self._text, start):
            return []
        return self._unless_mentioned(calls, labelled=True)

    def _read_call(self, written: str) -> Call:
        parameters = self._vocabulary.parameters(self._vocabulary.find(written))
        return read_bracketed(self._cursor, written, parameters, self._cut_off)

    def _read_chain(self, first: Call) -> list[Call]:
        """The call, and those that follow it on the same line."""
        calls, cursor = [first], self._cursor
        while cursor.at < len(self._text):
            ahead = cursor.fork(cursor.at)
            ahead.take(_separator())
            head = ahead.take(_call())
            if not head or not (
                self._vocabulary.find(head["name"]) or (ahead.sees("[{") and self._is_name(head["name"]))
            ):
                break
            cursor.effort.spend(10)
            end, cursor.at = cursor.at, ahead.at
            try:
                call = self._read_call(head["name"])
            except Unreadable as error:
                self._interruption = error
                cursor.at = len(self._text)
                break
            if call.form == "text" and first.form != "text":  # a remark such as "Socrates (the elder)"
                cursor.at = end
                break
            calls.append(call)
        return calls

    def _unless_mentioned(self, calls: list[Call], labelled: bool = False) -> list[Call]:
        at = self._cursor.at
        return [] if at < len(self._text) and mentions.sentence_goes_on(self._text, at, labelled) else calls

    def _pass_fence(self, language: str) -> None:
        """Source code is passed over whole, unless the fence only dresses up an ordinary reply."""
        if language.lower() in _PROSE_LANGUAGES or self._cursor.peek(_starts_as_reply()):
            self._in_fence = bool(language) or not self._in_fence
        else:
            self._skip_past(_fence_line())

    def _pass_example(self, end: int) -> None:
        self._cursor.effort.spend(10)
        if mentions.introduces_example(self._text, end) and not mentions.is_thought(self._text, end):
            start = self._cursor.take(_example())
            self._skip_past(_fence_line() if start and start["fence"] else _blank_line())

    def _skip_past(self, pattern: "regex.Pattern[str]") -> None:
        end = pattern.search(self._text, self._cursor.at)
        self._cursor.at = end.end() if end else len(self._text)
