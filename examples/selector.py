"""Selector: a model picks who speaks next, among a planner, a searcher and an analyst."""

from zteam import LLM, ABCAgent, BaseAgent, ChatAgent, Team, action, modes, until

TASK = (
    "Which Miami Heat player scored the most points in the 2006-2007 season, "
    "and by what percentage did his rebounds change from 2007-2008 to 2008-2009?"
)

SELECTOR_PROMPT = """{roles}

The conversation so far:
{history}

The planner speaks first, and only once. Then the searcher speaks. \
Once the searcher has found the figures, the analyst speaks.
Who speaks next? Reply with one of: {participants}"""

# A stand-in for a search engine, with the figures that AutoGen's tutorial uses.
SEASONS = {
    "2006-2007": "In 2006-2007 Dwyane Wade scored 1397 points, Udonis Haslem 844 and James Posey 550.",
    "2007-2008": "In 2007-2008 Dwyane Wade had 214 rebounds.",
    "2008-2009": "In 2008-2009 Dwyane Wade had 398 rebounds.",
}


@action(changes=False)
def season_stats(seasons: list[str]) -> str:
    """Look up the Miami Heat's figures for several seasons at once."""
    return "\n".join(SEASONS.get(season, f"There is no data for {season}.") for season in seasons)


@action(changes=False)
def percentage_change(earlier: float, later: float) -> str:
    """Work out the change from one figure to another."""
    return f"{(later - earlier) / earlier:.2%}"


def members(llm: LLM) -> list[ABCAgent]:
    planner = (
        "You never answer the task. You only write a plan of two short lines: "
        "'1. searcher:' and what to look up, then '2. analyst:' and what to calculate."
    )
    searcher = "You look up every season that the task names, in one call. Then report the names and figures found."
    analyst = "You calculate with your tool, from the searcher's figures. Then answer every part of the task."
    return [
        ChatAgent("planner", planner, llm, description="Makes the plan."),
        BaseAgent("searcher", searcher, llm, [season_stats], description="Looks up the team's figures."),
        BaseAgent(
            "analyst", analyst, llm, [percentage_change], description="Works out a percentage from found figures."
        ),
    ]


def build() -> Team:
    llm = LLM()
    return Team(
        members(llm), modes.selector(llm, SELECTOR_PROMPT), until=until.speaker("analyst") | until.max_messages(8)
    )


if __name__ == "__main__":
    build()(TASK)
