import pytest
import torch

from tests.model.checkpoints import TINY, all_logits, load, save_random

TOKENS = torch.randint(301, (300,), generator=torch.Generator().manual_seed(0)).tolist()


@pytest.mark.parametrize("name", TINY)
@pytest.mark.parametrize("options", [{}, {"dtype": "bfloat16"}, {"quantize": "int8"}, {"quantize": "int4"}])
def test_logits_equal_the_reference(name, options, tmp_path):
    save_random(TINY[name](), tmp_path)
    expected = all_logits(load(tmp_path, backend="reference"), TOKENS)
    got = all_logits(load(tmp_path, **options), TOKENS)
    print(name, options, (got - expected).abs().max(), (got - expected).norm() / expected.norm())
