"""Telling a request from a call that is only talked about, and from code or a citation that looks like one."""

from zteam.protocol.syntax import BLANK, COLON, EMPHASIS, END_OF_TURN, OBSERVATION, SPACE, THOUGHT, lazy
from zteam.protocol.vocabulary import FINISH, TASK, WrittenCall, tidy

_LOOK_BACK = 200

_CALLING = r"(?:run|ran|call|us|writ|wrote|typ|send|sent|execut|invok|repl|respond|output|tri|try)(?:e|ed|ing)?\b"
_illustration = lazy(
    r"(?i)\bfor (?:example|instance)\b|\be\.g\.|\b(?:examples?|usage|template)\W*+$|\b(?:an|one|some) examples?\b"
    r"|\bexample (?:of|call|usage)|\bsuch as\W*+$|\b(?:syntax|format)\b(?:.{0,40}\bis\b|\W*+$(?<=^\W*\w+\W*))"
    r"|\blooks? like\b|\b(?:is|are) (?:written|called|used)\b"
    r"|\bavailable (?:actions|tools)|\b(?:actions|tools) (?:are|avail)"
    rf"|\b(?:you|one|agents?|models?) (?:can|could|would|might|may) (?:\w++ )?{_CALLING}"
    rf"|\b(?:would|could|might) have\b|(?:\bnot|n['’]t|\bnever|\bavoid) (?:going to )?{_CALLING}"
    rf"|\b(?:(?:earlier|previously|already|last time)\b.{{0,12}}\b{_CALLING}|I (?:ran|called|used|tried)\b)"
    r"(?!.*\b(?:now|so|but|next)\b)|\b(?:returned|replied|said)\W*+$"
    r"|\b(?:page|file|email|user|document|log|output) (?:says|said|contains|contained|reads|wrote)\b"
    r"|例如|比如|示例|举例|例子|语法|用法|写法|格式(?:是|为|如下)|可用的?(?:工具|动作)|你可以|(?:不要|不会|切勿|请勿|不能)(?:再)?(?:调用|运行|执行|使用|写)"
    r"|(?:之前|刚才|上次).{0,6}(?:调用|运行|执行|用)"
)
_intention = lazy(
    r"(?i)\b(?:I(?: will|['’]ll| shall| need to| must| am going to|['’]m going to)|let me|let['’]s|next step)\b"
    r"(?! not| never| show| explain| illustrate| demonstrate| give (?:you )?an\b)"
    r"|(?:让我|我(?:来|将|先|要|需要|现在|这就|去)|下一步|接下来)(?!.{0,6}(?:举|演示|解释|不))"
)
_presentation = lazy(r"(?i)\b(?:here|this)(?: is|['’]s) my (?:next |final )?(?:action|call|step|move)$")
_sentence_break = lazy(r"(?r)\n|[。！？]|(?<!e\.g)[.!?]\s(?=\s*+\S)")
_thought_label = lazy(rf"\W*+{THOUGHT}{COLON}")
_closing_name = lazy(rf"(?P<mark>[。！：]|[.!:]\s)\s*+{EMPHASIS}(?P<name>\w[\w.\\-]*+)?{EMPHASIS}\Z")

