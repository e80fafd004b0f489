"""Reading which of some names a model chose."""

import re
from collections.abc import Sequence

LEAD_INS = ("The next speaker is the ", "The next speaker is ", "The ", "Next: ", "下一位发言的是")

_LONGEST_READ = 4000
_WRAPPING = " \t\r\n\"'`*[]<>.,:;!“”‘’「」【】。，：！\ufeff\u200b"


def read_choice(reply: str, names: Sequence[str]) -> str | None:
    """An exact name; else the only whole name in the reply. `None` when it has none, or two."""
    text = reply[:_LONGEST_READ].replace("\\_", "_").strip(_WRAPPING)
    lead_in = next((each for each in LEAD_INS if text.startswith(each) and text[len(each) :] in names), "")
    text = text if text in names else text.removeprefix(lead_in)
    if text in names:
        return text
    longest_first = sorted(names, key=len, reverse=True)
    # Only ASCII makes a name part of a longer word, because Chinese puts no spaces around one.
    whole = "|".join(f"({_spellings(name)})" for name in longest_first)
    for flags in (re.NOFLAG, re.IGNORECASE):
        matches = re.finditer(rf"(?<![\w-])(?:{whole})(?![\w-])", text, flags | re.ASCII)
        if found := {longest_first[(match.lastindex or 1) - 1] for match in matches}:
            return found.pop() if len(found) == 1 else None
    return None


def read_verdict(reply: str) -> bool:
    """Whether a reply to a yes-or-no question on agreement is a clear yes."""
    text = reply.strip(_WRAPPING).casefold()[:_LONGEST_READ]
    affirms = re.match(r"(yes|true|agreed?|same)\b|是(?!否)|对[。，！]|(一致|同意|相同)", text)
    return bool(affirms) and not re.search(r"\b(no|not|but|false|disagree\w*|different)\b|n't|不|否|但", text)


def _spellings(name: str) -> str:
    return "[ _]".join(map(re.escape, re.split("[ _]", name)))
