"""`zteam serve`: an agent or team behind OpenAI's chat API."""

import argparse
import inspect
import socket
from typing import TYPE_CHECKING

from zteam.cli.options import add_budget, add_database, add_target, budget_of
from zteam.cli.output import Commands, steps_shown
from zteam.cli.targets import as_member, as_one_line, load
from zteam.commons.errors import ConfigError
from zteam.commons.extras import needs_extra
from zteam.commons.network import is_loopback
from zteam.commons.settings import setting
from zteam.commons.terminal import tell

if TYPE_CHECKING:
    from zteam.server.service import Service

KEY_VARIABLE = "ZTEAM_API_KEY"
APPROVER_VARIABLE = "ZTEAM_APPROVER_KEY"
_BACKLOG = 2048
_DRAIN_SECONDS = 10


def register(commands: Commands) -> None:
    parser = commands.add_parser("serve", help="offer an agent or team as an OpenAI-compatible model")
    add_target(parser)
    parser.add_argument("--port", type=int, default=8000, help="default: 8000")
    parser.add_argument("--host", default="127.0.0.1", help=f"any address but loopback needs {KEY_VARIABLE}")
    parser.add_argument("--api-key", metavar="KEY", help=f"other users can see arguments, so prefer {KEY_VARIABLE}")
    parser.add_argument("--max-runs", type=int, metavar="N", help="at once, then 429 (default: 256)")
    parser.add_argument("--max-body", type=int, metavar="BYTES", help="then 413 (default: 1 MiB beside any images)")
    parser.add_argument(
        "--approve", action="append", default=[], metavar="ACTION", help="give this action its approval"
    )
    parser.add_argument("--verbose", action="store_true", help="show the agents' steps")
    parser.add_argument("--no-steps", action="store_true", help="clients get only the answer")
    parser.add_argument(
        "--durable", action="store_true", help=f"store runs, so that approvals wait for {APPROVER_VARIABLE}"
    )
    parser.add_argument("--record", metavar="DIR", help="keep a cassette of each run in this folder")
    add_database(parser)
    add_budget(parser)
    parser.set_defaults(handle=run_server)


def run_server(options: argparse.Namespace) -> int:
    with needs_extra("serve"):
        import uvicorn

        from zteam.server import create_app
    with steps_shown(options.verbose):
        with as_one_line(options.target):
            found = load(options.target)
            found = found() if inspect.isfunction(found) else found
        is_app = hasattr(getattr(found, "state", None), "zteam")
        with as_one_line(options.target):
            app = found if is_app else create_app(as_member(found, options.target))
        service = app.state.zteam
        _apply(options, service)
        with _listen(options.host, options.port) as listener:
            host = f"[{options.host}]" if ":" in options.host else options.host
            tell(f"Serving the model {service.member.name!r} at http://{host}:{listener.getsockname()[1]}/v1")
            if service.archive:
                tell(f"Each run is recorded in {service.archive.folder}")
            config = uvicorn.Config(
                app, log_level="warning", backlog=_BACKLOG, timeout_graceful_shutdown=_DRAIN_SECONDS
            )
            uvicorn.Server(config).run([listener])
    return 0


def _apply(options: argparse.Namespace, service: "Service") -> None:
    """Flags that were given win over what an app was built with."""
    if options.db and not options.durable:
        raise ConfigError("--db is where --durable stores runs. Give both.")
    if options.durable and (options.db or not service.runs):
        from zteam.durable import Runs

        service.runs = Runs(options.db)
    service.api_key = options.api_key or service.api_key or setting(KEY_VARIABLE)
    service.approver_key = service.approver_key or (setting(APPROVER_VARIABLE) if service.runs else None)
    if not is_loopback(options.host) and service.loopback_only:
        if not service.api_key:
            raise ConfigError(f"Others could reach {options.host!r}, so it needs an API key. Set {KEY_VARIABLE}.")
        service.loopback_only = False
    if options.record is not None:
        from zteam.server.archive import Archive

        service.archive = Archive(options.record)
    service.approved |= set(options.approve)
    service.confirm = False if options.yes else service.confirm
    service.steps &= not options.no_steps
    given = {"budget": budget_of(options), "max_runs": options.max_runs, "max_body": options.max_body}
    vars(service).update({name: value for name, value in given.items() if value is not None})
    service.check()


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except (OSError, OverflowError) as error:
        raise ConfigError(f"Cannot listen on {host}, port {port}: {getattr(error, 'strerror', error)}") from None
