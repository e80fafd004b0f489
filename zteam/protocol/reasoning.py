"""Separating a reasoning model's `<think>` text from its reply."""

from zteam.protocol.arguments import read_bracketed
from zteam.protocol.limits import Effort, TooLarge, Unreadable
from zteam.protocol.literals import Cursor
from zteam.protocol.syntax import ACTION, ANSWER, BLANK, COLON, OPENER, SPACE, THOUGHT, lazy, lazy_scan

_WORD = r"(?i:(?:seed:)?think(?:ing)?|thought|reasoning|scratchpad|思考)"
OPENING_TAG = rf"(?:<{_WORD}>|\[THINK\]|◁think▷|<\|channel\|>analysis<\|message\|>|<\|channel>thought)"
_CLOSING_TAG = (
    rf"(?:</{_WORD}>|\[/THINK\]|◁/think▷|<channel\|>"
    r"|<\|end\|><\|start\|>assistant(?:<\|channel\|>final<\|message\|>)?)"
)

_leading_tag = lazy(rf"{SPACE}*+(?:<\|im_start\|>assistant\s*+)?{OPENING_TAG}")
_opening_tag = lazy_scan(OPENING_TAG)
_closing_tag = lazy_scan(_CLOSING_TAG)
_quoted_tag = lazy(rf"(?<=[`\"“]){_CLOSING_TAG}[`\"”]")
# A tag that ends a line, starts a sentence or comes before a call. Anywhere else it is a word in a sentence.
_between_sentences = lazy(
    rf"(?<!\A[^\n\[]{{0,200}}\w |[`\"“]){_CLOSING_TAG}{BLANK}*+(?:$|<)"
    rf"|(?<=(?:^|[.!?。！？…\]）)]){BLANK}{{0,8}}|[a-zA-Z0-9])(?<!\w\[[^\]\n]{{0,200}})"
    rf"{_CLOSING_TAG}(?! [a-z]++ | ?(?:是|标签|标记)|[,.，。])"
    rf"|{_CLOSING_TAG}\s*+(?:(?:{ACTION}|{ANSWER}|{THOUGHT}){COLON}|[\w.-]{{1,80}}+{OPENER}\{{|(?<=\n)\S)"
)
_argument = lazy(rf"""\{{(?=\s{{0,20}}+["'“])|(?<=\w){OPENER}(?=\{{|(?:\w{{1,40}}+=)?["'“])""")


def strip_reasoning(text: str) -> tuple[str, str]:
    """The visible reply, and the reasoning that came before it. A reply without reasoning is returned as it is."""
    try:
        return split_reasoning(text, Effort(text))
    except TooLarge:
        return text, ""


def split_reasoning(text: str, effort: Effort) -> tuple[str, str]:
    angle_brackets = text.count("<")
    effort.spend(angle_brackets / 10)  # each is a false start in every search for a tag
    if not angle_brackets and "THINK]" not in text and "◁" not in text:
        return text, ""
    thoughts, at = [], 0
    # Some chat templates put the opening tag in the prompt, so that the reply has only the closing one.
    if not _leading_tag().match(text) and (span := _lone_closing_tag(text, effort)):
        thoughts, at = [text[: span[0]]], span[1]
    while opening := _leading_tag().match(text, at):
        effort.spend(2)
        end, at = end_of_block(text, opening.end(), effort)
        thoughts.append(text[opening.end() : end])
    if not thoughts:
        return text, ""
    return text[at:].strip(), "\n\n".join(filter(None, map(str.strip, thoughts)))


def end_of_block(text: str, start: int, effort: Effort) -> tuple[int, int]:
    """The span of the tag that closes a block. A block that is never closed runs to the end."""
    for closing in _closing_tag().finditer(text, start):
        effort.spend()
        if not _quoted_tag().match(text, closing.start()):
            return closing.span()
    return len(text), len(text)


def _lone_closing_tag(text: str, effort: Effort) -> tuple[int, int] | None:
    at = 0
    while tag := _closing_tag().search(text, at):
        effort.spend(5)
        resume = _end_of_argument_around(text, at, tag.start(), effort)
        is_paired = _opening_tag().search(text, at, tag.start())
        if resume is None and not is_paired and _between_sentences().match(text, tag.start()):
            effort.spend(characters=len(text))
            if text.count("```", 0, tag.start()) % 2 == 0 or text.count("```", tag.end()) % 2 == 0:
                return tag.span()
        at = resume or tag.end()
    return None


def _end_of_argument_around(text: str, at: int, tag: int, effort: Effort) -> int | None:
    while opening := _argument().search(text, at, tag):
        cursor = Cursor(text, effort, opening.start())
        effort.spend(4)
        try:
            if cursor.sees("{"):
                cursor.container()
            else:
                read_bracketed(cursor, "", (), cut_off=False)
        except Unreadable as error:
            # Cut off on the tag's own line, it is an argument. On an earlier line, it is an abandoned draft.
            if error.problem == "truncated" and text.find("\n", opening.end(), tag) < 0:
                return len(text)
            cursor.at = opening.end()
        if cursor.at > tag:
            return cursor.at
        at = cursor.at
    return None
