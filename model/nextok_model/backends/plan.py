"""A recording as a short list of fused stages over a few reused buffers: what the fast back ends run."""

from collections import defaultdict
from dataclasses import dataclass

from nextok_model import ops


@dataclass(eq=False)
class Buffer:
    """One row of `width` numbers per token. Buffers with the same slot have one width and share their memory."""

    width: int
    drawn: bool  # it has a row per draw instead
    slot: int = -1


@dataclass(eq=False)
class Lookup:
    """out = residual + the table's row for each token or position"""

    out: Buffer
    embed: ops.Embed
    residual: Buffer | None


@dataclass(eq=False)
class Project:
    """out = residual + activation(linears(norm(x))), the linears side by side; or, if gated, of the two linears,
    activation(first) * second. `out` may share its slot with `residual`, but not with `x`."""

    out: Buffer
    x: Buffer
    norm: ops.Norm | None
    linears: tuple[ops.Linear, ...]
    activation: ops.ActivationKind | None = None
    gated: bool = False
    residual: Buffer | None = None


@dataclass(eq=False)
class Attend:
    """`x` holds queries, keys and values side by side, made by the stage before. Rotate the first two, cache the
    last two, and attend."""

    out: Buffer
    x: Buffer
    attention: ops.Attention
    rotary: ops.Rotary | None


@dataclass(eq=False)
class Pick:
    """out = the drawn rows of x"""

    out: Buffer
    x: Buffer


Stage = Lookup | Project | Attend | Pick


def plan(logits: ops.Value) -> list[Stage]:
    """The last stage writes the logits."""
    stages: list[Stage] = []
    buffers: dict[ops.Value, Buffer] = {}

    def project(width: int, *linears: ops.Linear) -> Project:
        source = linears[0].x
        assert all(linear.x is source for linear in linears)
        norm = source if isinstance(source, ops.Norm) else None
        x = computed(norm.x if norm else source)
        return Project(Buffer(width, x.drawn), x, norm, linears)

    def fuse(value: ops.Value) -> Stage:
        match value:
            case ops.Embed():
                return Lookup(Buffer(value.width, drawn=False), value, None)
            case ops.Linear():
                return project(value.width, value)
            case ops.Activation(x=ops.Linear() as linear):
                stage = project(value.width, linear)
                stage.activation = value.kind
                return stage
            case ops.Multiply(left=ops.Activation(x=ops.Linear() as gate, kind=kind), right=ops.Linear() as up):
                stage = project(value.width, gate, up)
                stage.activation, stage.gated = kind, True
                return stage
            case ops.Add(left=left, right=ops.Linear() | ops.Embed() as right):
                residual, last = computed(left), fuse(right)
                assert isinstance(last, Project | Lookup)
                last.residual = residual
                return last
            case ops.Attention():
                linears, rotary = _attention_inputs(value)
                stages.append(inputs := project(sum(linear.width for linear in linears), *linears))
                return Attend(Buffer(value.width, drawn=False), inputs.out, value, rotary)
            case ops.Drawn(x=x):
                return Pick(Buffer(value.width, drawn=True), computed(x))
        raise NotImplementedError(f"no stage computes this use of {type(value).__name__}")

    def computed(value: ops.Value) -> Buffer:
        if value not in buffers:
            stages.append(stage := fuse(value))
            buffers[value] = stage.out
        return buffers[value]

    # Following the residual stream from its start keeps the recursion one block deep.
    for value in ops.in_order(logits):
        if isinstance(value, ops.Add) or value is logits:
            computed(value)
    _assign_slots(stages)
    return stages


def _attention_inputs(attention: ops.Attention) -> tuple[tuple[ops.Linear, ...], ops.Rotary | None]:
    match attention.queries, attention.keys, attention.values:
        case ops.Linear() as queries, ops.Linear() as keys, ops.Linear() as values:
            return (queries, keys, values), None
        case (
            ops.Rope(x=ops.Linear() as queries, rotary=rotary),
            ops.Rope(x=ops.Linear() as keys, rotary=same),
            ops.Linear() as values,
        ) if rotary == same:
            return (queries, keys, values), rotary
    raise NotImplementedError("no stage computes attention from these inputs")


def _assign_slots(stages: list[Stage]) -> None:
    last_reader = {field: stage for stage in stages for field in vars(stage).values() if isinstance(field, Buffer)}
    free: defaultdict[int, list[int]] = defaultdict(list)
    slots = 0
    for stage in stages:
        x, residual = getattr(stage, "x", None), getattr(stage, "residual", None)
        if residual and residual is not x and last_reader[residual] is stage:
            free[residual.width].append(residual.slot)
        if free[stage.out.width] and stage is not stages[-1]:
            stage.out.slot = free[stage.out.width].pop()
        else:
            stage.out.slot, slots = slots, slots + 1
        if x and last_reader[x] is stage:
            free[x.width].append(x.slot)
