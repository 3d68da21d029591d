"""What stops a start, and how the context follows from the cache."""

import json
import os
import re
import subprocess
import sys
from hashlib import sha1
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import huggingface_hub
import pytest
import torch
from safetensors.torch import load_file, save_file

from nextok_model import machine
from nextok_model.backends import cuda
from nextok_model.checkpoint.config import Config
from nextok_model.checkpoint.download import find_model
from nextok_model.checkpoint.support import check_small_files
from nextok_model.checkpoint.weights import Weights
from nextok_model.errors import LoadError
from tests.model.checkpoints import TINY, load, save_random
from tests.model.test_encoders import describe
from tests.model.test_families import rewrite

NAME = "model.layers.1.mlp.up_proj.weight"


@pytest.fixture
def folder(tmp_path):
    save_random(TINY["llama"](), tmp_path)
    return tmp_path


def refusal(folder, **options):
    with pytest.raises(LoadError) as caught:
        load(folder, **options)
    assert "\n" not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({NAME: None}, f"lacks the tensor '{NAME}'"),
        ({"model.extra": torch.zeros(3)}, "unexpected tensor 'model.extra'"),
        ({NAME: torch.zeros(149, 72)}, "has shape [149, 72], but config.json implies [150, 72]"),
        ({NAME: torch.zeros(150, 72, dtype=torch.int8)}, "unquantised checkpoint"),
    ],
)
def test_wrong_tensors(folder, changes, message):
    tensors = {name: tensor.clone() for name, tensor in load_file(folder / "model.safetensors").items()} | changes
    save_file({name: tensor for name, tensor in tensors.items() if tensor is not None}, folder / "model.safetensors")
    assert message in refusal(folder)


@pytest.mark.parametrize("keep", [0, 5, 200, -1])
def test_truncated_file(folder, keep):
    path = folder / "model.safetensors"
    path.write_bytes(path.read_bytes()[:keep])
    assert "model.safetensors is missing, truncated or damaged" in refusal(folder)


def test_missing_shard(tmp_path):
    save_random(TINY["llama"](), tmp_path, max_shard_size="100KB")
    (shard := min(tmp_path.glob("*.safetensors"))).unlink()
    assert shard.name in refusal(tmp_path)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model_type": "mamba"}, "architecture 'mamba' is not supported; these are: "),
        ({"rope_parameters": {"rope_type": "dynamic", "factor": 2.0}}, "rope type 'dynamic' is not supported"),
        ({"hidden_act": "mish"}, "activation 'mish' is not supported"),
        ({"hidden_size": "72"}, "'hidden_size' must be of type int"),
        ({"vocab_size": None}, "lacks 'vocab_size'"),
        ({"quantization_config": {"quant_method": "awq"}}, "unquantised"),
        ({"quantization_config": {"format": "float-quantized", "transform_config": {"a": {}}}}, "are rotated"),
        ({"rope_parameters": {"full_attention": {"rope_theta": 5.0}}}, "for each type of layer are not supported"),
        ({"architectures": ["LlamaForSequenceClassification"]}, "a decoder can generate or embed"),
        ({"is_causal": False}, "is_causal = False is not supported"),
        ({"model_type": "qwen3_5_text", "output_gate_type": "sigmoid"}, "output_gate_type = 'sigmoid'"),
    ],
)
def test_wrong_config(folder, changes, message):
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | changes))
    assert message in refusal(folder)


def test_a_context_that_needs_dual_chunk_attention_is_not_offered(folder):
    chunked = {"dual_chunk_attention_config": {"original_max_position_embeddings": 256}}
    rewrite(folder, lambda config: config | chunked)
    assert load(folder).info.context == 256


def test_an_embedding_model_with_its_own_code_is_refused(folder):
    describe(folder, {"pooling_mode": "lasttoken"})
    rewrite(folder, lambda config: config | {"auto_map": {"AutoModel": "modeling.Bidirectional"}})
    assert "code of its own" in refusal(folder)


