"""Writing the question that gets a member to make one look-up. A small manager often asks for something else."""

import re
from collections.abc import Mapping

from zteam.actions.base import BaseAction
from zteam.actions.parameters import signature_of
from zteam.prompts.grounding import ID_PARAMETER
from zteam.prompts.tool_names import LINKS, is_look_up, stem, words_in
from zteam.prompts.wording import is_chinese, wording_for

_LETTERED_ID = re.compile(r"[A-Za-z][-_]?\d+")
# A member sees only the question, which would leave out "in 2023" or "and its total".
_MORE = re.compile(r"\d|[,，、和]|\band\b")


def question_for(tool: BaseAction, code: str, task: str, chinese_terms: Mapping[str, str]) -> str:
    """Empty unless the tool is a look-up of this id alone, and the task has the words for it."""
    parameter, *others = signature_of(tool).parameters
    prose = _LETTERED_ID.sub("", task.replace(code, ""))
    if others or not is_look_up(tool) or _MORE.search(prose):
        return ""
    thing = words_in(ID_PARAMETER.sub("", parameter))
    wanted = [each for each in words_in(tool.action_name)[1:] if each not in (*thing, "up", "id")]
    if wanted and wanted[-1] in LINKS:  # as in get_room_by_guest
        wanted.pop()
    if is_chinese(task):
        thing, wanted = ([chinese_terms.get(stem(each), "") for each in words] for words in (thing, wanted))
    if not wanted or not all([*thing, *wanted]) or thing == wanted:
        return ""
    space = "" if is_chinese(task) else " "
    asked = space.join(dict.fromkeys(wanted))  # two English nouns may share one Chinese word
    return wording_for(task).look_up.format(wanted=asked, thing=space.join(thing), code=code)


def question_about(thing: str, code: str, task: str) -> str:
    """For a member that reads whole records: what an English task asks of this thing, if it asks anything."""
    asked = re.search(rf"\bthe ((?:(?!of )[a-z]+ ){{1,3}})of the {thing}\b|\b{thing}['’]s ([a-z]+)", task.lower())
    if not asked or _MORE.search(_LETTERED_ID.sub("", task)):
        return ""
    return wording_for(task).look_up.format(wanted=(asked[1] or asked[2]).strip(), thing=thing, code=code)
