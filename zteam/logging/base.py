"""The hooks that an agent calls on its logger."""

from typing import Any

from zteam.commons.tasks import AgentAct, TaskPackage


class BaseAgentLogger:
    """Silent. Pass it to quieten an agent, or override the hooks that you want."""

    def __init__(self, log_file_name: str | None = None) -> None:
        self.log_file_name = log_file_name

    def receive_task(self, task: TaskPackage, agent_name: str) -> None:
        """The agent was given a task."""

    def execute_task(self, task: TaskPackage, agent_name: str) -> None:
        """Its loop starts."""

    def get_prompt(self, prompt: str) -> None:
        """It is about to call the model."""

    def get_llm_output(self, output: str) -> None:
        """The model replied."""

    def take_action(self, action: AgentAct, agent_name: str, step_idx: int) -> None:
        """It is about to run an action."""

    def get_obs(self, obs: Any) -> None:
        """The action gave this observation."""

    def end_execute(self, task: TaskPackage, agent_name: str) -> None:
        """Its loop ended, with or without an answer."""

    def __save_log__(self, log_str: str) -> None:
        """Where Zigent's loggers send their lines."""
