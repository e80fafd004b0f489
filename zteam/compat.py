"""Zigent's and AgentLite's module paths, so that their programs run after renaming the import."""

import sys
from types import ModuleType
from typing import Any

from zteam.actions import base as action_base
from zteam.actions import call, inner
from zteam.agents import ABCAgent, BaseAgent, ManagerAgent
from zteam.agents.hooks import ShortTermMemory
from zteam.agents.toolbox import REASONING_TYPES
from zteam.commons import ActObsChainType, AgentAct, TaskPackage
from zteam.llm import LLM
from zteam.llm.endpoint import OPENAI_URL, find_endpoint
from zteam.logging import AgentLogger, BaseAgentLogger
from zteam.logging.console import DefaultLogger
from zteam.prompts import BasePromptGen


class LLMConfig:
    """Model settings as a dict. Only those that it names are sent."""

    def __init__(self, config_dict: dict[str, Any]) -> None:
        self.config_dict = config_dict
        self.llm_name = self.temperature = self.max_tokens = self.context_len = self.stop = None
        self.api_key = self.openai_api_key = self.base_url = self.provider = None
        self.end_of_prompt = ""
        vars(self).update(config_dict)


class BaseLLM:
    """AgentLite's base for a model of your own: write `run(prompt)`."""

    def __init__(self, llm_config: LLMConfig) -> None:
        for name in ("llm_name", "temperature", "max_tokens", "context_len", "stop", "end_of_prompt"):
            setattr(self, name, getattr(llm_config, name))
        self.context_window = llm_config.context_len

    def __call__(self, prompt: str) -> str:
        return self.run(prompt)

    def run(self, prompt: str) -> str:
        raise NotImplementedError(f"{type(self).__name__} does not define run")


def get_llm_backend(llm_config: LLMConfig) -> LLM:
    key = llm_config.api_key or llm_config.openai_api_key
    url = llm_config.base_url
    if key and key == llm_config.openai_api_key:
        url = find_endpoint(key, url, None).url or OPENAI_URL
    return LLM(
        key,
        url,
        llm_config.llm_name,
        temperature=llm_config.temperature,
        max_tokens=llm_config.max_tokens,
        context_window=llm_config.context_len,
        extra_body={"stop": llm_config.stop} if llm_config.stop else None,
    )


class TerminalLogger(AgentLogger):
    """AgentLite's logger, which shows whole observations."""

    def __init__(
        self,
        log_file_name: str | None = None,
        FLAG_PRINT: bool = True,
        OBS_OFFSET: int = 99999,
        PROMPT_DEBUG_FLAG: bool = False,
    ) -> None:
        super().__init__(log_file_name, FLAG_PRINT, OBS_OFFSET, PROMPT_DEBUG_FLAG)


_PROMPT_GENERATORS = dict.fromkeys(("PromptGen", "BasePromptGen", "ManagerPromptGen"), BasePromptGen)
_INNER = ("INNER_ACT_KEY", "DEF_INNER_ACT_OBS", "ThinkAction", "PlanAction", "FinishAction")

# Names that Zigent has in a package of ours are added to it. Any other module is made from its row.
ALIASES: dict[str, dict[str, Any]] = {
    "actions": {"INNER_ACTIONS": inner.INNER_ACTIONS},
    "actions.BaseAction": {"BaseAction": action_base.BaseAction},
    "actions.InnerActions": {name: getattr(inner, name) for name in _INNER} | {"REASONING_TYPES": [*REASONING_TYPES]},
    "agent_prompts": _PROMPT_GENERATORS,
    "agent_prompts.BasePrompt": _PROMPT_GENERATORS,
    "agents.ABCAgent": {"ABCAgent": ABCAgent},
    "agents.BaseAgent": {"BaseAgent": BaseAgent},
    "agents.ManagerAgent": {"ManagerAgent": ManagerAgent},
    "agents.agent_utils": {"AGENT_CALL_ARG_KEY": call.AGENT_CALL_ARG_KEY},
    "commons.AgentAct": {"AgentAct": AgentAct, "ActObsChainType": ActObsChainType},
    "commons.TaskPackage": {"TaskPackage": TaskPackage},
    "llm": {"LLMConfig": LLMConfig},
    "llm.LLMConfig": {"LLMConfig": LLMConfig},
    "llm.agent_llms": {"LLM": LLM, "BaseLLM": BaseLLM, "LLMConfig": LLMConfig, "get_llm_backend": get_llm_backend},
    "logging": {"DefaultLogger": DefaultLogger},
    "logging.BaseLogger": {"BaseAgentLogger": BaseAgentLogger},
    "logging.multi_agent_log": {"AgentLogger": AgentLogger},
    "logging.terminal_logger": {"AgentLogger": TerminalLogger},
    "memory": {},
    "memory.AgentSTMemory": {"AgentSTMemory": ShortTermMemory, "DictAgentSTMemory": ShortTermMemory},
}


def install_aliases() -> None:
    for path, names in ALIASES.items():
        full_name = f"zteam.{path}"
        if full_name not in sys.modules:
            sys.modules[full_name] = ModuleType(full_name)
            parent, _, child = full_name.rpartition(".")
            # `zteam.actions.BaseAction` stays the class, though it can be imported from as a module.
            vars(sys.modules[parent]).setdefault(child, sys.modules[full_name])
        vars(sys.modules[full_name]).update(names)
