"""The command that runs a script: in bubblewrap, in the user's own sandbox, or in none."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from zteam.actions.code.fences import PYTHON
from zteam.actions.code.processes import OWN_PROCESSES, Limits
from zteam.commons.errors import ConfigError
from zteam.commons.keys import remember_environment_keys, scrub

BUBBLEWRAP = "bubblewrap"
PACKAGES = ".packages"

_LARGEST_FILE = 2**30
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
_SYSTEM_SETTINGS = (
    "/etc/alternatives",
    "/etc/fonts",
    "/etc/ld.so.cache",
    "/etc/localtime",
    "/etc/hosts",
    "/etc/matplotlibrc",
)
_NETWORK_SETTINGS = ("/etc/resolv.conf", "/etc/nsswitch.conf", "/etc/ssl/certs", "/etc/pki/ca-trust")
_SETTINGS = {
    "LANG": "C.UTF-8",
    "PYTHONUTF8": "1",
    "PYTHONUNBUFFERED": "1",  # or a timeout would lose the output so far
    "PYTHONDONTWRITEBYTECODE": "1",
    "MPLBACKEND": "Agg",
    "OPENBLAS_NUM_THREADS": "1",  # each thread reserves memory that counts against the limit
    "OMP_NUM_THREADS": "1",
}
# Runs first inside the sandbox, where the count of processes is the sandbox's own.
_APPLY_LIMITS = """\
import os, resource, sys
for name, most in zip(("DATA", "NPROC", "FSIZE", "CORE"), map(int, sys.argv[1:5])):
    limit = getattr(resource, "RLIMIT_" + name)
    hard = resource.getrlimit(limit)[1]
    resource.setrlimit(limit, (most if hard < 0 else min(most, hard),) * 2)
os.nice(19)
os.execvp(sys.argv[5], sys.argv[5:])
"""
_CHOICES = (
    "Install it (apt install bubblewrap), or pass a sandbox command of your own, such as a container: "
    'sandbox=["docker", "run", "--rm", "--network=none", "-v", "{work_dir}:/work", "-w", "/work", "python:3.12"]. '
    "Or pass sandbox=None to run the model's code unsandboxed, with your own rights."
)


@dataclass(frozen=True)
class Sandbox:
    kind: str | Sequence[str] | None
    folder: Path
    network: bool
    limits: Limits

    def command(self, language: str, script: str) -> tuple[list[str], dict[str, str]]:
        """The command line and its environment, which has none of the user's keys."""
        if self.kind == BUBBLEWRAP:
            return self._in_bubblewrap(_interpreter(language, script))
        if self.kind is None:
            inherited = {name: os.environ[name] for name in ("HOME", "SYSTEMROOT", "TEMP") if name in os.environ}
            path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)])
            settings = {"PATH": path, "PYTHONPATH": str(self.folder / PACKAGES)}
            return _interpreter(language, script), inherited | _SETTINGS | settings
        prefix = [part.replace("{work_dir}", str(self.folder)) for part in self.kind]
        if not shutil.which(prefix[0]):
            raise ConfigError(f"The sandbox command {prefix[0]!r} was not found.")
        remember_environment_keys()
        # A container's client needs the user's settings to find its engine.
        inherited = {name: value for name, value in os.environ.items() if scrub(value) == value}
        assignments = [f"{name}={value}" for name, value in (_SETTINGS | {"PYTHONPATH": PACKAGES}).items()]
        inside = ["timeout", "-s", "KILL", f"{self.limits.seconds + 1:g}"]  # killing a client leaves its container
        return [*prefix, "env", *assignments, *inside, "python3" if language == PYTHON else "sh", script], inherited

    def _in_bubblewrap(self, inner: list[str]) -> tuple[list[str], dict[str, str]]:
        scratch = str(min(self.limits.memory_mb, 256) * 2**20)
        command = [_bubblewrap(), "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
        command += ["--proc", "/proc", "--dev", "/dev"]
        for folder in ("/tmp", "/dev/shm"):
            command += ["--size", scratch, "--tmpfs", folder]
        python = sorted({sys.prefix, sys.base_prefix, str(Path(sys.executable).resolve().parent)})
        for path in (*_SYSTEM, *_SYSTEM_SETTINGS, *python, *(_NETWORK_SETTINGS if self.network else ())):
            command += ["--ro-bind-try", path, path]
        command += ["--share-net"] * self.network
        # Mounted over Python's own folder, the work folder would hide it.
        work = "/zteam-work" if any(Path(path).is_relative_to("/work") for path in python) else "/work"
        command += ["--bind", str(self.folder), work, "--chdir", work]
        for secrets in self.folder.glob(".env*"):
            if secrets.is_file() and not secrets.is_symlink():
                command += ["--ro-bind", os.devnull, f"{work}/{secrets.name}"]
        # What pip writes there runs outside the sandbox, so the code must not plant links in it.
        if (self.folder / PACKAGES).is_dir() and not (self.folder / PACKAGES).is_symlink():
            command += ["--ro-bind", str(self.folder / PACKAGES), f"{work}/{PACKAGES}"]
        command += ["--remount-ro", "/dev", "--remount-ro", "/"]
        limits = (self.limits.memory_mb * 2**20, self.limits.processes + OWN_PROCESSES, _LARGEST_FILE, 0)
        command += [sys.executable, "-I", "-S", "-c", _APPLY_LIMITS, *map(str, limits), *inner]
        path = f"{Path(sys.executable).parent}:/usr/local/bin:/usr/bin:/bin"
        return command, _SETTINGS | {
            "PATH": path,
            "HOME": "/tmp",
            "USER": "sandbox",
            "PYTHONPATH": f"{work}/{PACKAGES}",
        }


def _interpreter(language: str, script: str) -> list[str]:
    return [sys.executable if language == PYTHON else "bash" if shutil.which("bash") else "sh", script]


def _bubblewrap() -> str:
    program = shutil.which("bwrap")
    if program is None:
        raise ConfigError(f"No code was run, because bubblewrap is not installed. {_CHOICES}")
    if problem := _why_blocked(program):
        raise ConfigError(f"No code was run, because bubblewrap does not work here ({problem}). {_CHOICES}")
    return program


@cache
def _why_blocked(program: str) -> str:
    """Containers and some distributions forbid the namespaces that it needs."""
    probe = [program, "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "--size", "4096", "--tmpfs", "/tmp"]
    done = subprocess.run([*probe, "true"], capture_output=True, text=True, stdin=subprocess.DEVNULL, check=False)
    return (done.stderr.strip() or f"exit code {done.returncode}") if done.returncode else ""
