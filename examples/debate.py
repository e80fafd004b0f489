"""Consensus: an optimist, a realist and a critic argue until they agree, or the rounds run out."""

from zteam import LLM, ChatAgent, Team, modes

TASK = "Solar panels would cost our bakery $20,000, save $4,000 a year and last 25 years. Should we buy them?"


def build() -> Team:
    llm = LLM()
    outlooks = {
        "optimist": "You look for opportunities.",
        "realist": "You go by the numbers.",
        "critic": "You look for risks.",
    }
    members = [
        ChatAgent(name, f"{outlook} Say yes or no, then why, in two sentences.", llm)
        for name, outlook in outlooks.items()
    ]
    return Team(members, modes.consensus(judge=llm, max_rounds=3), name="debate")


if __name__ == "__main__":
    print(build().run(TASK).metadata)
