"""Selector: a model picks who speaks next, among a planner, a searcher and an analyst."""

from zteam import LLM, ABCAgent, AgentAct, BaseAgent, ChatAgent, Team, action, modes, until

TASK = (
    "Which Miami Heat player scored the most points in the 2006-2007 season, "
    "and by what percentage did his rebounds change from 2007-2008 to 2008-2009?"
)

SELECTOR_PROMPT = """{roles}

The conversation so far:
{history}

The planner speaks first, then the searcher, then the analyst.
Who speaks next? Reply with one of: {participants}"""

# A stand-in for a search engine, with the figures that AutoGen's tutorial uses.
SEASONS = {
    "2006-2007": "In 2006-2007 Dwyane Wade scored 1397 points, Udonis Haslem 844 and James Posey 550.",
    "2007-2008": "In 2007-2008 Dwyane Wade had 214 rebounds.",
    "2008-2009": "In 2008-2009 Dwyane Wade had 398 rebounds.",
}


@action
def season_stats(season: str) -> str:
    """Look up the Miami Heat's figures for one season."""
    return SEASONS.get(season, f"No data. The seasons are {', '.join(SEASONS)}.")


@action
def percentage_change(start: float, end: float) -> str:
    """Work out the change from one figure to another."""
    return f"{(end - start) / start:.2%}"


class Searcher(BaseAgent):
    def __init__(self, llm: LLM) -> None:
        role = "You look up every season in the task, and report the top scorer and his rebounds. You never calculate."
        super().__init__("searcher", role, llm, [season_stats], description="Looks up points and rebounds.")
        steps = [
            ("Think", {"response": "First the points of 1995-1996."}, "OK"),
            ("season_stats", {"season": "1995-1996"}, "X scored 900 points, and Y 700."),
            ("Think", {"response": "X scored most. Next, 1996-1997."}, "OK"),
            ("season_stats", {"season": "1996-1997"}, "X had 50 rebounds."),
            ("Think", {"response": "Next, 1997-1998."}, "OK"),
            ("season_stats", {"season": "1997-1998"}, "X had 60 rebounds."),
            ("Think", {"response": "I have all three seasons."}, "OK"),
            ("Finish", {"response": "X scored most. His rebounds went from 50 to 60."}, "Task Completed."),
        ]
        task = "Who scored most in 1995-1996, and how did his rebounds change from 1996-1997 to 1997-1998?"
        self.add_example(task, [(AgentAct(name=name, params=params), seen) for name, params, seen in steps])


def members(llm: LLM) -> list[ABCAgent]:
    planner = (
        "You never answer the task, and name no player. You only write a plan of two short lines: "
        "'1. searcher:' and what to look up, then '2. analyst:' and what to calculate."
    )
    analyst = "You give the searcher's two rebound figures to your tool, then state the player and the percentage."
    return [
        ChatAgent("planner", planner, llm, description="Makes the plan."),
        Searcher(llm),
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
