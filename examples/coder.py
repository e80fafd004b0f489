"""A coder and a sandbox take turns until the code works. Live, this needs bubblewrap, pandas and matplotlib."""

import shutil
from pathlib import Path

from zteam import LLM, ChatAgent, CodeRunner, Message, Team, modes, until

TASK = "made_up_prices.csv has made-up prices of two shares, ACME and ZENITH. Plot both by date, and save plot.png."

ROLE = """You solve data tasks with one short ```python block, with no comments. pandas and matplotlib are installed.
Use the file names that the task gives.
If the runner reports an error, first say in one sentence what caused it, then send the whole program, fixed."""


def code_worked(messages: list[Message]) -> bool:
    """A small model tends to write a stop phrase into its code, so the runner's report ends the work."""
    return messages[-1].source == "runner" and messages[-1].content.startswith("Exit code 0 ")


def build() -> Team:
    runner = CodeRunner("runner", work_dir="zteam-demo")
    runner.work_dir.mkdir(exist_ok=True)
    shutil.copy(Path(__file__).with_name("made_up_prices.csv"), runner.work_dir)
    stop = until.when(code_worked) | until.max_messages(10)
    return Team([ChatAgent("coder", ROLE, LLM()), runner], modes.round_robin(), until=stop)


if __name__ == "__main__":
    build()(TASK)
