"""An assistant that remembers each user from one session to the next.

A tool writes the notes, and `instruction=` reads them into the prompt. The context says whose they are.
"""

import sqlite3
from contextlib import closing

from zteam import LLM, BaseAgent, Context, Session, action


def query(statement: str, *values: str) -> list[str]:
    with closing(sqlite3.connect("memory.sqlite")) as db, db:
        db.execute("CREATE TABLE IF NOT EXISTS notes (user, fact, UNIQUE (user, fact))")
        return [row[0] for row in db.execute(statement, values)]


@action(changes=True, confirm=False)
def remember(fact: str, user: Context[str]) -> str:
    """Note a lasting fact that the user has told you about themselves, as one short sentence."""
    query("INSERT OR IGNORE INTO notes VALUES (?, ?)", user, fact[:200])
    return "Noted."


def what_is_known(user: str) -> str:
    facts = query("SELECT fact FROM notes WHERE user = ? ORDER BY rowid DESC LIMIT 20", user)
    return "Your notes on this user, the latest first:\n" + "\n".join(f"- {each}" for each in facts) if facts else ""


def assistant() -> BaseAgent:
    return BaseAgent("assistant", "You are a personal assistant.", LLM(), [remember], instruction=what_is_known)


def main() -> None:
    assistant().run("Please remember that I am allergic to peanuts.", context="u1", session=Session("u1/monday"))
    assistant().run("Which food must I avoid?", context="u1", session=Session("u1/friday"))


if __name__ == "__main__":
    main()