def test_fp8_blocks_that_do_not_divide_a_matrix(folder):
    """150 rows and 72 columns in blocks of 64 have as many scales as they would in blocks of 50 by 36."""
    scales = torch.arange(1.0, 7).reshape(3, 2)
    fp8 = {NAME: torch.ones(150, 72).to(torch.float8_e4m3fn), f"{NAME}_scale": scales}
    rewrite(folder, tensors=lambda tensors: tensors | fp8)
    groups = {"group_0": {"weights": {"block_structure": [64, 64]}}}
    config = Config({"quantization_config": {"format": "float-quantized", "config_groups": groups}})
    expected = torch.kron(scales, torch.ones(64, 64))[:150, :72]
    assert torch.equal(Weights.open(folder, config).take(NAME, 150, 72).read(), expected)
    rewrite(folder, tensors=lambda tensors: tensors | {f"{NAME}_scale": torch.ones(4, 2)})
    assert "does not say which blocks" in refusal(folder)


def repository(weights="model.safetensors", **config):
    return {"config.json": json.dumps({"model_type": "llama"} | config), "tokenizer.json": "{}", weights: "weights"}


UNUSABLE = {
    "gguf": ({"model-Q4_K_M.gguf": "weights"}, "use the model's safetensors version"),
    "pickled": (repository("pytorch_model.bin"), "use the model's safetensors version"),
    "awq": (repository(quantization_config={"quant_method": "awq"}), "with awq.*--quantize int8"),
    "gptq": (repository(quantization_config={"quant_method": "gptq"}), "with gptq.*--quantize int8"),
    "mamba": (repository(model_type="mamba"), "these are: bert, gemma3"),
    "slow": ({"config.json": '{"model_type": "llama"}', "tokenizer.model": ""}, "no tokenizer.json.*save_pretrained"),
}
REPOSITORIES = {name: files for name, (files, _) in UNUSABLE.items()} | {
    "gated": repository(),
    "embedder": repository() | {"modules.json": "[]", "1_Pooling/config.json": "{}", "onnx/config.json": "{}"},
}


