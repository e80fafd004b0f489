"""Long sessions: which planted facts the configured model `recalls` after 40 turns, and what a late turn `costs`."""

import argparse
import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import fmean

from zteam import LLM, BaseAgent, Session, cassette
from zteam.commons.history import is_summary
from zteam.durable import Runs
from zteam.logging import BaseAgentLogger
from zteam.testing import ScriptedModel

ROLE = "You are a helpful assistant. Answer in one sentence."
# Model-written. By turn: what the user says, what they ask after the last turn, and what the answer must hold.
FACTS = {
    3: ("Our insurance policy is number HB-66042.", "What is our insurance policy number?", "HB-66042"),
    10: ("We have a cat called Pickle.", "What is our cat called?", "Pickle"),
    16: ("I work night shifts as a nurse.", "What is my job?", "nurse"),
    23: ("The builders start on 14 March.", "When do the builders start?", "14"),
    29: ("We have picked walnut for the new worktop.", "Which wood did we pick for the worktop?", "walnut"),
}
ROOMS = "hall", "bathroom", "attic", "porch", "study", "cellar", "garage", "pantry", "bedroom", "balcony"
QUESTIONS = (
    "I had a look at the {} this morning, and it seems rather dark. What is a cheap way to brighten it up?",
    "Which kind of flooring would last the longest in the {}, if it gets a fair amount of use?",
    "There always seems to be clutter in the {}. What is one good idea for storing things there?",
    "How often should the {} get a really thorough clean, and what do people tend to forget?",
)


def recalls(window: int, folder: Path) -> None:
    """It resumes from the session in the folder."""
    agent = BaseAgent("assistant", ROLE, LLM(context_window=window, timeout=3600), logger=BaseAgentLogger())
    session = Session("chat", folder / "chat.sqlite")
    chatter = [question.format(room) for room in ROOMS for question in QUESTIONS]
    turns = [f"{FACTS[at][0]} {text}" if at in FACTS else text for at, text in enumerate(chatter, 1)]
    for text in turns[len(session.messages()) // 2 :]:
        with cassette(folder / f"turn-{turns.index(text) + 1}.jsonl", mode="record"):
            result = agent.run(text, session=session)
        print(f"{turns.index(text) + 1}: {result.usage.model_calls} calls: {result.answer}", flush=True)
    right = 0
    for said, question, expected in FACTS.values():
        result = agent.run(question, session=session)
        right += expected.casefold() in (result.answer or "").replace(",", "").casefold()
        whole = any(said in each.content for each in result.messages if each.source == "task")
        print(f"{question} {result.answer} (its turn is {'still whole' if whole else 'summarised'})", flush=True)
    print(*(each.content for each in result.messages if is_summary(each)), f"{right} of {len(FACTS)} right", sep="\n")


def costs(window: int, folder: Path) -> None:
    """With a scripted model, which takes no time."""
    model = ScriptedModel('Finish[{"response": "Here is the answer."}]', repeat=True, side="- The user asked things.")
    model.context_window = window  # type: ignore[attr-defined]
    agent, session = BaseAgent("assistant", ROLE, model, logger=BaseAgentLogger()), Session("chat", folder / "c.sqlite")
    seconds, sizes = [], []
    with Runs(folder / "runs.sqlite") as runs:
        for number in range(1050):
            text, started = QUESTIONS[number % 4].format(number), time.process_time()
            if not 50 <= number % 950 < 100:
                agent.run(text, session=session)
                continue
            runs.run(agent, text, id=str(number), session=session)
            seconds.append(time.process_time() - started)
            if len(seconds) % 50 == 0:
                with closing(sqlite3.connect(folder / "runs.sqlite")) as db:
                    sizes.append(sum(map(len, db.iterdump())))
    print(
        f"Durable turns 1,001-1,050 take {fmean(seconds[50:]) / fmean(seconds[:50]):.2f} times the CPU of turns 51-100"
    )
    print(f"They store {(sizes[1] - sizes[0]) / sizes[0]:.2f} times as much")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.long_chat", description=__doc__)
    parser.add_argument("command", choices=["recalls", "costs"])
    parser.add_argument("--window", type=int, default=4096)
    parser.add_argument("--out", type=Path, metavar="DIR", help="for the session and its cassettes")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        (recalls if options.command == "recalls" else costs)(options.window, options.out or Path(folder))


if __name__ == "__main__":
    main()
