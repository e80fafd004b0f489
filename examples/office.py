"""A manager shares a question between a researcher, who reads documents, and an accountant, who calculates."""

from pathlib import Path

from zteam import LLM, AgentAct, BaseAgent, ManagerAgent
from zteam.actions import Calculator, DocumentSearch

TASK = "In which year was Huawei founded, and what is 18% of 2,450?"


def build() -> ManagerAgent:
    llm = LLM()
    documents = DocumentSearch(Path(__file__).parent / "documents", max_results=2)
    members = [
        BaseAgent(
            "researcher",
            "You search the documents, and report what they say in one sentence.",
            llm,
            [documents],
            description="Looks up facts about companies.",
            max_exec_steps=4,
        ),
        BaseAgent(
            "accountant",
            "You put the whole sum into the Calculator, and report the result.",
            llm,
            [Calculator()],
            description="Does arithmetic on the numbers that you give it.",
            max_exec_steps=4,
        ),
    ]
    role = "You answer questions. Have facts looked up and sums worked out by your team, one at a time."
    manager = ManagerAgent(llm, "manager", role, TeamAgents=members, max_exec_steps=6)
    manager.add_example(
        "How old was Nokia in 1999?",
        [
            (AgentAct(name="Think", params={"response": "I need its founding year."}), "OK"),
            (AgentAct(name="researcher", params={"Task": "When was Nokia founded?"}), "In 1865."),
            (AgentAct(name="Think", params={"response": "A sum is left."}), "OK"),
            (AgentAct(name="accountant", params={"Task": "Calculate 1999 - 1865"}), "134"),
            (AgentAct(name="Think", params={"response": "I have every part."}), "OK"),
            (AgentAct(name="Finish", params={"response": "Founded in 1865, it was 134."}), "Task Completed."),
        ],
    )
    return manager


if __name__ == "__main__":
    build()(TASK)