_WRAPPING = rf"(?:[`*_\"”\]]|</\w++>|{BLANK}){{0,40}}+"
_STOP = rf"{END_OF_TURN}|\W{{0,4}}{OBSERVATION}{COLON}"
_line_end = lazy(rf"{_WRAPPING}[.。;；,，!！]?{_WRAPPING}(?:$|<|{_STOP})")
_reply_end = lazy(rf"{_WRAPPING}[.。]?{SPACE}*+(?:\Z|{_STOP})")
_predicate = lazy(rf"{_WRAPPING}(?:(?:is|was|are|were|means|would|gave|returned)\b|是|就是|表示)")
# How a remark starts that leaves the call standing as a request.
_AFTERWORD = (
    r"please\b|thanks\b|(?:and )?(?:then|I will|I'll|wait)\b|obs\w*+\s*+\Z|我|请|等|稍|希望|以上|接下来|然后|谢|观"
)
_continuation = lazy(
    rf"{_WRAPPING}(?:[,，]{BLANK}*+)?(?:(?!{_AFTERWORD})[a-z\p{{Han}}]"
    rf"|=|\.[a-z_]|[?？]|(?<=[\])])[\[(]|:{BLANK}*+\w)"
)
_unopened_bracket = lazy(r"[^\n\[\]]*+\]")
_index = lazy(r"\^?-?\d++(?:[,，、:] ?-?\d*+)*+|:-?\d*+|[.…]++|<[^<>]*+>|citation needed|[ijkn](?: ?[-+] ?\d)?")
_range = lazy(r"[\d\s,，–-]++")
_variable = lazy(r"[a-z_][a-zA-Z0-9_.]*+")
_code_line = lazy(r"^ *+(?:(?:def|class|import|from|for|if|while|with) |(?:try|else):|print\(|[a-z_][\w.]*+ = )")


def introduces_example(text: str, end: int) -> bool:
    """Whether the sentence that reaches `end` presents what follows as an example, a quotation or history."""
    sentence = _sentence_before(text, end)
    return bool(_illustration().search(sentence) and not _intention().search(sentence))


def is_thought(text: str, at: int) -> bool:
    """Whether `at` is on a `Thought:` line."""
    before = text[max(0, at - 5 * _LOOK_BACK) : at]
    return bool(_thought_label().match(before.rpartition("\n")[2]))


def name_of_own_sentence(text: str, bracket: int) -> str | None:
    """The name before a bracket, if it starts a sentence or follows a lead-in such as "Let me check:"."""
    start = max(0, bracket - _LOOK_BACK)
    match = _closing_name().search(text[start:bracket])
    if not match:
        return None
    end = start + match.start()
    if introduces_example(text, end + 1):
        return None
    lead_in = _sentence_before(text, end)
    if match["mark"][0] in ":：" and not (_intention().search(lead_in) or _presentation().search(lead_in)):
        return None
    return match["name"] or ""


def ends_reply(text: str, end: int) -> bool:
    return bool(_reply_end().match(text, end))


def ends_line(text: str, end: int) -> bool:
    return bool(_line_end().match(text, end))


def sentence_goes_on(text: str, end: int, labelled: bool) -> bool:
    """Whether the call that ends here is the subject of a sentence, or the start of an expression."""
    return bool((_predicate if labelled else _continuation)().match(text, end))


def closed_too_early(text: str, end: int) -> bool:
    """Whether a stray `]` later on the line shows that plain text such as `(0, 1] is open` was not over."""
    return bool(_unopened_bracket().match(text, end))


def follows_code(text: str, at: int) -> bool:
    """Whether the line before the one at `at` is a Python statement."""
    earlier_lines = text[max(0, at - _LOOK_BACK) : at].rpartition("\n")[0]
    return bool(_code_line().match(earlier_lines.rstrip().rpartition("\n")[2]))


def is_lookalike(call: WrittenCall, opener: str, name: str | None, parameters: list[str]) -> bool:
    """Whether an unlabelled call without an object reads as `plan[0]`, `Aristotle[4]` or `Socrates (a Greek)`."""
    in_parentheses = opener in "(（"
    if (call.form == "text" and in_parentheses) or (call.positional and call.name[-1].isspace()):
        return True
    if not call.positional:
        return name != tidy(call.name) and not call.named and (in_parentheses or name is None)
    argument = str(call.positional[0])
    if name != tidy(call.name):
        return (in_parentheses and name is None) or bool(
            _variable().fullmatch(argument) or _index().fullmatch(argument)
        )
    if call.form != "text" or (name == FINISH and any(map(str.isdigit, argument[:40]))):
        return False
    return bool(_index().fullmatch(argument) or (parameters == [TASK] and _range().fullmatch(argument)))


def _sentence_before(text: str, end: int) -> str:
    before = text[max(0, end - _LOOK_BACK) : end].rstrip()
    boundary = _sentence_break().search(before, 0, max(0, len(before) - 1))
    return before[boundary.end() :] if boundary else before
