"""What `LLM.local` loads and what it refuses, with a mock hub on loopback and a mock in the engine's place."""

import hashlib
import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
from engines import calls, stop_engines
from huggingface_hub import constants
from support import ROOT

from zteam import LLM, ConfigError
from zteam.llm.local import gguf, loading
from zteam.llm.local.architectures import as_the_engine_reads
from zteam.llm.local.weights import Weights

COMMIT = "a" * 40


class MockHub(BaseHTTPRequestHandler):
    """Serves model info and files, and no tree listing."""

    def do_GET(self):
        hub, path = self.server, self.path.partition("?")[0]
        name, _, file = path.removeprefix("/api/models").lstrip("/").partition("/resolve/")
        files, file = hub.models.get(name, {}), file.partition("/")[2]
        hub.requests.append(path)
        if files and not file:
            info = {"id": name, "sha": COMMIT, "siblings": [{"rfilename": each} for each in files], "gguf": hub.gguf}
            body = json.dumps(info).encode()
        else:
            body = files.get(file, b"")
        self.send_response(200 if body else 404)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", hashlib.sha256(file.encode() + body).hexdigest())
        self.send_header("X-Repo-Commit", COMMIT)
        self.end_headers()
        if self.command == "GET":
            hub.downloads += [f"{name}/{file}"] if file else []
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def hub(monkeypatch, tmp_path):
    shutil.copy(ROOT / "tests/mock_engine.py", "mistralrs.py")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with ThreadingHTTPServer(("127.0.0.1", 0), MockHub) as mock:
        mock.models, mock.requests, mock.downloads, mock.gguf = {}, [], [], None
        url = f"http://127.0.0.1:{mock.server_port}"
        for name, value in {
            "ENDPOINT": url,
            "HUGGINGFACE_CO_URL_TEMPLATE": url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HOME": str(tmp_path / "hf"),
            "HF_HUB_CACHE": str(tmp_path / "hf/hub"),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
            "HF_HUB_DISABLE_TELEMETRY": True,
        }.items():
            monkeypatch.setattr(constants, name, value)
        threading.Thread(target=mock.serve_forever, args=(0.01,), daemon=True).start()
        yield mock
        mock.shutdown()
    stop_engines()


def load(model):
    """Starts it afresh and asks it something. Returns what the mock engine was told to load."""
    stop_engines()
    LLM.local(model).run("Hi.")
    return calls()[-2]


def named(*names):
    return dict.fromkeys(names, b"weights")


def whole(architecture="LlamaForCausalLM", **config):
    return named("model.safetensors") | {"config.json": json.dumps({"architectures": [architecture]} | config).encode()}


def adapter(tensor="model.layers.0.self_attn.q_proj.lora_A.weight", **config):
    header = json.dumps({tensor: {}}).encode()
    return {
        "adapter_config.json": json.dumps({"peft_type": "LORA", "base_model_name_or_path": "p/base"} | config).encode(),
        "adapter_model.safetensors": len(header).to_bytes(8, "little") + header,
    }


def folder(name, files):
    for file, content in files.items():
        Path(name, file).parent.mkdir(parents=True, exist_ok=True)
        Path(name, file).write_bytes(content)
    return name


SPLIT = ["Q8_0/m-Q8_0-00001-of-00002.gguf", "Q8_0/m-Q8_0-00002-of-00002.gguf"]
QUANTISED = named("README.md", "m-F16.gguf", "m-IQ4_XS.gguf", "m-Q4_K_M.gguf", "mmproj-Q4_K_M.gguf", *SPLIT)


@pytest.mark.parametrize(("choice", "files"), [("", ["m-Q4_K_M.gguf"]), (":q8_0", SPLIT)])
def test_only_the_chosen_gguf_is_downloaded_and_then_the_hub_is_not_needed(hub, monkeypatch, choice, files):
    hub.models["p/m"], hub.gguf = QUANTISED, {"architecture": "llama"}
    loaded = load(f"p/m{choice}")
    assert hub.downloads == [f"p/m/{each}" for each in files]
    assert loaded["quantized_filename"] == ([Path(each).name for each in files] if choice else files[0])
    hub.requests.clear()
    assert load(f"p/m{choice}") == loaded
    loading.forget(f"p/m{choice}")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert load(f"p/m{choice}") == loaded and not hub.requests
    with pytest.raises(ConfigError, match="HF_HUB_OFFLINE"):
        load("p/m:F16")


