"""Leader and follower: the leader has a calculator work out an investment."""

from zteam import LLM, BaseAgent, Team, modes
from zteam.actions import Calculator

TASK = "What is $100,000 worth after 5 years at 15% a year, compounded yearly? Round to the dollar."


def build() -> Team:
    llm = LLM()
    leader = BaseAgent("leader", "You advise investors. You never calculate: ask the accountant, then report.", llm)
    role = "You work out figures with the Calculator, in whole dollars: always write the expression inside round()."
    accountant = BaseAgent("accountant", role, llm, actions=[Calculator()])
    return Team([accountant], modes.leader_follower(leader), name="roi")


if __name__ == "__main__":
    build()(TASK)