class Hub(BaseHTTPRequestHandler):
    """As much of Hugging Face's protocol as a download uses."""

    def do_GET(self):
        name, action, file = re.match(r".*/owner/(\w+)/?(\w*)/?\w*/?([^?]*)", self.path).groups()
        status, headers, files = 200, {"X-Repo-Commit": "a" * 40}, REPOSITORIES.get(name)
        if files is None or (name, action) == ("gated", "resolve"):
            status, headers, body = 401, {"X-Error-Code": "GatedRepo" if files else "RepoNotFound"}, ""
        elif action == "resolve":
            body, headers["ETag"] = files[file], sha1(files[file].encode()).hexdigest()
            self.server.asked.add(file)
        elif action == "tree":
            body = json.dumps([{"type": "file", "path": path, "size": len(files[path]), "oid": ""} for path in files])
        else:
            body = json.dumps({"id": f"owner/{name}", "sha": "a" * 40})
        self.send_response_only(status)
        for header in (headers | {"Content-Length": str(len(body))}).items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body.encode() * (self.command == "GET"))

    do_HEAD = do_GET


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """The names of the files that have been asked for."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.asked = set()
        monkeypatch.setattr(huggingface_hub.constants, "ENDPOINT", url := f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        template = url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(huggingface_hub.constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield server.asked
        server.shutdown()


@pytest.mark.parametrize("name", UNUSABLE)
def test_an_unusable_checkpoint_says_what_would_work_and_its_weights_are_not_fetched(name, hub, tmp_path):
    files, advice = UNUSABLE[name]
    with pytest.raises(LoadError, match=advice):
        find_model(f"owner/{name}", None, tmp_path / "weights", print)
    assert hub <= {"config.json", "tokenizer.json"}
    for file, text in files.items():
        (tmp_path / file).write_text(text)
    with pytest.raises(LoadError, match=advice):
        check_small_files(tmp_path, name)  # the server's first step
        load(tmp_path)


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("owner/gated", "accept its terms on Hugging Face, then set HF_TOKEN"),
        ("owner/misspelt", "check its spelling"),
        ("owner/gguf/model-Q4_K_M.gguf", "use the model's safetensors version"),
    ],
)
def test_a_name_that_cannot_be_fetched(name, advice, hub, tmp_path):
    with pytest.raises(LoadError, match=advice):
        find_model(name, None, tmp_path, print)


def test_a_cache_that_another_library_filled_is_completed(hub, tmp_path):
    for file in repository():
        huggingface_hub.hf_hub_download("owner/embedder", file)
    folder = find_model("owner/embedder", None, tmp_path, print)
    assert (folder / "1_Pooling/config.json").exists() and hub == REPOSITORIES["embedder"].keys() - {"onnx/config.json"}


def test_config_saved_on_windows(folder):
    before = load(folder).info
    (folder / "config.json").write_text((folder / "config.json").read_text(), "utf-8-sig", newline="\r\n")
    assert load(folder).info == before


def test_context_is_the_smaller_of_the_models_and_the_caches(folder):
    page_bytes = load(folder).backend.cache_bytes.pages
    assert load(folder).info.context == 512
    assert load(folder, max_model_len=100).info.context == 100
    assert load(folder, cache_memory=5 * page_bytes).info.context == 80
    assert "the model's context is 512" in refusal(folder, max_model_len=513)
    assert "a sequence of 100 tokens needs" in refusal(folder, cache_memory=5 * page_bytes, max_model_len=100)


def test_fingerprint_follows_precision_and_weights_but_not_threads(folder, tmp_path_factory):
    save_random(TINY["llama-linear"](), other := tmp_path_factory.mktemp("other"))
    prints = [load(folder, threads=1), load(folder, threads=2), load(folder, quantize="int8"), load(other)]
    assert [runner.info.fingerprint == prints[0].info.fingerprint for runner in prints] == [True, True, False, False]


def test_cuda_is_never_quietly_replaced_by_the_cpu(folder, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert "--device cuda: PyTorch finds no usable GPU" in refusal(folder, device="cuda")


def test_an_older_card_gets_the_reference_back_end(monkeypatch):
    from nextok_model.backends import Setup, choose
    from nextok_model.options import ModelOptions

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(cuda, "unsupported", lambda: "the card is old")
    monkeypatch.setattr(choose, "ReferenceBackend", lambda setup, device: f"reference on {device}")
    notes = []
    assert choose.choose_backend(Setup(None, ModelOptions(""), 1, 1, 1, notes.append)) == "reference on cuda"
    assert notes == ["the card is old; using the slower reference back end"]


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        (
            "0::/pod/server",
            {"pod/cpu.max": "150000 100000", "pod/server/cpu.max": "max 100000"}
            | {"pod/memory.max": "5000", "pod/memory.stat": "anon 1000\nfile 3000"},
        ),
        (
            "3:cpu,cpuacct:/host/path\n2:memory:/host/path",
            {"cpu,cpuacct/cpu.cfs_quota_us": "50000", "cpu,cpuacct/cpu.cfs_period_us": "100000"}
            | {"memory/memory.limit_in_bytes": "5000", "memory/memory.stat": "total_rss 1000"},
        ),
    ],
)
def test_threads_and_cache_follow_a_containers_limits(membership, files, tmp_path, monkeypatch):
    for name, text in (files | {"membership": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(machine, "_CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "_MEMBERSHIP", tmp_path / "membership")
    assert (machine.usable_cores(), machine.free_memory()) == (1, 4000)


def test_reading_a_model_leaves_torchs_compiler_unimported(tmp_path):
    """Arithmetic on the meta device would import it, which takes seconds."""
    for name in ("gemma4-moe", "qwen3.5-moe"):
        save_random(TINY[name](), tmp_path / name)
    script = "[read_model(folder) for folder in Path(sys.argv[1]).iterdir()]; sys.exit('torch._dynamo' in sys.modules)"
    imports = "import sys; from pathlib import Path; from nextok_model.recording import read_model"
    assert subprocess.run([sys.executable, "-c", f"{imports}; {script}", tmp_path]).returncode == 0


def test_only_the_first_start_says_that_it_compiles(folder, tmp_path_factory):
    load(folder)
    imports = "import sys; from nextok_model.runner import ModelOptions, Runner"
    command = [
        sys.executable,
        "-c",
        f"{imports}; Runner.load(ModelOptions(sys.argv[1], device='cpu'), sys.exit)",
        folder,
    ]
    empty = os.environ | {"NEXTOK_CACHE_DIR": str(tmp_path_factory.mktemp("kernels"))}
    assert "Compiling kernels" in subprocess.run(command, env=empty, capture_output=True, text=True).stderr
    assert subprocess.run(command).returncode == 0
