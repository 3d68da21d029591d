"""What the kernels need to know about a processor. The rest is left to LLVM, which splits vectors to fit."""

import platform
from dataclasses import dataclass

from numba.core import codegen, config

LANES = 16  # of 32 bits, in every vector of the kernels' source: one AVX-512 register, two AVX2, four NEON
LINE = 4 * LANES  # bytes in a vector, and in a cache line
_MANY_REGISTERS = 32


@dataclass(frozen=True)
class Dot:
    """An LLVM intrinsic that multiplies the narrow integers in each 32-bit lane and sums them into it."""

    intrinsic: str
    lanes: int
    accumulates: bool = True
    unsigned_weights: bool = False


@dataclass(frozen=True)
class Target:
    name: str
    registers: int  # how many vectors of LANES the register file holds
    fused_multiply_add: bool = True
    pair_dot: Dot | None = None  # of 16-bit integers
    byte_dot: Dot | None = None

    @property
    def tile_vectors(self) -> int:
        """A tile of sums fills three quarters of the registers. It is rows by strips, each one vector of outputs."""
        return self.registers * 3 // 4

    @property
    def product_strips(self) -> int:
        return 2 if self.registers >= _MANY_REGISTERS else 1

    @property
    def product_rows(self) -> int:
        return self.tile_vectors // self.product_strips

    @property
    def attention_strips(self) -> int:
        return 4 if self.registers >= _MANY_REGISTERS else 1

    @property
    def attention_rows(self) -> int:
        return self.tile_vectors // self.attention_strips


def target_for(features: str) -> Target:
    """`features` is LLVM's list, such as "+avx2,+fma,-avx512f"."""
    has = {feature[1:] for feature in features.split(",") if feature.startswith("+")}

    def vnni(name: str, registers: int, bits: int) -> Target:
        pairs = Dot(f"llvm.x86.avx512.vpdpwssd.{bits}", bits // 32)
        quads = Dot(f"llvm.x86.avx512.vpdpbusd.{bits}", bits // 32, unsigned_weights=True)
        return Target(name, registers, pair_dot=pairs, byte_dot=quads)

    if {"avx512bw", "avx512vnni"} <= has:
        return vnni("AVX-512 VNNI", 32, 512)
    if "avx512bw" in has:
        return Target("AVX-512", 32, pair_dot=Dot("llvm.x86.avx512.pmaddw.d.512", 16, accumulates=False))
    if "avxvnni" in has:
        return vnni("AVX2 VNNI", 8, 256)
    if {"avx2", "fma"} <= has:
        return Target("AVX2", 8, pair_dot=Dot("llvm.x86.avx2.pmadd.wd", 8, accumulates=False))
    if "dotprod" in has:
        return Target("NEON dotprod", 8, byte_dot=Dot("llvm.aarch64.neon.sdot.v4i32.v16i8", 4))
    if "neon" in has:
        return Target("NEON", 8)
    return Target("portable", 4, fused_multiply_add="fma" in has)


def _host_features() -> str:
    if config.CPU_FEATURES is not None:  # NUMBA_CPU_FEATURES narrows both what Numba emits and what is generated for it
        return str(config.CPU_FEATURES)
    # LLVM may list no features of a 64-bit Arm processor. All have NEON, and Apple's all have its dot product.
    implied = {"aarch64": ",+neon", "arm64": ",+neon,+dotprod"}.get(platform.machine(), "")
    return f"{codegen.get_host_cpu_features()}{implied}"


FEATURES = _host_features()
# Only AMD's Zen 5 and later have both. Their first-level cache can wait for over a hundred lines at once.
DEEP_FIRST_LEVEL = {"+sse4a", "+avx512vp2intersect"} <= set(FEATURES.split(","))
HOST = target_for(FEATURES)
