"""Refusing the PEFT adapters that the engine cannot apply, which it would only say once the base had loaded."""

import json
import re
from pathlib import Path
from typing import Any

from zteam.commons.errors import ConfigError

ADAPTER_CONFIG, ADAPTER_WEIGHTS = "adapter_config.json", "adapter_model.safetensors"
MERGE_IT = "Merge it into its base with PEFT's merge_and_unload(), save that, and give the folder."

_UNSUPPORTED = {
    "use_dora": "is a DoRA adapter",
    "modules_to_save": "replaces whole layers, such as the embeddings (modules_to_save)",
    "trainable_token_indices": "changes the embeddings (trainable_token_indices)",
    "lora_bias": "changes biases",
    **{
        name: f"uses {name}"
        for name in (
            *("alora_invocation_tokens", "arrow_config", "ensure_weight_tying", "layer_replication"),
            *("megatron_config", "monteclora_config", "use_bdlora", "use_qalora"),
        )
    },
}
_CHANGES_THE_BASE = ("pissa", "olora", "corda", "loftq", "lora_ga")
_EMBEDDINGS = re.compile(r"\b(embed_tokens|lm_head)\b")
_LONGEST_HEADER = 10**8  # the format's own limit


def check_settings(name: str, config: dict[str, Any], files: list[str]) -> None:
    """Refuses what shows before the adapter's weights are downloaded."""
    if (kind := str(config.get("peft_type") or "LORA")).upper() != "LORA":
        raise _refusal(name, f"is of the type {kind} and not LoRA")
    for setting, reason in _UNSUPPORTED.items():
        if config.get(setting):
            raise _refusal(name, reason)
    if config.get("bias", "none") != "none":
        raise _refusal(name, "changes biases")
    if (start := str(config.get("init_lora_weights")).lower()).startswith(_CHANGES_THE_BASE):
        raise _refusal(name, f"needs a base that {start} has changed")
    if ADAPTER_WEIGHTS not in files:
        raise ConfigError(
            f"{name} has no {ADAPTER_WEIGHTS}, and zteam reads no pickle such as adapter_model.bin, which can run "
            "code. Save the adapter again with a recent PEFT."
        )


def check_tensors(name: str, path: Path) -> None:
    """Refuses changed embeddings, which PEFT may save without a word in the settings."""
    try:
        with path.open("rb") as file:
            tensors = list(json.loads(file.read(min(int.from_bytes(file.read(8), "little"), _LONGEST_HEADER))))
    except (OSError, ValueError, TypeError):
        raise ConfigError(f"{path} is damaged or incomplete: replace or delete it.") from None
    if changed := _EMBEDDINGS.search(str(tensors)):
        raise _refusal(name, f"changes the embeddings ({changed[1]})")


def _refusal(name: str, reason: str) -> ConfigError:
    return ConfigError(f"{name} {reason}, which the local engine cannot apply. {MERGE_IT}")
