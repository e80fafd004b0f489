"""`zteam tune` from end to end, with the real engine, on a tiny random model. It needs the extra `tune`."""

import json
import os
import shutil
import signal
from pathlib import Path

import pytest
from shop import clerk, example, examples_file, gathered

from zteam import LLM, ConfigError, cassette
from zteam.cli import main
from zteam.tuning import tune
from zteam.tuning.lessons import lessons_from
from zteam.tuning.scoring import Trial
from zteam.tuning.tokens import UNLEARNED, samples_of

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
pytest.importorskip("peft")

TEMPLATE = (
    "{{ strftime_now('%Y') }}{% for m in messages %}<|start|>{{ m.role }}\n{{ m.content }}<|end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|start|>assistant\n{% endif %}"
)


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    """Of the default model's architecture, with a token for each byte."""
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers

    folder = tmp_path_factory.mktemp("base")
    tokenizer = Tokenizer(models.BPE({s: n for n, s in enumerate(sorted(pre_tokenizers.ByteLevel.alphabet()))}, []))
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(False), decoders.ByteLevel()
    tokenizer.add_special_tokens(["<|start|>", "<|end|>", *(f"<|{n}|>" for n in range(30))])
    wrapped = transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token="<|end|>")
    wrapped.chat_template = TEMPLATE
    wrapped.save_pretrained(folder)
    sizes = {"hidden_size": 128, "intermediate_size": 256, "shared_intermediate_size": 256, "num_hidden_layers": 2}
    factors = {
        "embedding_multiplier": 3,
        "residual_multiplier": 0.7,
        "attention_multiplier": 0.2,
        "logits_scaling": 0.5,
    }
    config = transformers.GraniteMoeHybridConfig(
        **sizes,
        **factors,
        vocab_size=288,
        num_attention_heads=2,
        num_key_value_heads=2,
        num_local_experts=0,
        layer_types=["attention"] * 2,
        position_embedding_type="rope",
        tie_word_embeddings=True,
        max_position_embeddings=4096,
        initializer_range=0.08,
        bos_token_id=257,
        eos_token_id=257,
    )
    torch.manual_seed(0)
    transformers.GraniteMoeHybridForCausalLM(config).save_pretrained(folder)
    return folder


@pytest.fixture(autouse=True)
def own_cache(monkeypatch, tmp_path):
    torch.set_num_threads(1)  # on a busy machine, more only wait for each other
    monkeypatch.setattr("huggingface_hub.constants.HF_HOME", str(tmp_path / "cache"))


@pytest.fixture
def data():
    return examples_file(*(example(f"Kettles? {n}") for n in range(10)))


def scored(monkeypatch, before, after):
    """Skip the engine, where a test is about something else."""
    monkeypatch.setattr("zteam.tuning.tuner._scored_before", lambda *_: [Trial(before, 0)])
    monkeypatch.setattr("zteam.tuning.tuner._scored_rival", lambda *_: [Trial(before, 0)])
    monkeypatch.setattr("zteam.tuning.tuner._scored_after", lambda *_: [Trial(after, 0.7)])


def test_a_model_learns_its_job_and_the_engine_reads_the_tokens_that_it_was_trained_on(base, data):
    card = tune(clerk, data, "model", base=base, passes=25)
    assert ([each.is_right for each in card.before], [each.is_right for each in card.after]) == ([False], [True])
    assert "9 for clerk" in Path("model/README.md").read_text() and not Path("model.work").exists()
    with cassette("run.jsonl", "record"):
        assert clerk(LLM.local("model")).run("Kettles? 3").answer == "12"

    from zteam.tuning.base_model import BaseModel

    start, (found, pupils) = BaseModel(str(base)), gathered(clerk(), "run.jsonl")
    [lesson] = lessons_from(found.runs, pupils)
    [sample] = samples_of(lesson, start.template, start.tokenizer)
    starts = [n for n, label in enumerate(sample.labels) if label != UNLEARNED and sample.labels[n - 1] == UNLEARNED]
    entries = map(json.loads, Path("run.jsonl").read_text().splitlines())
    assert [each["usage"][2] for each in entries if each.get("kind") == "model" and "usage" in each] == starts
    shipped = transformers.AutoTokenizer.from_pretrained("model")
    for exchange, length in zip(lesson, starts, strict=True):
        messages = [{"role": each.role, "content": each.text} for each in exchange.short.messages]
        assert shipped.apply_chat_template(messages, add_generation_prompt=True)["input_ids"] == sample.ids[:length]
    taught = shipped.decode([each for each in sample.labels if each != UNLEARNED])
    assert taught == "".join(f"{each.reply}<|end|>" for each in lesson)


