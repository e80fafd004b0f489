"""Rewriting a dense Granite model as the Llama that computes the same, since zteam's engine cannot run it as it is.

The two differ only in constant factors, which are multiplied into the weights here.
"""

import json
from pathlib import Path
from typing import Any

from safetensors.torch import load_file, save_file

from zteam.commons.files import read_text

_KEPT = (
    *("bos_token_id", "eos_token_id", "pad_token_id", "vocab_size", "tie_word_embeddings", "max_position_embeddings"),
    *("hidden_act", "hidden_size", "num_hidden_layers", "num_attention_heads", "num_key_value_heads"),
)


def is_dense_granite(config: dict[str, Any]) -> bool:
    return (
        config.get("model_type") == "granitemoehybrid"
        and config.get("position_embedding_type") == "rope"
        and not (config.get("num_local_experts") or config.get("attention_bias"))
        and all("attention" in each and "linear" not in each for each in config.get("layer_types") or ["mamba"])
    )


def rewrite_as_llama(folder: Path) -> None:
    config = json.loads(read_text(folder / "config.json"))
    # The embeddings may be the output layer too, so they stay. Every hidden state is smaller by their factor instead.
    smaller = config["embedding_multiplier"]
    head_size = config["hidden_size"] / config["num_attention_heads"]
    factors = {
        "q_proj.weight": config["attention_multiplier"] * head_size**0.5,
        "o_proj.weight": config["residual_multiplier"] / smaller,
        "output_linear.weight": config["residual_multiplier"] / smaller,
        "model.norm.weight": 1 / config["logits_scaling"],
    }
    weights = {}
    for file in folder.glob("*.safetensors"):
        for name, weight in load_file(file).items():
            factor = next((value for ending, value in factors.items() if name.endswith(ending)), 1)
            weight = (weight.float() * factor).to(weight.dtype)
            if name.endswith("shared_mlp.input_linear.weight"):
                for part, half in zip(("gate", "up"), weight.chunk(2), strict=True):
                    weights[name.replace("shared_mlp.input_linear", f"mlp.{part}_proj")] = half.clone()
            else:
                weights[name.replace("shared_mlp.output_linear", "mlp.down_proj")] = weight
    for file in [*folder.glob("*.safetensors"), *folder.glob("*.safetensors.index.json")]:
        file.unlink()
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    llama = {name: config[name] for name in _KEPT if name in config} | {
        "architectures": ["LlamaForCausalLM"],
        "model_type": "llama",
        "torch_dtype": "bfloat16",
        "intermediate_size": config["shared_intermediate_size"],
        "rms_norm_eps": config["rms_norm_eps"] / smaller**2,
        "rope_theta": config.get("rope_theta") or config["rope_parameters"]["rope_theta"],
    }
    (folder / "config.json").write_text(json.dumps(llama, indent=2), encoding="utf-8")
