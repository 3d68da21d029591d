"""Every kernel compiled as it would be on a card, and what can be read from the result."""

import re
from collections import defaultdict

import pytest
import torch

from tests.cuda.compiled.target import A100, H100, L40, build, compile_launch, resources, sampler_launches
from tests.cuda.shapes import GPT2, LLAMA_1B, LLAMA_8B

EVERY_TILING, BOTH_ENDS = (16, 64, 256, 4096), (16, 4096)
SHIPPED = [
    pytest.param(card, dtype, quantize, id=f"{card.name}-{dtype}-{quantize}")
    for card in (A100, H100)
    for dtype in ("bfloat16", "float16")
    for quantize in (None, "int8", "fp8")
    if quantize != "fp8" or card is H100
]


def launches_of(program, buckets):
    return [each for size in buckets for each in program.launches(size, False) + program.launches(min(size, 512), True)]


def compile_all(card, launches):
    """Returns each distinct kernel with a launch of it, having checked what must hold for all."""

    def signature(launch):
        return launch.kernel, *(getattr(value, "dtype", value) for value in launch.arguments.values())

    for launch in launches:
        # Triton would compile again, in the middle of serving, for another alignment or another integer.
        for parameter in launch.kernel.params:
            value = launch.arguments[parameter.name]
            assert parameter.is_constexpr or value is None or value.storage_offset() * value.itemsize % 16 == 0
    distinct = list({signature(launch): launch for launch in launches}.values())
    kernels = [compile_launch(card, launch) for launch in distinct]
    for kernel, launch in zip(kernels, distinct, strict=True):
        assert kernel.metadata.shared <= card.shared_memory, kernel.name
        assert resources(kernel)[1] <= 128, f"{kernel.name} spills registers"
        assert not re.search(r"\b(atom|red)\.\S*\.b?f(16|32)", kernel.asm["ptx"]), "float atomics add in any order"
        if launch.arguments.get("launch_pdl"):
            # Until the kernel ahead has ended, only the batch's integers may be read.
            before, _ = re.split(r"griddepcontrol\.wait|grid_dependency_wait", kernel.asm["ttgir"])
            assert not re.search(r"tt\.store|tt\.atomic|async_copy|tt\.load.*: tensor", before), kernel.name
    return list(zip(kernels, distinct, strict=True))


def matrix_instructions(kernel):
    """Leaves out the width of wgmma, which is the number of rows."""
    found = re.findall(r"\b(?:wgmma\.mma_async|mma)\.sync\.aligned\S+", kernel.asm["ptx"])
    return frozenset(re.sub(r"m64n\d+", "m64", instruction) for instruction in found)


@pytest.mark.parametrize(("card", "dtype", "quantize"), SHIPPED)
def test_llama(card, dtype, quantize):
    program = build(card, LLAMA_8B, getattr(torch, dtype), quantize)
    compiled = compile_all(card, launches_of(program, EVERY_TILING if dtype == "bfloat16" else BOTH_ENDS))
    assert sum(kernel.name == "attend" for kernel, _ in compiled) == 1

    ways = defaultdict(set)
    for kernel, launch in compiled:
        if kernel.name == "project":
            assert "cp.async" in kernel.asm["ptx"], "the weights are not fetched ahead"
            instructions = matrix_instructions(kernel)
            assert len(instructions) == 1
            # On Ampere, this says which elements of a block share an instruction.
            grouping = frozenset(re.findall(r"kWidth = \d+", kernel.asm["ttgir"]))
            given = launch.arguments
            ways[given["OUTPUTS"], given["INPUTS"]].add((instructions, grouping, given["PARTS"], given["BLOCK"]))
    assert len(ways) == 5
    assert all(len(each) == 1 for each in ways.values()), "tilings would add in different orders"


@pytest.mark.parametrize("card", [A100, H100], ids=lambda card: card.name)
def test_gpt2(card):
    names = {kernel.name for kernel, _ in compile_all(card, launches_of(build(card, GPT2), BOTH_ENDS))}
    assert names == {"gather", "normalize", "project", "attend"}


def test_fp8_on_ada_which_has_the_least_shared_memory():
    assert compile_all(L40, launches_of(build(L40, LLAMA_8B, quantize="fp8"), BOTH_ENDS))


@pytest.mark.parametrize("card", [A100, H100], ids=lambda card: card.name)
def test_wide_heads_and_windows(card):
    programs = [build(card, LLAMA_1B | {"head_dim": size}, window=1024) for size in (96, 256, 512)]
    launches = [each for program in programs for each in launches_of(program, [16]) if each.kernel.__name__ == "attend"]
    shared = [kernel.metadata.shared for kernel, _ in compile_all(card, launches)]
    assert max(shared) <= (card.shared_memory // 2 if card is H100 else L40.shared_memory)


@pytest.mark.parametrize("card", [A100, H100], ids=lambda card: card.name)
def test_sampler(card):
    launches = [launch for draws in (1, 3, 512) for launch in sampler_launches(card, 128256, draws)]
    assert [kernel.name for kernel, _ in compile_all(card, launches)] == [
        "edit",
        "survey",
        "choose",
        "survey",
        "report",
    ]
