import json

import pytest
import torch

from tests.model.checkpoints import TINY, all_logits, load, save_random

TOKENS = torch.randint(301, (300,), generator=torch.Generator().manual_seed(0)).tolist()


def expected_logits(model):
    with torch.no_grad():
        return model(torch.tensor([TOKENS])).logits[0]


@pytest.mark.parametrize("name", TINY)
def test_logits_equal_transformers(name, tmp_path):
    expected = expected_logits(save_random(TINY[name](), tmp_path))
    torch.testing.assert_close(all_logits(load(tmp_path, backend="reference"), TOKENS), expected, atol=1e-4, rtol=0)


def test_sharded_checkpoint(tmp_path):
    expected = expected_logits(save_random(TINY["llama"](), tmp_path, max_shard_size="100KB"))
    assert len(list(tmp_path.glob("*.safetensors"))) > 2
    torch.testing.assert_close(all_logits(load(tmp_path, backend="reference"), TOKENS), expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("key", ["type", "rope_type"])
def test_older_rope_layout(key, tmp_path):
    expected = expected_logits(save_random(TINY["llama-llama3"](), tmp_path))
    config = json.loads((tmp_path / "config.json").read_text())
    scaling = config.pop("rope_parameters")
    scaling[key] = scaling.pop("rope_type")
    config |= {"rope_theta": scaling.pop("rope_theta"), "rope_scaling": scaling}
    (tmp_path / "config.json").write_text(json.dumps(config))
    torch.testing.assert_close(all_logits(load(tmp_path, backend="reference"), TOKENS), expected, atol=1e-4, rtol=0)
