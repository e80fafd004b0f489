"""`zteam serve`: an agent or team behind OpenAI's chat API."""

import argparse
import socket

from zteam.cli.options import add_budget, add_target, budget_of
from zteam.cli.output import Commands, steps_shown, tell
from zteam.cli.targets import as_one_line, load_member
from zteam.commons.errors import ConfigError
from zteam.commons.extras import needs_extra
from zteam.commons.network import is_loopback
from zteam.commons.settings import setting

KEY_VARIABLE = "ZTEAM_API_KEY"
_BACKLOG = 2048
_DRAIN_SECONDS = 10


def register(commands: Commands) -> None:
    parser = commands.add_parser("serve", help="offer an agent or team as an OpenAI-compatible model")
    add_target(parser)
    parser.add_argument("--port", type=int, default=8000, help="default: 8000")
    parser.add_argument("--host", default="127.0.0.1", help=f"any address but loopback needs {KEY_VARIABLE}")
    parser.add_argument("--api-key", metavar="KEY", help=f"other users can see arguments, so prefer {KEY_VARIABLE}")
    parser.add_argument("--max-runs", type=int, default=256, metavar="N", help="at once, then 429 (default: 256)")
    parser.add_argument("--max-body", type=int, default=2**20, metavar="BYTES", help="then 413 (default: 1 MiB)")
    parser.add_argument("--approve", action="append", default=[], metavar="ACTION", help="let this action run unasked")
    parser.add_argument("--verbose", action="store_true", help="show the agents' steps")
    add_budget(parser)
    parser.set_defaults(handle=run_server)


def run_server(options: argparse.Namespace) -> int:
    with needs_extra("serve"):
        import uvicorn

        from zteam.server import create_app
    key = options.api_key or setting(KEY_VARIABLE)
    if not (key or is_loopback(options.host)):
        raise ConfigError(f"Others could reach {options.host!r}, so it needs an API key. Set {KEY_VARIABLE}.")
    with steps_shown(options.verbose):
        with as_one_line(options.target):
            member = load_member(options.target)
        app = create_app(
            member,
            api_key=key,
            loopback_only=is_loopback(options.host),
            budget=budget_of(options),
            approved=options.approve,
            max_runs=options.max_runs,
            max_body=options.max_body,
        )
        with _listen(options.host, options.port) as listener:
            host = f"[{options.host}]" if ":" in options.host else options.host
            tell(f"Serving the model {member.name!r} at http://{host}:{listener.getsockname()[1]}/v1")
            config = uvicorn.Config(
                app, log_level="warning", backlog=_BACKLOG, timeout_graceful_shutdown=_DRAIN_SECONDS
            )
            uvicorn.Server(config).run([listener])
    return 0


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except (OSError, OverflowError) as error:
        raise ConfigError(f"Cannot listen on {host}, port {port}: {getattr(error, 'strerror', error)}") from None
