"""Asking the engine whether it runs an architecture, by having it load a model that has no weights."""

import json
import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from zteam.commons.errors import ConfigError
from zteam.llm.local.adapters import MERGE_IT
from zteam.llm.local.gguf import empty_model
from zteam.llm.local.process import EngineError, EngineProcess

_ADVICE = "Choose another model, or serve this one with llama.cpp, Ollama or vLLM and set OPENAI_BASE_URL."
_UNKNOWN = re.compile(r"Unsupported Hugging Face Transformers|Unknown (normal-model )?GGUF architecture")
_UNREADABLE = re.compile(r"(missing field|unknown variant|invalid type).* at line \d+")
# These load, and then fail every request with "hybrid cache has no recurrent state pool".
_NO_MAMBA = "is a Granite model with no Mamba layers, which the local engine loads but cannot run"
_GGUF_WITH_NO_MAMBA = ("granite", "granitemoe")


def as_the_engine_reads(config: dict[str, Any]) -> dict[str, Any]:
    """Adds the older names of the RoPE settings, which Transformers 5 no longer writes and the engine needs."""
    rope = config.get("rope_parameters")
    if not isinstance(rope, dict) or "rope_theta" not in rope or "rope_theta" in config:
        return config
    older = {name: rope[name] for name in ("rope_theta", "partial_rotary_factor") if name in rope}
    if rope.get("rope_type", "default") != "default":
        older["rope_scaling"] = {name: value for name, value in rope.items() if name not in older}
    return config | older


def check_config(name: str, config: dict[str, Any], check: Callable[[], None], adapter: str = "") -> None:
    """Refuses a safetensors model by its config.json. `adapter` names one that is to go on it."""
    architectures = config.get("architectures")
    if not isinstance(architectures, list) or len(architectures) != 1:
        raise ConfigError(f"{name} does not name one architecture in its config.json, as the local engine needs.")
    [architecture] = architectures
    layers = str(config.get("layer_types") or config.get("layers_block_type"))
    if architecture == "GraniteMoeHybridForCausalLM" and not re.search("mamba|linear_attention", layers):
        raise ConfigError(f"{name} {_NO_MAMBA}. {_ADVICE}")
    files = {
        "config.json": json.dumps(as_the_engine_reads(config)).encode(),
        "model.safetensors": (8).to_bytes(8, "little") + b"{}".ljust(8),
        "tokenizer.json": b"{}",
        "tokenizer_config.json": b"{}",
    }
    said = _complaint(files, check)
    if _UNKNOWN.search(said):
        raise _unknown(name, architecture)
    if unreadable := _UNREADABLE.search(said):
        raise ConfigError(f"The local engine cannot read the config.json of {name} ({unreadable[0]}). {_ADVICE}")
    if adapter and _UNKNOWN.search(_complaint(files, check, adapter=adapter)):
        raise ConfigError(
            f"{adapter} adapts {name}, and the local engine puts no adapter on {architecture}. {MERGE_IT}"
        )


def check_gguf(name: str, architecture: str | None, check: Callable[[], None]) -> None:
    """Refuses a GGUF model by the architecture in its metadata."""
    if architecture in (None, "clip"):  # the hub may have described an image projector
        return
    if architecture in _GGUF_WITH_NO_MAMBA:
        raise ConfigError(f"{name} {_NO_MAMBA}. {_ADVICE}")
    said = _complaint({"model.gguf": empty_model(str(architecture))}, check, parts=["model.gguf"])
    if _UNKNOWN.search(said):
        raise _unknown(name, architecture)
    if "only as a multimodal model" in said:
        raise ConfigError(
            f"{name} is a {architecture} model, whose GGUF the local engine does not load for text alone. "
            "Give the id or folder of its safetensors instead."
        )


def _complaint(files: dict[str, bytes], check: Callable[[], None], **request: Any) -> str:
    """What the engine says of these files. Of an architecture that it knows, it only misses the weights."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
        engine = EngineProcess()
        try:
            list(engine.ask({"source": folder, **request}, check))
        except EngineError as error:
            return str(error)
        finally:
            engine.close()
    return ""


def _unknown(name: str, architecture: object) -> ConfigError:
    return ConfigError(f"{name} has the architecture {architecture}, which the local engine does not know. {_ADVICE}")
