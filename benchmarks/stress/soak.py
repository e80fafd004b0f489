"""Team runs against a server that fails a fifth of its calls. It exits with 1 on a wrong answer, a crash or a hang."""

import argparse
import asyncio
from collections import Counter

from flaky_server import STALL_SECONDS, FlakyServer, build_team, wanted_answer

from zteam import LLM, Team, ZteamError

_AT_ONCE = 50
_HANG_SECONDS = 300


async def outcome(team: Team, number: int, room: asyncio.Semaphore) -> str:
    try:
        async with room, asyncio.timeout(_HANG_SECONDS):
            result = await team.arun(f"item {number}")
    except ZteamError as error:
        return f"raised {type(error).__name__}"
    except Exception as error:
        return "BAD: hang" if isinstance(error, TimeoutError) else f"BAD: {error!r}"
    if not result.completed:
        return f"stopped with {result.stop_reason}"
    return "right" if result.answer == wanted_answer(number) else f"BAD: run {number} answered {result.answer!r}"


async def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    server, room = FlakyServer(0.2, options.seed), asyncio.Semaphore(_AT_ONCE)
    team = build_team(LLM("unused", server.url, "scripted", timeout=STALL_SECONDS - 1))
    outcomes = Counter(await asyncio.gather(*(outcome(team, number, room) for number in range(options.runs))))
    print(f"Calls by fault: {dict(server.faults.most_common())}")
    print("\n".join(f"{count:>6} {name}" for name, count in outcomes.most_common()))
    return int(not outcomes["right"] or any(name.startswith("BAD") for name in outcomes))


if __name__ == "__main__":
    raise SystemExit(asyncio.run(main()))
