"""The models that draft, on the CPU's kernels. That they change no reply is in test_same_answer.py."""

from array import array
from dataclasses import replace

import pytest
import torch
import transformers

from nextok import LLM
from nextok.ipc.engine import Request
from nextok_model.errors import LoadError
from nextok_model.step import Draw, Sampling, Span
from tests.engine.driver import Driver
from tests.model.checkpoints import GPT2, REAL_TEXT, SMOL, TINY, download, load, refusal, save_random
from tests.model.test_encoders import ENCODERS


@pytest.mark.parametrize("quantize", [None, "int8"])
@pytest.mark.parametrize("temperature", [0, 0.8])
def test_the_coarse_copy_draws_most_of_the_models_own_tokens(quantize, temperature):
    prompt = transformers.AutoTokenizer.from_pretrained(download(SMOL))(REAL_TEXT[5000:5400]).input_ids
    runner = load(download(SMOL), quantize=quantize)
    pages, draws = array("i", range(32)), [Draw(Sampling(seed=1, temperature=temperature, top_p=0.95))]
    [token] = runner.submit([Span(prompt, 0, pages, draws)])().tokens
    agreed = 0
    for position in range(len(prompt), len(prompt) + 100):
        [guess], [token] = (
            runner.submit([Span([token], position, pages, draws)], coarse)().tokens for coarse in (True, False)
        )
        agreed += guess == token
    assert 70 <= agreed < 100


@pytest.mark.parametrize("name", ["llama", "gemma4"])
@pytest.mark.parametrize("length", [1, 14, 62, 100])
def test_a_branch_gets_the_bits_of_a_sequence_of_its_own(name, length, tmp_path):
    save_random(TINY[name](), tmp_path, torch.bfloat16)
    runner, tokens, pages = load(tmp_path), list(range(3, length + 7)), array("i", range(8))
    draws = [Draw(Sampling(), logprobs=5)]

    def branch(position, page):
        own = pages[: position // 16] + array("i", [page])
        return Span([200], position, own, draws, own, is_branch=True)

    def alone(tokens):
        return runner.submit([Span(tokens, 0, pages, draws, pages)])().logprobs[0]

    places = range(length, length + 4)
    trunk = Span(tokens, 0, pages, draws, pages, branches=[branch(at, 20 + at - length) for at in places])
    together = runner.submit([trunk])().logprobs
    assert list(together.values()) == [alone(tokens), *(alone([*tokens[:at], 200]) for at in places)]


@pytest.mark.parametrize("name", ["qwen3.5", "qwen3-moe", "qwen3.5-moe"])
def test_recurrent_and_expert_models_draft_with_their_copies(name, tmp_path):
    save_random(TINY[name](), tmp_path, torch.bfloat16)
    runner, request = load(tmp_path), Request([5, 6, 7], 120, Sampling(seed=1, temperature=2))
    text, copy = Driver(runner, threshold=0.05, drafts="text"), Driver(runner, threshold=0.05)
    assert text.run([request]) == copy.run([request])
    assert copy.stats.steps < 0.7 * text.stats.steps


def test_a_draft_model_serves_with_the_reference_back_end(folder):
    runner = load(folder, backend="reference", draft_folder=str(folder))
    driver, request = Driver(runner, threshold=0.05), Request([5, 6, 7], 40, Sampling(seed=1))
    assert driver.run([request]) == Driver(runner, threshold=1).run([replace(request)])
    assert driver.stats.steps < 20


def test_a_draft_model_leaves_the_context_and_the_cache_as_they_were(folder):
    assert load(folder, draft_folder=str(folder)).info == load(folder).info


def test_models_that_cannot_draft_or_be_drafted_for_are_refused(folder, tmp_path_factory):
    fewer, encoder = tmp_path_factory.mktemp("fewer"), tmp_path_factory.mktemp("encoder")
    config = TINY["llama"]()
    config.vocab_size = 200
    save_random(config, fewer)
    save_random(ENCODERS["bert"](), encoder, kind=transformers.AutoModel)
    assert refusal(folder, draft_folder=str(fewer)) == "--draft-model: it has 200 tokens, and the model has 301"
    assert refusal(folder, draft_folder=str(encoder)) == "--draft-model: it does not generate text"
    assert refusal(encoder, draft_folder=str(folder)) == "--draft-model is for a model that generates text"


def test_another_vocabulary_is_refused_at_start():
    with pytest.raises(LoadError, match=r"its vocabulary is not the model's: token 0 is '!', not '<\|endoftext\|>'"):
        LLM(SMOL, draft_model=GPT2)


def test_a_draft_model_that_would_not_be_used_is_refused():
    with pytest.raises(LoadError, match="it would not be used, since drafts is text"):
        LLM(SMOL, draft_model=SMOL, drafts="text")


def test_a_draft_model_changes_no_text():
    def ask(**options):
        with LLM(SMOL, **options) as llm:
            return llm.generate(["Once upon a time"], max_tokens=40, seed=3, temperature=0.8)[0].text

    assert ask(draft_model=SMOL) == ask(drafts="none")