def test_a_dense_granite_computes_the_same_as_a_llama(base):
    from zteam.tuning.base_model import BaseModel

    folders, ids = (base, BaseModel(str(base)).runnable(Path("copy"))), torch.arange(40)[None]
    granite, llama = (transformers.AutoModelForCausalLM.from_pretrained(each, dtype=torch.float32) for each in folders)
    assert type(llama).__name__ == "LlamaForCausalLM"
    torch.testing.assert_close(llama(ids).logits, granite(ids).logits, atol=1e-3, rtol=1e-3)


def test_after_ctrl_c_it_resumes_and_ends_with_the_same_weights(base, data, monkeypatch, capsys):
    from zteam.tuning.training import Trainer

    scored(monkeypatch, False, True)
    tune(clerk, data, "whole", base=base, passes=2)
    step = Trainer.step

    def interrupted(self):
        if self.progress.step == 1:
            os.kill(os.getpid(), signal.SIGINT)
        return step(self)

    monkeypatch.setattr(Trainer, "step", interrupted)
    with pytest.raises(KeyboardInterrupt):
        tune(clerk, data, "parts", base=base, passes=2)
    assert not Path("parts").exists()
    tune(clerk, data, "parts", base=base, passes=2)
    assert "Resuming after step 2." in capsys.readouterr().err
    assert Path("parts/model.safetensors").read_bytes() == Path("whole/model.safetensors").read_bytes()


def test_a_worse_model_exits_with_1_and_replaces_no_other(base, data, monkeypatch, capsys):
    Path("app.py").write_text("from shop import clerk")
    command = ["tune", "app.py:clerk", str(data), "-o", "model", "--base", str(base), "--passes"]
    scored(monkeypatch, False, True)
    assert main([*command, "1"]) == 0
    first = Path("model/model.safetensors").read_bytes()
    scored(monkeypatch, True, False)
    assert main([*command, "2"]) == 1
    assert "The model that was in its folder got 1.\nIt scores worse than before." in capsys.readouterr().out
    assert (
        Path("model/model.safetensors").read_bytes() == first != Path("model.work/model/model.safetensors").read_bytes()
    )


def test_tuning_again_replaces_only_the_model(base, data, monkeypatch):
    scored(monkeypatch, True, True)
    tune(clerk, data, "model", base=base, passes=1)
    backup = shutil.copy("model/model.safetensors", "model/model-backup.safetensors")
    tune(clerk, data, "model", base=base, passes=2)
    weights = Path("model/model.safetensors")
    assert Path(backup).read_bytes() != weights.read_bytes()
    assert weights.stat().st_mode == Path("model/config.json").stat().st_mode


def test_what_does_not_fit_in_memory_is_refused_before_any_work(base, data, monkeypatch):
    monkeypatch.setattr("zteam.tuning.base_model._free_memory", lambda: 10**8)
    with pytest.raises(ConfigError, match=r"needs about 1\.1 GB of memory, and 0\.1 GB is free"):
        tune(clerk, data, "model", base=base)
    assert not Path("model.work").exists()


@pytest.mark.parametrize(
    ("options", "told"),
    [
        ({"out": "."}, "exists, and is no tuned model"),
        ({"out": "chains.json"}, "exists, and is no tuned model"),
        ({"data": "missing.json"}, "no file or folder missing.json"),
        ({"minutes": 0}, "minutes must be more than 0"),
        ({"check": [{"task": "Go.", "expected": "1"}]}, "Nobody is there to confirm what sell"),
        ({"check": [{"task": "Go."}], "confirm": False}, "no expected answer"),
    ],
)
def test_a_mistake_is_told_before_any_model_is_fetched(data, options, told):
    with pytest.raises(ConfigError, match=told):
        tune(**{"target": clerk, "data": data, "out": "model", **options})
