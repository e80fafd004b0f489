"""The hooks that an agent calls on its logger."""

from typing import Any

from zteam.commons.tasks import AgentAct, TaskPackage


class BaseAgentLogger:
    """Receives each step of an agent's work, and shows nothing.

    Pass one as `logger=` to silence an agent. To write your own logger, subclass it and override the methods you need.

    Args:
        log_file_name: A file name for a subclass to use. This class writes no file.
    """

    def __init__(self, log_file_name: str | None = None) -> None:
        self.log_file_name = log_file_name

    def receive_task(self, task: TaskPackage, agent_name: str) -> None:
        """Report that an agent was given a task.

        Args:
            task: The task that the agent works on.
            agent_name: The agent's name.
        """

    def execute_task(self, task: TaskPackage, agent_name: str) -> None:
        """Report that an agent starts to work on its task.

        Args:
            task: The task that the agent works on.
            agent_name: The agent's name.
        """

    def get_prompt(self, prompt: str) -> None:
        """Report that an agent is about to ask its model.

        Args:
            prompt: The prompt, as one text.
        """

    def get_llm_output(self, output: str) -> None:
        """Report that the model replied.

        Args:
            output: The text of the reply.
        """

    def take_action(self, action: AgentAct, agent_name: str, step_idx: int) -> None:
        """Report that an agent is about to call a tool, or to use Think, Plan or Finish.

        Args:
            action: The name and the arguments that the model wrote.
            agent_name: The agent's name.
            step_idx: The number of this step in the task.
        """

    def get_obs(self, obs: Any) -> None:
        """Report what the model is told after a step.

        Args:
            obs: The tool's result, or the reason why the call did not run.
        """

    def end_execute(self, task: TaskPackage, agent_name: str) -> None:
        """Report that an agent has stopped, with or without an answer.

        Args:
            task: The task. Its `completion` and `answer` say how it ended.
            agent_name: The agent's name.
        """

    def __save_log__(self, log_str: str) -> None:
        """Save one entry of the log. Loggers that were written for Zigent send their lines here.

        Args:
            log_str: The text of the entry.
        """
