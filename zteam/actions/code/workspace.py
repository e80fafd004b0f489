"""Running a message's code blocks in a work folder, as one effect."""

import hashlib
import shutil
import threading
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from zteam.actions.code.fences import PYTHON, Block
from zteam.actions.code.folder import MAX_FILES, BadFilename, pack, snapshot, table_heads, unpack, write_inside
from zteam.actions.code.packages import Packages, missing_module, take_installs
from zteam.actions.code.processes import run_limited
from zteam.actions.code.sandboxes import Sandbox
from zteam.actions.code.tracebacks import without_library_frames, without_startup_noise
from zteam.commons.keys import scrub
from zteam.commons.text import clip
from zteam.runtime.effects import CODE, effect
from zteam.runtime.scope import this_scope


@dataclass(frozen=True)
class CodeOutcome:
    exit_code: int
    output: str
    files: list[str]


@dataclass
class Workspace:
    sandbox: Sandbox
    packages: Packages
    _one_run_at_a_time: threading.Lock = field(default_factory=threading.Lock)
    seed: Path | None = None  # the folder that this one starts as a copy of

    def for_user(self, name: str) -> "Workspace":
        """The same, in a folder of that user's own, beside this one."""
        shared = self.sandbox.folder
        folder = shared.with_name(f"{shared.name}-users") / name
        packages = Packages(self.packages.allowed, folder)
        return replace(self, sandbox=replace(self.sandbox, folder=folder), packages=packages, seed=shared)

    def run(self, blocks: list[Block]) -> CodeOutcome:
        """Run them in order, up to the first that fails. A replay runs nothing, and restores the files made."""
        folder, performed = self.sandbox.folder, []

        def perform() -> dict[str, Any]:
            performed.append(True)
            with self._one_run_at_a_time:
                return self._run_all(blocks)

        result = effect(CODE, {"blocks": [{"language": each.language, "code": each.code} for each in blocks]}, perform)
        if not performed:
            unpack(folder, result["contents"])
        return CodeOutcome(result["exit_code"], result["output"], result["files"])

    def _run_all(self, blocks: list[Block]) -> dict[str, Any]:
        folder, run = self.sandbox.folder, this_scope().run
        if self.seed and self.seed.exists() and not folder.exists():
            shutil.copytree(self.seed, folder, symlinks=True)
        folder.mkdir(parents=True, exist_ok=True)
        self.packages.prepare()
        before, exit_code, outputs = snapshot(folder), 0, list[str]()
        for block in blocks:
            run.check()
            exit_code = self._run_block(block, outputs)
            if exit_code:  # most often it guessed a column's name
                outputs += table_heads(folder, [name for name in snapshot(folder) if name in block.code])
                break
        changed = sorted(name for name, status in snapshot(folder).items() if before.get(name) != status)
        made = [name for name in changed if name not in {_script_name(take_installs(each)[1]) for each in blocks}]
        return {
            "exit_code": exit_code,
            "output": clip(scrub("\n".join(filter(None, outputs))), self.sandbox.limits.output + 1000),
            "files": made[:MAX_FILES] + [f"and {len(made) - MAX_FILES} more"] * (len(made) > MAX_FILES),
            "contents": pack(folder, changed) if this_scope().interceptor else {},
        }

    def _run_block(self, block: Block, outputs: list[str]) -> int:
        wanted, block = take_installs(block)
        if not all(self._install(name, outputs) for name in wanted):
            return 1
        script = _script_name(block)
        command, environment = self.sandbox.command(block.language, f"./{script}")
        try:
            if not script.endswith((".py", ".sh")) and script in snapshot(self.sandbox.folder):
                raise BadFilename(f"{script} exists, and is not a script. # filename: names the script, as in plot.py.")
            write_inside(self.sandbox.folder, script, block.code.encode(errors="replace"))
        except BadFilename as problem:
            outputs.append(str(problem))
            return 1
        tried = set()
        while True:
            exit_code, output = run_limited(command, self.sandbox.folder, environment, self.sandbox.limits)
            output = without_startup_noise(output)
            module = missing_module(output) if exit_code else None
            notes: list[str] = []
            if module is None or module in tried or not self._install(module, notes):
                outputs += [(without_library_frames(output) if exit_code else output).rstrip(), *notes]
                return exit_code
            outputs += notes
            tried.add(module)

    def _install(self, name: str, outputs: list[str]) -> bool:
        installed, told = self.packages.install(name)
        outputs.append(told)
        return installed


def _script_name(block: Block) -> str:
    digest = hashlib.sha256(block.code.encode(errors="replace")).hexdigest()[:8]
    return block.filename or f"code_{digest}.{'py' if block.language == PYTHON else 'sh'}"
