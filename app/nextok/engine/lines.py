"""The sequences whose prompts are still to be read: a line per tenant, served fairly by tokens."""

from collections import OrderedDict
from collections.abc import Container

from nextok.engine.sequence import Sequence


class Lines:
    def __init__(self) -> None:
        self._lines: dict[str, OrderedDict[Sequence, None]] = {}
        self._served: dict[str, int] = {}  # tokens, for the tenants that have a line

    def __contains__(self, sequence: Sequence) -> bool:
        return sequence in self._lines.get(sequence.request.tenant, ())

    def add(self, sequence: Sequence, preempted: bool = False) -> None:
        tenant = sequence.request.tenant
        if tenant not in self._lines:
            # A newcomer is next, but has saved up no credit while it was away. A tenant that was preempted is
            # last, or it would take its place straight back.
            served = list(self._served.values()) or [0]
            self._served[tenant] = max(served) + 1 if preempted else min(served) - 1
            self._lines[tenant] = OrderedDict()
        self._lines[tenant][sequence] = None
        self._lines[tenant].move_to_end(sequence, last=not preempted)

    def discard(self, sequence: Sequence) -> None:
        if sequence in self:
            tenant = sequence.request.tenant
            del self._lines[tenant][sequence]
            if not self._lines[tenant]:
                del self._lines[tenant], self._served[tenant]

    def charge(self, tenant: str, tokens: int) -> None:
        if tenant in self._served:
            self._served[tenant] += tokens

    def next(self, passed_over: Container[str]) -> Sequence | None:
        """The first in the line of the tenant that has been served least."""
        tenants = [tenant for tenant in self._lines if tenant not in passed_over]
        return next(iter(self._lines[min(tenants, key=self._served.__getitem__)])) if tenants else None
