"""`zteam sessions`."""

import argparse

from zteam.cli.options import add_database
from zteam.cli.output import Commands, show
from zteam.commons.errors import ConfigError
from zteam.commons.terminal import tell
from zteam.sessions import Session


def register(commands: Commands) -> None:
    parser = commands.add_parser("sessions", help="list, show or delete stored conversations")
    parser.add_argument("verb", nargs="?", default="list", choices=("list", "show", "delete"))
    parser.add_argument("id", nargs="?")
    add_database(parser)
    parser.set_defaults(handle=run_sessions)


def run_sessions(options: argparse.Namespace) -> int:
    if options.verb == "list":
        for each in Session.all(options.db):
            show(each.id)
        return 0
    if not options.id:
        raise ConfigError(f"Name the session: zteam sessions {options.verb} ID")
    session = Session(options.id, options.db)
    if not (messages := session.messages()):
        raise ConfigError(f"There is no session {options.id!r}.")
    if options.verb == "delete":
        session.delete()
        tell(f"Deleted {options.id}.")
    else:
        show("\n".join(f"{each.source}: {each.content}".replace("\n", "\n  | ") for each in messages))
    return 0
