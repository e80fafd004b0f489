"""`zteam doctor`: find what keeps the configured model from working."""

import argparse
import random

from zteam.actions import action
from zteam.agents import BaseAgent
from zteam.cli.output import Commands, show
from zteam.commons.errors import ConfigError, LLMError
from zteam.commons.terminal import tell
from zteam.llm import LLM
from zteam.llm.checkup import Finding, check_server, format_in_use
from zteam.logging import BaseAgentLogger


def register(commands: Commands) -> None:
    parser = commands.add_parser("doctor", help="check the configured server and model")
    parser.add_argument("--context", type=int, metavar="TOKENS", help="the prompt size to try; 0 skips that slow probe")
    parser.set_defaults(handle=run_doctor)


def run_doctor(options: argparse.Namespace) -> int:
    if (options.context or 0) < 0:
        raise ConfigError("--context is a number of tokens, or 0.")
    llm, problems = LLM(max_retries=1), []
    tell(
        "Checking the server. On a slow machine, the context probe can take minutes."
        if llm.base_url
        else "Checking the model."
    )
    for finding in check_server(llm, options.context):
        problems += _show(finding)
    if "Server" not in problems:
        problems += _show(_tiny_task(llm))
        _show(format_in_use(llm))
    return int(bool(problems))


def _show(finding: Finding) -> list[str]:
    show(f"{finding.level:<8}{finding.subject}: {finding.text}")
    return [finding.subject] * (finding.level == "problem")


def _tiny_task(llm: LLM) -> Finding:
    stock = str(random.randrange(1000, 9999))
    count = action(lambda item: stock, name="count_stock", description="Count an item in the warehouse.")
    clerk = BaseAgent("clerk", "You look up stock.", llm, [count], logger=BaseAgentLogger(), max_exec_steps=4)
    try:
        result = clerk.run("How many kettles are in the warehouse?")
    except LLMError as error:
        return Finding("problem", "Task", str(error))
    if stock in str(result.answer).replace(",", ""):
        return Finding("ok", "Task", f"looked up a figure in {result.usage.model_calls} model calls")
    ending = f"answered {result.answer[:100]!r}" if result.answer else f"stopped with {result.stop_reason}"
    advice = "Check that the model is an instruction model, and that the server has its chat template"
    return Finding("problem", "Task", f"asked to look up one figure, the model {ending}. {advice}")
