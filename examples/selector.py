"""Selector: a model picks who speaks next, among a planner, a searcher and an analyst."""

from zteam import LLM, ABCAgent, BaseAgent, ChatAgent, Team, action, modes, until

TASK = (
    "Which Miami Heat player scored the most points in the 2006-2007 season, "
    "and by what percentage did his rebounds change from 2007-2008 to 2008-2009?"
)

SELECTOR_PROMPT = """{roles}

The conversation so far:
{history}

The planner speaks first, then the searcher, then the analyst, and then the planner again.
Who speaks next? Reply with one of: {participants}"""

# A stand-in for a search engine, with the figures that AutoGen's tutorial uses.
SEASONS = {
    "2006-2007": "In 2006-2007 Dwyane Wade scored 1397 points, Udonis Haslem 844 and James Posey 550.",
    "2007-2008": "In 2007-2008 Dwyane Wade had 214 rebounds.",
    "2008-2009": "In 2008-2009 Dwyane Wade had 398 rebounds.",
}

DONE = until.text_mention("TERMINATE") & until.speaker("analyst")


@action
def season_stats(season: str) -> str:
    """Look up the Miami Heat's figures for one season, such as 2001-2002."""
    return SEASONS.get(season, f"No data. The seasons are {', '.join(SEASONS)}.")


@action
def percentage_change(start: float, end: float) -> str:
    """Work out the change from one figure to another."""
    return f"{(end - start) / start:.2%}"


def members(llm: LLM) -> list[ABCAgent]:
    planner = (
        "You lead a searcher and an analyst, and never guess a figure. At first, only tell them in one line each what "
        "to do. Once the analyst has given the percentage, state the player and the percentage, then write TERMINATE."
    )
    searcher = (
        "You look up each season that the task names, then report the top scorer and his rebounds in each season. "
        "You never calculate."
    )
    analyst = "You work out the percentage change of the searcher's figures with your tool."
    return [
        ChatAgent("planner", planner, llm, description="Speaks first to plan, and last to sum up."),
        BaseAgent("searcher", searcher, llm, [season_stats], description="Looks up points and rebounds."),
        BaseAgent(
            "analyst", analyst, llm, [percentage_change], description="Works out a percentage from found figures."
        ),
    ]


def build() -> Team:
    llm = LLM()
    return Team(members(llm), modes.selector(llm, SELECTOR_PROMPT), until=DONE | until.max_messages(8))


if __name__ == "__main__":
    build()(TASK)
