"""One pass over a reply that finds the calls it asks for, in order."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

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
    lazy_scan,
)
from zteam.protocol.vocabulary import FINISH, Vocabulary, WrittenCall, tidy

if TYPE_CHECKING:
    import regex

_IN_NAME = r"""[^\n\[\](){}【（［<>:：,，`*"=]"""
_CALL = rf"(?P<name>\w{_IN_NAME}{{0,80}}+){EMPHASIS}(?={OPENER})"
_JSON = rf"(?=(?:\[{SPACE}{{0,40}}+)?\{{{{1,2}}+{SPACE}{{0,40}}+[\"'“\w])"
_LABEL = rf"(?:(?P<action>{ACTION})|(?P<answer>{ANSWER})|(?P<observation>{OBSERVATION}))"
_RESULT = r"(?i:(?:tool |action )?(?:result|output|response)|user|human|question|(?:执行|返回|工具)?(?:结果|输出)|用户)"

# Every mark holds one of these characters, so text without them is passed over at the speed of a search.
# So is an aside (like this one) or a citation, spaced [1] or not[2].
_trigger = lazy(
    r"[\[({【（［<◁:：`~#*](?!(?<= [\[(])[\w ,.-]{1,80}+[\])]|\d{1,3}+\](?<=[a-z] [A-Za-z]{1,20}+\[\d{1,3}+\]))"
)
# Past a line's first trigger fewer characters matter: emphasis, code spans, parentheses and citations do not.
_later_trigger = lazy_scan(r"[\n{<◁:：\[](?!(?<=\[)[\d^a-z]|(?<=:)//)")
_LINE_MARK = (
    rf"{BLANK}*+(?P<fence>```++|~~~++)(?P<language>[\w+#-]*+){BLANK}*+$"
    rf"|[#*]++ ?(?:(?P<answer>{ANSWER})|(?P<observation>{OBSERVATION}))\**+{BLANK}*+$"
    rf"|{BLANK}*+(?P<tag>(?={TAG}|{NAMING_TAG}))"
    rf"|(?:```\w++ (?=\w))?{DECORATION}"
    rf"(?:{_LABEL}{COLON}|(?P<result>{_RESULT}){COLON}|{_CALL}|(?P<json>{_JSON})|(?P<think>{OPENING_TAG}))"
)
_TAG_MARK = (
    rf"(?P<end>{END_OF_TURN})|(?P<observation><(?:tool_response|tool_result|observation)>|\[TOOL_RESULTS\])"
    rf"|(?<!\w |[`\"])(?:(?P<tag>(?={TAG}|{NAMING_TAG}))|(?P<think>{OPENING_TAG}))|(?P<think>{OPENING_TAG})$"
)
_COLON_MARK = rf"(?<=(?P<inline>{_LABEL})(?: ?\d{{1,3}})?\*{{0,2}}).(?:\*\*)?|.(?P<lead_in>\**+{BLANK}*+$)"
_OBJECT_MARK = rf"(?P<mention>(?<=\w){OPENER}(?=\{{)|(?=\{{[\"']))"
_mark = lazy(rf"^(?:{_LINE_MARK})|(?=[<\[◁])(?:{_TAG_MARK})|(?=[:：])(?:{_COLON_MARK})|{_OBJECT_MARK}")
_colon_mark = lazy(rf"(?<={_LABEL}(?: ?\d{{1,3}})?\*{{0,2}})|.\**+{BLANK}*+$")  # a quick test for `_COLON_MARK`
_call = lazy(_CALL)
_json = lazy(_JSON)
_tags = lazy(rf"(?:{TAG}{SPACE}*+){{0,3}}+")
_after_label = lazy(rf"{SPACE}*+(?:```\w*+{SPACE}++)?(?:{ACTION}{COLON})?{DECORATION}")
_verb = lazy(rf"(?:(?i:use|call|run|ask|invoke) (?:the )?|(?:调用|使用|执行) ?){EMPHASIS}")
_name_and_input = lazy(
    rf"\[?(?P<name>\w{_IN_NAME}{{0,80}}?)(?:\(\))?[\]`*\"'.。]{{0,4}}+{BLANK}*+"
    rf"(?:[,，;]?{SPACE}*+[-*#> ]{{0,6}}+(?P<input>{INPUT}){COLON}|[:：]?{SPACE}*+(?:```\w*+\s*+)?(?P<input>(?=\{{))"
    rf"|$|(?={END_OF_TURN}))"
)
_separator = lazy(rf"(?:[`*,;，；、&|]|{BLANK}){{0,12}}+(?:(?:and then|and|then|然后|和){BLANK}*+`?)?(?:\d\. )?")
_before_label = lazy(rf"(?<=[.!?。！？…,;，；:：\])）】}}>]{BLANK}{{0,8}}\**)")
_action_on_next_line = lazy(rf"[^\n]{{0,1000}}+\n\s*+\**+{ACTION}{COLON}")
_call_on_next_line = lazy(rf"\s*+{_CALL}\[")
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

    def __iter__(self) -> Iterator[WrittenCall]:
        cursor = self._cursor
        while mark := self._next_mark():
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

    def _next_mark(self) -> "regex.Match[str] | None":
        """The next place worth a closer look: the start of a line that holds a trigger, or the trigger itself."""
        text, at, spend = self._text, self._cursor.at, self._cursor.effort.spend
        while trigger := _trigger().search(text, at):
            spend(0.6)
            newline = text.rfind("\n", max(0, at - 1), trigger.start())
            if (newline >= 0 or at == 0) and (mark := self._mark_of_line(newline + 1, trigger.start())):
                spend(1.5)
                return mark
            at = len(text)
            for later in _later_trigger().finditer(text, trigger.start()):
                if later[0] == "\n":
                    at = later.end()
                    break
                if mark := self._mark_within_line(later.start(), trigger.start()):
                    spend(1.5)
                    return mark
        return None

    def _mark_of_line(self, start: int, trigger: int) -> "regex.Match[str] | None":
        text = self._text
        if text[start].isalpha() and text[trigger - 1 : trigger + 1] in (" *", " `"):  # emphasis within a sentence
            return None
        self._cursor.effort.spend(0.3)
        mark = _mark().match(text, start)
        if mark and mark.end() < trigger and mark["name"]:  # the bracket opens an aside or a citation
            return None
        return mark

    def _mark_within_line(self, at: int, earliest: int) -> "regex.Match[str] | None":
        text = self._text
        if text[at] in ":：":
            self._cursor.effort.spend(0.65)
            return _colon_mark().match(text, at) and _mark().match(text, at)
        self._cursor.effort.spend()
        follows_opener = text[at] == "{" and at > earliest and text[at - 1] in "(【（［"
        return (follows_opener and _mark().match(text, at - 1)) or _mark().match(text, at)

    def _note_request(self, mark: "regex.Match[str]") -> None:
        if self.first_request is None:
            self.first_request = mark.start("inline") if mark["inline"] else mark.start()
        self._has_called = True

    def _ends_turn(self, mark: "regex.Match[str]") -> bool:
        """Whether the model goes on from here in someone else's voice."""
        if mark["observation"]:
            # At the very start it repeats the observation that it was just given.
            return self._has_called or (mark.start() > 0 and not mark["inline"])
        return bool(mark["end"] or (mark["result"] and self._has_called))

    def _read(self, mark: "regex.Match[str]") -> list[WrittenCall]:
        if mark["inline"] and not self._is_label(mark.start("inline")):
            return []
        if mark["action"]:
            return self._read_labelled(inline=bool(mark["inline"]))
        if mark["name"]:
            return self._read_unlabelled(mark["name"])
        if mark["answer"]:
            is_draft = mark["inline"] and self._cursor.peek(_action_on_next_line())
            return [] if is_draft else self._read_answer()
        if mark["json"] is not None:
            return self._unless_mentioned(read_json(self._cursor, self._vocabulary, announced=False))
        if mark["tag"] is not None:
            return self._read_tagged()
        if mark["mention"] is not None:
            return self._read_mention(mark.start())
        if mark["fence"]:
            self._pass_fence(mark["language"])
        elif mark["think"]:
            self._cursor.at = end_of_block(self._text, mark.end(), self._cursor.effort)[1]
            self.think_blocks.append((mark.start("think"), self._cursor.at))
        elif mark["lead_in"] is not None:
            self._pass_example(mark.start() + 1)
        return []

    def _is_label(self, start: int) -> bool:
        """Whether a label in the middle of a line starts afresh, unlike the one in "then write Action: ..."."""
        self._cursor.effort.spend(25)
        starts_afresh = _before_label().match(self._text, start) or (
            self._text[start].isupper() and self._text[start - 1] == " " and mentions.is_thought(self._text, start)
        )
        return bool(starts_afresh) and not mentions.introduces_example(self._text, start)

    def _read_labelled(self, inline: bool) -> list[WrittenCall]:
        cursor = self._cursor
        cursor.effort.spend(25)
        label_end = cursor.at
        if (gap := cursor.take(_after_label())) and "```" in gap[0]:
            self._in_fence = True
        if cursor.sees("{", "[") and cursor.peek(_json()):
            return read_json(cursor, self._vocabulary, announced=True)
        head = cursor.peek(_call())
        if not (head and self._vocabulary.find(head["name"])) and cursor.take(_verb()):
            head = cursor.peek(_call())
        has_object = head and self._text.startswith("[{", head.end()) and head["name"].count(" ") < 3
        if head and (has_object or self._is_name(head["name"])) and not self._is_name_with_remark():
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

    def _read_input(self, head: "regex.Match[str]") -> list[WrittenCall]:
        written = head["name"]
        name = self._vocabulary.find(written)
        parameters = self._vocabulary.parameters(name)
        if head["input"] is not None and (name or not _refusal().fullmatch(written)):
            return [read_input(self._cursor, written, parameters, self._cut_off)]
        if (parameters or not name) and self._cursor.peek(_call_on_next_line()):  # only a heading for that call
            return []
        if name and (parameters or self._cut_off):
            self._cursor.give_up()
        return [WrittenCall(written)] if name or (written.isascii() and self._is_name(written)) else []

    def _read_answer(self) -> list[WrittenCall]:
        cursor = self._cursor
        wrapped = cursor.fork(cursor.at)
        wrapped.take(_after_label())
        head = wrapped.take(_call())
        name = head and self._vocabulary.find(head["name"])
        if head and (name == FINISH or (name and wrapped.sees("[{"))):
            return self._read_labelled(inline=False)
        return [WrittenCall(FINISH, positional=[read_answer(cursor, self._cut_off)])]

    def _read_unlabelled(self, written: str) -> list[WrittenCall]:
        """A name and a bracket at the start of a line."""
        cursor, bracket = self._cursor, self._cursor.at
        name = self._vocabulary.find(written)
        if not name and not self._could_be_unknown_name(written):
            return self._read_mention(bracket) if self._text.startswith("{", bracket + 1) else []
        cursor.effort.spend(10)
        opener = self._text[bracket]
        has_object = self._text[bracket + 1 : bracket + 40].lstrip().startswith("{")
        try:
            call = self._read_call(written)
        except Unreadable:
            if has_object or (name == written and opener != "（"):
                raise
            cursor.at = bracket + 1
            return []
        if call.form != "object" and (
            mentions.is_lookalike(call, opener, name, [*self._vocabulary.parameters(name)])
            or mentions.follows_code(self._text, bracket)
        ):
            return []
        calls = self._read_chain(call)
        is_plain_text = calls[-1].form == "text" and not calls[-1].named
        if (is_plain_text or not name) and not mentions.ends_line(self._text, cursor.at):
            return []
        return self._unless_mentioned(calls)

    def _could_be_unknown_name(self, written: str) -> bool:
        if not _identifier().fullmatch(tidy(written)) or (self._in_fence and not self._cursor.sees("[{")):
            return False
        # Chinese has no spaces, so a whole clause can run into the name.
        return written.isascii() or not any(self._vocabulary.find(written[at:]) for at in range(1, len(written)))

    def _read_mention(self, bracket: int) -> list[WrittenCall]:
        """An object inside a line of prose. It is a request only as the reply's last sentence."""
        cursor = self._cursor
        cursor.effort.spend(4)
        cursor.at = bracket
        is_envelope = cursor.sees("{")
        try:
            calls = read_json(cursor, self._vocabulary, announced=False) if is_envelope else [self._read_call("")]
        except Unreadable as error:
            if error.problem == "truncated" and not is_envelope:
                raise  # the rest of the reply is inside its argument
            cursor.at = bracket + 1
            return []
        if not calls or not mentions.ends_reply(self._text, cursor.at):
            return []
        name = mentions.name_of_own_sentence(self._text, bracket)
        if name is None or is_envelope == bool(name):
            return []
        if self.first_request is None:
            self.first_request = self._text.rfind(name, 0, bracket)
        return calls if is_envelope else [WrittenCall(name, calls[0].named)]

    def _read_tagged(self) -> list[WrittenCall]:
        cursor, start = self._cursor, self._cursor.at
        cursor.effort.spend(10)
        cursor.take(_tags())
        if call := read_tagged(cursor, self._vocabulary):
            calls = [call]
        elif cursor.take(_after_label()) and cursor.peek(_json()):
            calls = read_json(cursor, self._vocabulary, announced=True)
        elif (head := cursor.take(_call())) and self._is_name(head["name"]):
            calls = self._read_chain(self._read_call(head["name"]))
        elif cursor.at == len(self._text):
            cursor.give_up()
        else:
            return []
        is_inline = start > 0 and self._text[start - 1] != "\n"
        if is_inline and not self._has_called:
            cursor.effort.spend(25)
            if mentions.introduces_example(self._text, start):
                return []
        return self._unless_mentioned(calls, labelled=True)

    def _read_call(self, written: str) -> WrittenCall:
        parameters = self._vocabulary.parameters(self._vocabulary.find(written))
        try:
            return read_bracketed(self._cursor, written, parameters, self._cut_off)
        except Unreadable as error:
            error.name = written
            raise

    def _read_chain(self, first: WrittenCall) -> list[WrittenCall]:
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

    def _unless_mentioned(self, calls: list[WrittenCall], labelled: bool = False) -> list[WrittenCall]:
        at = self._cursor.at
        return [] if at < len(self._text) and mentions.sentence_goes_on(self._text, at, labelled) else calls

    def _pass_fence(self, language: str) -> None:
        """Source code is passed over whole, unless the fence only dresses up an ordinary reply."""
        self._cursor.effort.spend(3)
        if language.lower() in _PROSE_LANGUAGES or self._cursor.peek(_starts_as_reply()):
            self._in_fence = bool(language) or not self._in_fence
        else:
            self._skip_past(_fence_line())

    def _pass_example(self, end: int) -> None:
        line = self._text[max(0, end - 200) : end].rpartition("\n")[2]
        self._cursor.effort.spend(10 + len(line) / 5)  # the search for wording is slow
        if mentions.introduces_example(self._text, end) and not mentions.is_thought(self._text, end):
            start = self._cursor.take(_example())
            self._skip_past(_fence_line() if start and start["fence"] else _blank_line())

    def _skip_past(self, pattern: "regex.Pattern[str]") -> None:
        end = pattern.search(self._text, self._cursor.at)
        self._cursor.at = end.end() if end else len(self._text)
