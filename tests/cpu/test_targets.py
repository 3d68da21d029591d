"""The generator for processors other than this one."""

import os
import subprocess
import sys
from functools import partial

import pytest
from llvmlite import binding, ir

from nextok_model.backends.cpu.device import HOST, target_for
from nextok_model.backends.cpu.formats import Format
from nextok_model.backends.cpu.kernels import tiles
from nextok_model.backends.cpu.kernels.product_tiles import Operands, emit_product

X86, ARM = "x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu"
AVX2 = "+avx2,+fma"
# The triple, the features, and the instructions expected for 16-bit and for 8-bit products.
TARGETS = {
    "AVX-512 VNNI": (X86, f"{AVX2},+avx512f,+avx512bw,+avx512vnni", "vpdpwssd", "vpdpbusd"),
    "AVX-512": (X86, f"{AVX2},+avx512f,+avx512bw", "vpmaddwd", "vpmaddwd"),
    "AVX2 VNNI": (X86, f"{AVX2},+avxvnni", "vpdpwssd", "vpdpbusd"),
    "AVX2": (X86, AVX2, "vpmaddwd", "vpmaddwd"),
    "NEON dotprod": (ARM, "+neon,+dotprod", "smlal", "sdot"),
    "NEON": (ARM, "+neon", "smlal", "smlal"),
    "portable": (X86, "+sse2", "pm", "pm"),
}


def assembly(triple, features, arguments, emit):
    module = ir.Module()
    module.triple = triple
    function = ir.Function(module, ir.FunctionType(ir.VoidType(), [ir.IntType(64)] * arguments), "tile")
    builder = ir.IRBuilder(function.append_basic_block())
    emit(builder, function.args)
    builder.ret_void()
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    machine = binding.Target.from_triple(triple).create_target_machine(features=features)
    parsed = binding.parse_assembly(str(module))
    parsed.verify()
    passes = binding.create_pass_builder(machine, binding.create_pipeline_tuning_options(speed_level=2))
    passes.getModulePassManager().run(parsed, passes)
    return machine.emit_assembly(parsed)


def product(form, builder, words):
    emit_product(builder, form, words[0], Operands(*words[1:]))


@pytest.mark.parametrize("name", TARGETS)
def test_tiles_compile_to_the_targets_own_instructions(name):
    triple, features, for_pairs, for_bytes = TARGETS[name]
    target = target_for(features)
    assert target.name == name
    for bits, expected in (
        (32, "mul" if name == "portable" else "fm"),
        (16, for_pairs),
        (12, for_pairs),
        (8, for_bytes),
        (4, for_bytes),
    ):
        form = Format(bits, target)
        assert expected in assembly(triple, features, 1 + len(Operands._fields), partial(product, form))
    assert for_pairs in assembly(triple, features, 5, lambda b, words: tiles.emit_scores(b, target, *words))
    assert for_pairs in assembly(triple, features, 8, lambda b, words: tiles.emit_mix(b, target, *words))


# Between them these have every tile shape, every width of instruction and every way to treat narrow weights.
@pytest.mark.parametrize("name", [n for n in ("AVX-512 VNNI", "AVX2", "NEON dotprod", "portable") if n != HOST.name])
def test_kernels_are_right_in_the_targets_shape(name):
    chosen = "test_products or test_attention or overflow or coarse"
    command = [sys.executable, "-m", "pytest", "-q", "-p", "tests.cpu.other_target", "tests/cpu/test_kernels.py"]
    environment = os.environ | {"NEXTOK_TEST_FEATURES": TARGETS[name][1]}
    run = subprocess.run([*command, "-k", chosen], env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
