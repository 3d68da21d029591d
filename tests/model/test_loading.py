"""What stops a start, and how the context follows from the cache."""

import json

import pytest
import torch
from safetensors.torch import load_file, save_file

from nextok_model import machine
from nextok_model.backends import cuda
from nextok_model.errors import LoadError
from tests.model.checkpoints import TINY, load, save_random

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
    ],
)
def test_wrong_config(folder, changes, message):
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | changes))
    assert message in refusal(folder)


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
