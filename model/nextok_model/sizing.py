"""How the cache's memory is divided between its kinds, and how long a context that allows."""

import math
from bisect import bisect_right

from nextok_model.errors import LoadError
from nextok_model.options import Caches, ModelOptions

# Memory is divided as sequences of this length would use it.
_USUAL_LENGTH = 4096
# A running sequence has its own state, and leaves a snapshot after its prompt and another after its reply.
_STATES_EACH = 3


def size_caches(
    unit_bytes: Caches, budget: int, options: ModelOptions, context: int, window: int, page_size: int, max_rows: int
) -> tuple[Caches, int]:
    """The units of each cache, and the longest sequence that they hold."""

    def needs(length: int, span: int) -> Caches:
        """What one sequence holds at its peak, computing `span` tokens at a time."""
        pages = math.ceil(length / page_size)
        in_window = min(pages, math.ceil((window + span) / page_size) + 1) if window else 0
        return Caches(pages, in_window, _STATES_EACH if unit_bytes.states else 0)

    def cost(units: Caches) -> int:
        return sum(count * size for count, size in zip(units, unit_bytes, strict=True))

    memory = budget if options.cache_memory is None else options.cache_memory
    wanted = context if options.max_model_len else min(context, page_size)
    if (least := cost(needs(wanted, max_rows))) > memory:
        raise LoadError(
            f"the cache has {max(memory, 0) / 2**20:.1f} MiB, and a sequence of {wanted} tokens needs "
            f"{least / 2**20:.1f} MiB; raise --cache-memory, or lower --max-model-len"
        )
    # First one sequence as long as will fit, then as many usual ones as the rest holds.
    context = bisect_right(range(context + 1), memory, lo=wanted, key=lambda length: cost(needs(length, max_rows))) - 1
    longest, usual = needs(context, max_rows), needs(min(context, _USUAL_LENGTH), 1)
    more = (memory - cost(longest)) / cost(usual)
    if options.cache_memory is None:
        more = min(more, max(options.max_num_seqs, 16) * longest.pages / usual.pages)
    units = Caches(*(first + int(more * each) for first, each in zip(longest, usual, strict=True)))
    # Pages that no layer uses cost nothing, so they should never be what runs out.
    if not unit_bytes.pages:
        units = units._replace(pages=units.pages + options.max_num_seqs * longest.pages)
    return units, context
