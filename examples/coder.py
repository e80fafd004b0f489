"""A coder and a sandbox take turns until the code works. Live, this needs bubblewrap, pandas and matplotlib."""

import shutil
from pathlib import Path

from zteam import LLM, ChatAgent, CodeRunner, Team, modes, until

TASK = "made_up_prices.csv has made-up prices of two shares, ACME and ZENITH. Plot both by date, and save plot.png."

ROLE = """You solve tasks with one short ```python block that uses pandas and matplotlib, with no comments.
If the runner reports an error, first say in one sentence what caused it, then send the whole program, fixed.
Your last word is TERMINATE."""  # code that comes with the stop phrase still runs, and must work


def build() -> Team:
    runner = CodeRunner("runner", work_dir="zteam-demo")
    runner.work_dir.mkdir(exist_ok=True)
    shutil.copy(Path(__file__).with_name("made_up_prices.csv"), runner.work_dir)
    stop = until.text_mention("TERMINATE") | until.max_messages(10)
    return Team([ChatAgent("coder", ROLE, LLM()), runner], modes.round_robin(), until=stop)


if __name__ == "__main__":
    build()(TASK)
