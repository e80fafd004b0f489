"""Parallel: three specialists look at one question at the same time."""

from zteam import LLM, ChatAgent, Team, modes

TASK = "自动驾驶汽车会带来什么影响？"


def build() -> Team:
    llm = LLM()
    members = [
        ChatAgent(f"{field}专家", f"你是{field}专家。只从{field}的角度回答，不超过两句话。", llm)
        for field in ("技术", "商业", "伦理")
    ]
    return Team(members, modes.parallel(), name="panel")


if __name__ == "__main__":
    build()(TASK)
