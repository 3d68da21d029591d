"""How a matrix's numbers are stored and multiplied.

Below 32 bits, weights and inputs are both integers with a scale for each group of inputs, because processors multiply
16-bit integers twice as fast as float32 and 8-bit integers four times as fast. Integer sums are also exact.

At 16 bits a group is scaled so that its Euclidean length is at most sqrt(2**31). No dot product of two such groups can
overflow (Cauchy-Schwarz), and the rounding error is about that of float16.

Below 16 bits, every 64 inputs are first turned by a Hadamard matrix, and the weights to match. That spreads out the
few huge numbers that would otherwise use up a group's whole range. The top 4 bits of these weights are kept apart from
the rest, so that they can be read alone, as a coarse copy of the matrix that takes no memory of its own.
"""

from dataclasses import dataclass
from typing import NamedTuple

from nextok_model.backends.cpu.device import LANES, Target
from nextok_model.integers import round_up

HADAMARD_SIZE = 64
OUTPUT_BLOCK = 2 * LANES  # two strips, which in a gated matrix are the gate and its partner
LENGTH_LIMIT = 46300.0  # under sqrt(2**31) by more than rounding can add to a group of 1024
LANE_BITS = 32
SCALE_BYTES = 2  # a scale is a bfloat16
TOP_BITS = 4
_LARGEST_GROUPS = {32: 1024, 16: 1024, 12: 256, 8: 192, 6: HADAMARD_SIZE, 4: HADAMARD_SIZE}  # inputs, by bits


def row_stride(width: int) -> int:
    """Rows of activations and of weights are padded to this many numbers."""
    return round_up(width, HADAMARD_SIZE)


class Field(NamedTuple):
    """Where some bits of a weight are."""

    line: int  # of its plane, in its round
    shift: int  # in its cell
    width: int
    significance: int  # their shift in the weight


@dataclass(frozen=True)
class Format:
    """A lane of a vector is cut into cells, each as wide as an input, and so holds a few consecutive inputs. A line of
    weights has a lane for each of a strip's outputs. Weights narrower than a cell share it with those for the next
    lanes of inputs, one field each. A round is as many lanes of inputs as use up a whole number of lines in every
    plane."""

    bits: int
    target: Target

    @property
    def narrow(self) -> bool:
        """Whether its weights are turned, and kept in planes."""
        return self.bits < 16

    @property
    def input_bits(self) -> int:
        return 8 if self.bits <= 8 and self.target.byte_dot else max(self.bits, 16)

    @property
    def offset(self) -> int:
        """Added to narrow weights, so that a mask is all it takes to unpack one."""
        return 1 << self.bits - 1 if self.narrow else 0

    @property
    def removes_offset(self) -> bool:
        """Whether unpacking must subtract the offset, since the processor takes bytes as signed. If not, it is
        cancelled in the sums."""
        return self.bits == self.input_bits == 8 and not (
            self.target.byte_dot and self.target.byte_dot.unsigned_weights
        )

    @property
    def low_bits(self) -> int:
        return self.bits - TOP_BITS if self.narrow else 0

    @property
    def has_coarse_copy(self) -> bool:
        """Whether its top plane is so much smaller than the whole as to be worth reading alone."""
        return self.low_bits >= TOP_BITS

    @property
    def planes(self) -> tuple[int, ...]:
        """The bits in each, from the top."""
        return (TOP_BITS, self.low_bits) if self.low_bits else (self.bits,)

    @property
    def round_lanes(self) -> int:
        return self.input_bits // min(self.planes)

    def round_lines(self, width: int) -> int:
        """Of one strip, in the plane of this width."""
        return self.round_lanes * width // self.input_bits

    def fields(self, lane: int) -> list[Field]:
        """One for each plane, of the weights for this lane of a round's inputs."""
        fields = []
        significance = self.bits
        for width in self.planes:
            line, place = divmod(lane, self.input_bits // width)
            significance -= width
            fields.append(Field(line, place * width, width, significance))
        return fields

    def group_size(self, inputs: int) -> int:
        sizes = range(HADAMARD_SIZE, _LARGEST_GROUPS[self.bits] + 1, HADAMARD_SIZE)
        return max(size for size in sizes if inputs % size == 0)

    def top_bytes(self, size: int) -> int:
        """Of a group in one panel: the strips of one tile, side by side. Their scales come first, then their lines."""
        return self.target.product_strips * LANES * (SCALE_BYTES + size * self.planes[0] // 8)

    def low_bytes(self, size: int) -> int:
        """The same for the low plane, which has only lines."""
        return self.target.product_strips * LANES * size * self.low_bits // 8
