"""Leader and follower: the leader has a calculator work out an investment."""

from zteam import LLM, AgentAct, BaseAgent, Team, modes
from zteam.actions import Calculator

TASK = "What is $100,000 worth after 5 years at 15% a year, compounded yearly? Round to the dollar."


def build() -> Team:
    llm = LLM()
    accountant = BaseAgent("accountant", "You put the whole expression into the Calculator.", llm, [Calculator()])
    leader = BaseAgent("leader", "You advise investors. You never calculate: ask the accountant, then report.", llm)
    leader.add_example(
        "What is $2,000 worth after 3 years at 10% a year, compounded yearly? Round to the dollar.",
        [
            (AgentAct(name="Think", params={"response": "The accountant must work it out."}), "OK"),
            (AgentAct(name="accountant", params={"Task": "Calculate round(2000 * 1.1 ** 3)"}), "2662"),
            (AgentAct(name="Think", params={"response": "I have the figure."}), "OK"),
            (AgentAct(name="Finish", params={"response": "It grows to $2,662."}), "Task Completed."),
        ],
    )
    return Team([accountant], modes.leader_follower(leader), name="roi")


if __name__ == "__main__":
    build()(TASK)