def test_a_gguf_that_was_deleted_is_downloaded_again(hub):
    hub.models["p/m"] = QUANTISED
    load("p/m")
    shutil.rmtree("hf/hub")
    load("p/m")
    assert hub.downloads == ["p/m/m-Q4_K_M.gguf"] * 2


@pytest.mark.parametrize(
    ("files", "wanted", "chosen"),
    [
        ("m.Q8_0 m.Q4_0 m.Q2_K", "", "m.Q4_0"),
        ("m-UD-Q4_K_M m_q4_k_m m-Q4_K_S", "", "m_q4_k_m"),
        ("m-Q4_K_M m-Q4_K", "Q4_K", "m-Q4_K"),
        ("m-BF16 m-F16 mmproj-F16", "f16", "m-F16"),
        ("m imatrix m.mmproj-Q8_0", "", "m"),
        ("a-Q4_0 b-Q4_0", "b-Q4_0.gguf", "b-Q4_0"),
        ("m-Q4_0 m-Q4_0-00001-of-00002 m-Q4_0-00002-of-00002", "", "m-Q4_0"),
    ],
)
def test_a_file_is_chosen_by_its_name(files, wanted, chosen):
    assert gguf.choose("p/m", [f"{each}.gguf" for each in files.split()], wanted) == [f"{chosen}.gguf"]


def test_a_folder_of_gguf_files_or_any_part_loads_and_a_missing_part_is_named():
    folder("models", QUANTISED)
    assert load("models")["quantized_filename"] == "m-Q4_K_M.gguf"
    assert load("models:Q8_0") == load(f"models/{SPLIT[1]}")
    Path("models", SPLIT[0]).unlink()
    with pytest.raises(ConfigError, match=r"lacks m-Q8_0-00001-of-00002\.gguf"):
        load(f"models/{SPLIT[1]}")


@pytest.mark.parametrize(
    ("files", "choice", "architecture", "told"),
    [
        (QUANTISED, ":Q5_0", None, "has no Q5_0.*F16, IQ4_XS, Q4_K_M, Q8_0"),
        (QUANTISED, ":IQ4_XS", None, "cannot read"),
        (QUANTISED, "", "unheard", "unheard, which the local engine does not know.*OPENAI_BASE_URL"),
        (QUANTISED, "", "granite", "no Mamba layers"),
        (QUANTISED, "", "gemma4", "its safetensors instead"),
        (named("a-Q4_0.gguf", "b-Q4_0.gguf"), "", None, "several.*p/m:a-Q4_0.gguf"),
        (named(SPLIT[0]), "", None, "lacks Q8_0/m-Q8_0-00002"),
        (named("pytorch_model.bin"), "", None, "no pickle"),
        (whole(), ":Q8_0", None, "no GGUF model"),
        (whole("UnheardForCausalLM"), "", None, "UnheardForCausalLM, which the local engine does not know"),
        (whole("GraniteMoeHybridForCausalLM", layer_types=["attention"]), "", None, "no Mamba layers"),
        (whole(rope_parameters={}), "", None, "missing field `rope_theta`"),
        (whole(architectures=None), "", None, "one architecture"),
        (whole() | {"config.json": b"{"}, "", None, "damaged"),
        (whole() | named("zteam.json"), "", None, "tuned model.*give that folder's path"),
        (adapter(use_dora=True), "", None, "DoRA.*merge_and_unload"),
        (adapter(modules_to_save=["lm_head"]), "", None, "embeddings"),
        (adapter(peft_type="IA3"), "", None, "not LoRA"),
        (adapter(init_lora_weights="pissa_niter_4"), "", None, "pissa"),
        (adapter(base_model_name_or_path="/models/base"), "", None, "set base_model_name_or_path"),
        (adapter(base_model_name_or_path="p/m"), "", None, "no whole model"),
        (adapter(base_model_name_or_path="p/sees"), "", None, "puts no adapter on"),
        ({"adapter_config.json": adapter()["adapter_config.json"]} | named("adapter_model.bin"), "", None, "pickle"),
    ],
)
def test_what_cannot_run_is_refused_before_any_weights_are_downloaded(hub, files, choice, architecture, told):
    hub.models = {"p/m": files, "p/base": whole(), "p/sees": whole("Gemma3ForConditionalGeneration")}
    hub.gguf = {"architecture": architecture}
    with pytest.raises(ConfigError, match=told) as caught:
        load(f"p/m{choice}")
    assert all(each.endswith("config.json") for each in hub.downloads) and "\n" not in str(caught.value)


