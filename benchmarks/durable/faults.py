"""Team runs on three workers, with kills, a pause and a database crash. It exits with 1 if a promise is broken."""

import argparse
import json
import random
import signal
import threading
import time
from collections import defaultdict

import psycopg
from fleet import TARGET, is_idle, start_worker, stop_all, wait_until
from postgres import Postgres
from scripted_server import ScriptedServer, wanted_answer

from zteam.durable import Runs

CALLS_IN_A_RUN = 8
LEASE = 3


class Ledger:
    """When a call arrives for a second time, it asks the database whether the first had been stored."""

    def __init__(self, db: str) -> None:
        self.db = db
        self.keys: dict[str, list[str]] = defaultdict(list)
        self.finished_and_repeated: list[str] = []
        self.unchecked: list[str] = []

    def __call__(self, call: str, key: str) -> None:
        self.keys[call].append(key)
        if len(self.keys[call]) > 1:
            try:
                self.finished_and_repeated += [call] * (call in self.stored(call.split()[0]))
            except psycopg.OperationalError:
                self.unchecked.append(call)

    def stored(self, number: str) -> set[str]:
        with psycopg.connect(self.db) as connection:
            rows = connection.execute("SELECT line FROM zteam_steps WHERE run = %s", [number]).fetchall()
        calls = [entry for (line,) in rows if (entry := json.loads(line))["kind"] in ("model", "tool")]
        later = {"boss": "2", "left": "1", "right": "1"}
        return {
            f"{number} {each['agent']} "
            + ("pay" if each["kind"] == "tool" else "0" if each["at"].endswith("/1") else later[each["agent"]])
            for each in calls
        }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    chance, faults = random.Random(options.seed), ["kill"] * options.kills + ["pause", "restart"]
    chance.shuffle(faults)
    with Postgres() as postgres, Runs(db := postgres.new_database()) as runs:
        ledger = Ledger(db)
        server, flags = ScriptedServer(0.2, ledger), ("--slots", "4", "--lease", str(LEASE))
        runs.submit_all(TARGET, {str(number): f"order {number}" for number in range(options.runs)})
        workers = [start_worker(db, server.url, *flags) for _ in range(3)]
        paused, waking = None, threading.Timer(0, print)
        try:
            for done, fault in enumerate(faults, 1):
                # Spread over the work, so that each fault finds runs in flight.
                due = options.runs * CALLS_IN_A_RUN * done / (len(faults) + 3)
                wait_until(lambda due=due: len(ledger.keys) >= due)  # type: ignore[misc]
                time.sleep(chance.uniform(0, 0.2))
                # Not the newest worker, which is still starting and holds nothing.
                victim = chance.choice([each for each in workers[:2] if each is not paused or not waking.is_alive()])
                if fault == "kill":
                    stop_all([victim])
                    workers = [each for each in workers if each is not victim] + [start_worker(db, server.url, *flags)]
                elif fault == "pause":
                    victim.send_signal(signal.SIGSTOP)
                    waking = threading.Timer(3 * LEASE, victim.send_signal, [signal.SIGCONT])
                    waking.start()
                    paused = victim
                else:
                    postgres.crash()
                    time.sleep(1)
                    postgres.start()
            waking.join()
            time.sleep(1)  # for the woken worker to do its worst
            with Runs(db) as fresh:  # the earlier connections died with the database
                wait_until(lambda: is_idle(fresh), every=0.5)
                stored, recognised = list(fresh.all()), ledger.stored("0")
        finally:
            stop_all(workers)

    assert recognised == {call for call in ledger.keys if call.startswith("0 ")}, "the ledger cannot see a stored call"
    answers = {each.id: each.result.answer for each in stored if each.result}
    broken = {
        "Lost": options.runs - len(answers),
        "Wrong or swapped": sum(answer != wanted_answer(int(id)) for id, answer in answers.items()),
        "Finished calls repeated": len(ledger.finished_and_repeated),
        "Payments repeated under another key": sum(len(set(keys)) > 1 for keys in ledger.keys.values()),
    }
    print(f"{options.runs} runs, {options.kills} kills, 1 pause, 1 database crash, seed {options.seed}")
    print("\n".join(f"{name}: {count}" for name, count in broken.items()))
    repeats = sum(len(keys) - 1 for keys in ledger.keys.values())
    print(f"Calls in flight that were made again: {repeats} of {len(ledger.keys)}")
    print(f"Of those, not checked because the database was down: {len(ledger.unchecked)}")
    return int(any(broken.values()))


if __name__ == "__main__":
    raise SystemExit(main())
