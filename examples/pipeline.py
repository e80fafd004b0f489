"""Sequential: a researcher, an analyst and a writer, each building on the one before."""

from zteam import LLM, ChatAgent, Team, modes

TASK = "How can AI help a small clinic?"


def build() -> Team:
    llm = LLM()
    members = [
        ChatAgent("researcher", "You list three key facts on the topic, in one short line each.", llm),
        ChatAgent("analyst", "You name the researcher's most useful fact, and its main risk, in two sentences.", llm),
        ChatAgent("writer", "You turn the analyst's points into one sentence of advice.", llm),
    ]
    return Team(members, modes.sequential(), name="pipeline")


if __name__ == "__main__":
    build()(TASK)
