"""Installing the packages that the user allowed into the work folder."""

import os
import re
import sys
from collections.abc import Iterable, Mapping
from importlib.metadata import distributions
from pathlib import Path

from zteam.actions.code.fences import SHELL, Block
from zteam.actions.code.processes import Limits, run_limited
from zteam.actions.code.sandboxes import PACKAGES

_MISSING_MODULE = re.compile(r"^ModuleNotFoundError: No module named '(\w+)", re.MULTILINE)
_PIP_INSTALL = re.compile(
    r"^[ \t]*+[!%]?(?:python3? -m |uv )?pip3? install ([\w .,=<>~'\"\[\]-]++)(?=$|[#;&])", re.MULTILINE
)
_PIP_LIMITS = Limits(seconds=600, memory_mb=4096, processes=64, output=1000)


class Packages:
    def __init__(self, allowed: Iterable[str] | Mapping[str, str], folder: Path) -> None:
        """`allowed` lists requirements, or maps import names to them."""
        requirements = [allowed] if isinstance(allowed, str) else list(allowed)
        by_import = dict(allowed) if isinstance(allowed, Mapping) else {}
        self.allowed = {_project(each): each for each in by_import.values() or requirements}
        self.allowed |= {_project(name): requirement for name, requirement in by_import.items()}
        self._target = folder / PACKAGES

    def prepare(self) -> None:
        if self.allowed:
            self._target.mkdir(exist_ok=True)

    def install(self, name: str) -> tuple[bool, str]:
        """Whether it worked, and what to tell the model. The requirement is always the user's own text."""
        requirement = self.allowed.get(_project(name))
        if requirement is None:
            choices = ", ".join(sorted(set(self.allowed.values()))) or "none"
            return False, f"The package {name} may not be installed. Allowed packages: {choices}."
        if self._target.is_symlink():
            return False, f"{PACKAGES} is a link, so nothing can be installed."
        # This runs outside the sandbox. Wheels only, and from another folder, so that it runs no foreign code.
        pip = [sys.executable, "-I", "-m", "pip", "install", "--quiet", "--no-input", "--disable-pip-version-check"]
        command = [*pip, "--only-binary=:all:", "--target", str(self._target), "--", requirement]
        exit_code, output = run_limited(command, Path.cwd(), dict(os.environ), _PIP_LIMITS)
        if exit_code:
            return False, f"{requirement} could not be installed: {output.strip().splitlines()[-1:] or exit_code}"
        return True, f"Installed {requirement}."


def missing_module(output: str) -> str | None:
    found = _MISSING_MODULE.findall(output)
    return found[-1] if found else None


def take_installs(block: Block) -> tuple[list[str], Block]:
    """The packages that a shell block asks pip for and that are not there yet, and the block without those lines."""
    if block.language != SHELL:
        return [], block
    words = [word.strip("'\"") for line in _PIP_INSTALL.findall(block.code) for word in line.split()]
    wanted = [word for word in words if not word.startswith("-") and not any(distributions(name=_project(word) or "?"))]
    return wanted, Block(SHELL, _PIP_INSTALL.sub(": ", block.code))


def _project(requirement: str) -> str:
    if requirement.endswith(".whl") and "@" not in requirement:
        requirement = Path(requirement).name.partition("-")[0]
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement.strip())[0]).lower()
