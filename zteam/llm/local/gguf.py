"""Choosing among GGUF files by their names, and the little that zteam reads or writes of the format."""

import re
import struct
from pathlib import Path, PurePosixPath

from zteam.commons.errors import ConfigError

# Four bits first, then more bits before fewer.
_PREFERRED = (
    *("Q4_K_M", "Q4_K_S", "Q4_K", "Q4_0", "Q4_1", "Q5_K_M", "Q5_K_S", "Q5_0", "Q6_K", "Q8_0"),
    *("BF16", "F16", "FP16", "F32"),
)
_QUANTISATION = re.compile(
    r"(?<![A-Z0-9])(?:(?:UD-)?[IT]?Q\d(?:_(?:\d|K|NL|X{0,2}[SML]))*|BF16|FP?16|FP?32|(?:MX|NV)FP4)(?![A-Z0-9])"
)
_PART = re.compile(r"(.*)-\d{5}-of-(\d{5})(\.gguf)", re.IGNORECASE)
# Image projectors, draft heads and calibration data are GGUF files too.
_NO_MODEL = re.compile(r"mmproj|^mtp-|(^|[-._])imatrix\.gguf$", re.IGNORECASE)
_ARCHITECTURE = b"general.architecture" + struct.pack("<I", 8)  # the key, and the type of a string


def models_among(files: list[str]) -> list[str]:
    return [each for each in files if each.lower().endswith(".gguf") and not _NO_MODEL.search(PurePosixPath(each).name)]


def choose(model: str, files: list[str], wanted: str) -> list[str]:
    """The parts of one model. `wanted` is a quantisation, a file's name, or empty for the default."""
    # One file stands for each model: the unsplit one, where both forms are published.
    models = {_whole(each): each for each in sorted(models_among(files), key=lambda each: not _PART.fullmatch(each))}
    kinds = {name: _quantisation(name) for name in models}
    if not models:
        raise ConfigError(f"{model} has no GGUF model, so it takes no :{wanted}.")
    if not wanted and len(models) == 1:
        return parts(model, files, *models.values())
    wanted = wanted or next((each for each in _PREFERRED if each in kinds.values()), "")
    chosen = [
        name
        for name, kind in kinds.items()
        if wanted.upper() == kind or _whole(wanted) in (name, PurePosixPath(name).name)
    ]
    if not wanted or len(chosen) != 1:
        every = list(kinds.values())
        offered = sorted(kind if kind and every.count(kind) == 1 else name for name, kind in kinds.items())
        problem = f"has no {wanted}" if wanted and not chosen else "has several GGUF models"
        raise ConfigError(f"{model} {problem}. Choose one, as in {model}:{offered[0]}, from {', '.join(offered)}.")
    return parts(model, files, models[chosen[0]])


def parts(model: str, files: list[str], one: str) -> list[str]:
    """Every part of the file that `one` is, or is a part of, in order."""
    split = _PART.fullmatch(one)
    if not split or not int(split[2]):
        return [one]
    stem, count, suffix = split.groups()
    names = [f"{stem}-{number:05}-of-{count}{suffix}" for number in range(1, int(count) + 1)]
    if missing := [each for each in names if each not in files]:
        more = f" and {len(missing) - 3} more" if len(missing) > 3 else ""
        raise ConfigError(f"{model} is split into {len(names)} files, and lacks {', '.join(missing[:3])}{more}.")
    return names


def check_quantisation(model: str, file: str) -> None:
    """Refuses, by a file's name, the kinds of quantisation that the engine cannot read."""
    if (kind := _quantisation(file)).removeprefix("UD-").startswith(("IQ", "TQ", "NVFP4")):
        raise ConfigError(f"{model} is {kind}, which the local engine cannot read. Choose one such as Q4_K_M or Q8_0.")


def architecture_of(path: Path) -> str | None:
    """Reads it from the start of the file, where converters put it."""
    try:
        with path.open("rb") as file:
            rest = file.read(2**16).partition(_ARCHITECTURE)[2]
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}.") from None
    return rest[8:][: int.from_bytes(rest[:8], "little")][:100].decode(errors="replace") or None


def empty_model(architecture: str) -> bytes:
    """A GGUF file that names an architecture and holds no tensor."""
    name = architecture.encode()
    header = b"GGUF" + struct.pack("<IQQQ", 3, 0, 1, len(_ARCHITECTURE) - 4) + _ARCHITECTURE
    return header + struct.pack("<Q", len(name)) + name + bytes(32)  # with room for the format's alignment


def _whole(name: str) -> str:
    split = _PART.fullmatch(name)
    return split[1] + split[3] if split else name


def _quantisation(name: str) -> str:
    return str(["", *_QUANTISATION.findall(name.upper())][-1])