def test_a_gguf_that_the_hub_does_not_describe_is_judged_by_its_own_metadata():
    Path("m.gguf").write_bytes(gguf.empty_model("granite"))
    with pytest.raises(ConfigError, match="no Mamba layers"):
        load("m.gguf")


@pytest.mark.parametrize("lacks", ["memory", "disk"])
def test_room_is_checked_before_a_gguf_is_downloaded(hub, monkeypatch, lacks):
    hub.models["p/m"] = QUANTISED
    if lacks == "memory":
        monkeypatch.setattr("zteam.llm.local.weights._WORKING_BYTES", 2**60)
    else:
        monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=0))
    with pytest.raises(ConfigError, match=f"of {lacks}"):
        load("p/m")
    assert not hub.downloads


def test_adapters_share_their_base_and_every_request_names_the_adapter(hub):
    hub.models = {"p/base": whole(), "p/lora": adapter() | named("chat_template.jinja")}
    loaded = load("p/lora")
    assert loaded["model_id"] == str(Weights.named("p/base").kept)
    assert loaded["jinja_explicit"].endswith("chat_template.jinja")
    assert calls()[-1]["adapter"] == loaded["adapters"][0]["alias"]
    hub.requests.clear()
    assert load("p/lora") == loaded
    assert load(folder("mine", adapter()))["model_id"] == loaded["model_id"]
    assert not hub.requests and sum("write_uqff" in each for each in calls()) == 1
    loading.forget("p/base")
    assert load("p/lora") == loaded


def test_an_adapter_may_name_a_folder_beside_it():
    folder("work/base", whole())
    assert load(folder("work/lora", adapter(base_model_name_or_path="../base")))["adapters"]


def test_embeddings_that_only_the_tensors_show_are_refused_before_the_base_is_downloaded(hub):
    hub.models = {"p/base": whole(), "p/lora": adapter("base_model.model.model.embed_tokens.weight")}
    with pytest.raises(ConfigError, match="changes the embeddings"):
        load("p/lora")
    assert "p/base/model.safetensors" not in hub.downloads


def test_a_multimodal_model_loads_with_its_processors_settings(hub):
    hub.models["p/m"] = whole("Gemma3ForConditionalGeneration") | named("preprocessor_config.json", "modeling.py")
    loaded = load("p/m")
    assert loaded["multimodal"] and Path(loaded["model_id"], "preprocessor_config.json").exists()
    assert "p/m/modeling.py" not in hub.downloads


def test_a_config_from_transformers_5_loads_and_is_left_as_it_was():
    files = whole(rope_parameters={"rope_theta": 5.0, "rope_type": "default"})
    kept = Path(load(folder("tuned", files))["model_id"])
    assert sorted(each.name for each in kept.iterdir()) == ["config.json", "model.uqff"]
    assert Path("tuned/config.json").read_bytes() == files["config.json"]
    scaled = as_the_engine_reads({"rope_parameters": {"rope_theta": 5.0, "rope_type": "llama3", "factor": 8}})
    assert scaled["rope_scaling"] == {"rope_type": "llama3", "factor": 8}


def test_a_model_that_the_engine_cannot_run_can_still_be_fetched(hub, monkeypatch):
    hub.models["p/m"] = whole("GraniteMoeHybridForCausalLM", layer_types=["attention"])
    fetched = Weights.named("p/m").fetch()
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert Weights.named("p/m").fetch() == fetched
    (fetched / "model.safetensors").unlink()
    with pytest.raises(ConfigError, match="HF_HUB_OFFLINE"):
        Weights.named("p/m").fetch()


@pytest.mark.parametrize(("limit", "dtype", "kind"), [(8, "", "Q8_0"), (7, "", "Q4K"), (7, "float32", "Q8_0")])
def test_a_tiny_model_gets_eight_bits(monkeypatch, limit, dtype, kind):
    monkeypatch.setattr("zteam.llm.local.weights._TINY_BYTES", limit)
    load(folder("m", whole(dtype=dtype)))
    assert calls()[0]["in_situ_quant"] == kind


def test_an_earlier_releases_four_bits_are_used_only_for_a_large_model(monkeypatch):
    kept = Weights.named("p/m").kept
    earlier = folder(kept.parent.with_name("mistralrs-0.9.5-Q4K") / kept.name, named("model.uqff"))
    assert Weights.named("p/m").kept == kept
    monkeypatch.setattr("zteam.llm.local.weights._TINY_BYTES", 7)
    assert load("p/m")["model_id"] == str(earlier)
