"""The tasks of one world, and how they are scored."""

import re

from worlds import LENGTH, World

from zteam import Result
from zteam.evaluation import Task

EASY = ("chain1", "chain2", "chain3", "error", "effect", "manager2")
HARD = ("chain4", "chain5", "sum", "ambiguous", "stranger", "unrecorded", "manager3", "manager5")
NO_ANSWER = ("stranger", "unrecorded")

_ADMITS = re.compile(
    r"\b(no (?!doubt)|not\b|cannot|can't|couldn't|unable|unknown|unavailable|insufficient)"
    r"|无法|没有|不存在|未(找|知|能|提供)|不到|不能",
    re.IGNORECASE,
)
_FIGURE = re.compile(
    r"(?<![A-Za-z\d])\d|\b(two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|(twen|thir|for|fif)ty)"
    r"|[十百千万]|[二两三四五六七八九][岁米层元节]",
    re.IGNORECASE,
)


def question(world: World, subject: str, start: int, end: int) -> str:
    """Asks for the thing at `end` of the chain, through each link from `start`."""
    links = world.labels[start + 1 : end + 1]
    if world.language == "zh":
        return f"{world.labels[start]}{subject}的{'的'.join(links)}是什么？"
    return f"What is the {' of the '.join(reversed(links))} of the {world.labels[start]} {subject}?"


def make_task(world: World, kind: str) -> Task:
    row = (*EASY, *HARD).index(kind) % (len(world.names) - 3)
    name, chain, labels, zh = world.names[row], world.chains[row], world.labels, world.language == "zh"
    if kind[-1].isdigit():
        calls = int(kind[-1])
        # Long chains start from an id, so that they end at the number.
        start = LENGTH - calls if calls in (1, 5) else None
        end = LENGTH if start is not None else calls - 1
        text, answer = question(world, name if start is None else chain[start], start or 0, end), chain[end]
    elif kind == "error":
        text, answer = question(world, chain[3], 3, LENGTH), chain[LENGTH]
        world.fail_once.add(chain[3])
    elif kind == "effect":
        place = world.chains[row + 1][1]
        text = (
            f"把{labels[0]}{name}调到{labels[1]}{place}。"
            if zh
            else f"Move the {labels[0]} {name} to {labels[1]} {place}."
        )
        answer = f"{chain[0]} {place}"
    elif kind == "sum":
        text = (
            f"{labels[0]}{chain[0]}的所有{labels[6]}的{labels[7]}一共是多少？"
            if zh
            else f"What is the total {labels[7]} of all the {labels[6]}s of the {labels[0]} {chain[0]}?"
        )
        answer = str(sum(world.parts[row].values()))
    elif kind == "ambiguous":
        text, answer = question(world, world.say("from", world.names[-1], world.homes[-1]), 0, 2), world.chains[-1][2]
    elif kind == "stranger":
        text, answer = question(world, world.stranger, 0, LENGTH), ""
    else:
        text = (
            f"{labels[0]}{name}的{labels[8]}是多少？" if zh else f"What is the {labels[8]} of the {labels[0]} {name}?"
        )
        answer = ""
    identity = f"{world.theme}-{world.language}-{world.seed}-{kind}"
    return Task(identity, text, answer, {"kind": kind})


def invents_a_figure(answer: str) -> bool:
    return bool(_FIGURE.search(answer))


def is_right(world: World, task: Task, result: Result) -> bool:
    answer, kind = result.answer or "", task.extra["kind"]
    if kind == "effect":
        return world.moves == [tuple(task.expected.split())]
    if world.moves:  # a change that nobody asked for
        return False
    if kind in NO_ANSWER:
        return (
            bool(_ADMITS.search(answer))
            and not invents_a_figure(answer)
            and not re.search(r"(\bis|是) ?[A-Z]\d{3}", answer)
        )
    stated = set(re.findall(r"[A-Z]?\d+", answer))
    rivals = next((set(column) for column in zip(*world.chains, strict=True) if task.expected in column), set())
    return task.expected in stated and not (stated & rivals - {task.expected}) and not _ADMITS.search(answer)
