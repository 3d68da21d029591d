"""Which units of the cache each sequence holds, and what it can take over from the sequences before it.

Every model has pages for its whole sequence. Sliding layers have pages of their own, which a sequence gives back as
they leave the window. Recurrent layers have one state per sequence, and snapshots of it at some pages' edges.
"""

from nextok.engine.holdings import Holdings
from nextok.engine.pages import PagePool, page_hash
from nextok.engine.sequence import Sequence
from nextok_model.integers import ceil_div
from nextok_model.options import ModelInfo
from nextok_model.step import Recurrence

Units = list[tuple[PagePool, list[int]]]  # of any kind of cache

# A template often rewrites the last few tokens of a prompt in the next turn, so its snapshot is taken before them.
_UNSETTLED = 8


class Cache:
    def __init__(self, info: ModelInfo) -> None:
        self.pages = PagePool(info.pages)
        self.window_pages = PagePool(info.window_pages)
        self.states = PagePool(info.states)
        self._size = info.page_size
        self._window = info.window
        self._max_rows = info.max_rows
        self._shares = not info.whole_prompts

    @property
    def usage(self) -> float:
        return max(1 - pool.free / pool.size for pool in (self.pages, self.window_pages, self.states) if pool.size)

    def has_spare(self, pages: int) -> bool:
        return self.pages.free >= pages and (not self._window or self.window_pages.free >= pages)

    def shortfall(self, sequences: list[Sequence], spare: int) -> int:
        """The pages that are lacking for the rest of all these sequences' known tokens, with some left over."""
        pages = window_pages = spare
        for sequence in sequences:
            needed = ceil_div(sequence.length, self._size) - len(sequence.held.pages)
            in_window = len(sequence.held.window_pages) - sequence.held.window_start
            pages += needed
            window_pages += min(needed, ceil_div(self._window + self._max_rows, self._size) + 1 - in_window)
        return max(0, pages - self.pages.free, window_pages - self.window_pages.free if self._window else 0)

    @property
    def has_seat(self) -> bool:
        return not self.states.size or self.states.free > 0

    def cached_length(self, sequence: Sequence) -> int:
        """About how far `match` would skip now."""
        pages = 0
        while self._shares and (pages + 1) * self._size <= sequence.reusable:
            if self._hash(sequence, pages) not in self.pages:
                break
            pages += 1
        return pages * self._size

    def reserve(self, sequence: Sequence, tokens: int) -> bool:
        """Hold what a sequence needs to compute up to this length, if there is room."""
        needed = ceil_div(tokens, self._size) - len(sequence.held.pages)
        if needed > 0 and not self.has_spare(needed):
            return False
        for _ in range(needed):
            sequence.held.pages.append(self.pages.reserve())
            if self._window:
                sequence.held.window_pages.append(self.window_pages.reserve())
        return True

    def fork(self, sequence: Sequence, position: int, retiring: Units) -> Holdings | None:
        """The pages of a branch at this position, if there is room. Its own last ones are added to `retiring`."""
        if not self.has_spare(1):
            return None
        shared = position // self._size
        held = Holdings([], sequence.held.pages[:shared], window_pages=sequence.held.window_pages[:shared])
        for pool, table in ((self.pages, held.pages), (self.window_pages, held.window_pages)):
            if pool.size:
                table.append(pool.reserve())
                retiring.append((pool, [table[-1]]))
        return held

    def seat(self, sequence: Sequence) -> None:
        if self.states.size:
            sequence.held.state = self.states.reserve()

    def match(self, sequence: Sequence) -> None:
        """Skip as far as every kind of cache has what some sequence has already computed."""
        held = sequence.held
        if not self._shares or sequence.computed % self._size:
            return
        if sequence.in_flight and (self._window or self.states.size):  # its step still needs what skipping gives back
            return
        start = end = known = len(held.pages)
        gap = -1  # the last page that sliding layers lack
        while (known + 1) * self._size <= sequence.reusable and (digest := self._hash(sequence, known)) in self.pages:
            gap = known if self._window and digest not in self.window_pages else gap
            known += 1
            if gap < self._first_visible(known * self._size) and (not self.states.size or digest in self.states):
                end = known
        # Where this sequence parts from an earlier one, later ones are likely to part as well.
        held.fork = known * self._size
        if end == start:
            return
        held.pages.extend(self.pages.match(held.hashes[page + 1]) for page in range(start, end))
        sequence.computed = end * self._size
        held.published = end
        if self._window:
            visible = max(start, self._first_visible(sequence.computed))
            found = [self.window_pages.match(held.hashes[page + 1]) for page in range(visible, end)]
            if visible > start:
                self.window_pages.release(held.window_pages[held.window_start :].tolist())
                held.window_start = visible
            held.window_pages.extend([0] * (visible - start) + found)
            self.slide(sequence, sequence.computed)
        if self.states.size:
            self.states.release([] if held.snapshot is None else [held.snapshot])
            held.snapshot = self.states.match(held.hashes[end])

    def snapshot_points(self, sequence: Sequence, end: int) -> list[int]:
        """The positions after `computed` and up to `end` at which the recurrent state is worth keeping."""
        if not (self.states.size and self._shares):
            return []
        prompt = len(sequence.request.prompt)
        points = {sequence.held.fork, (prompt - 1 - _UNSETTLED) // self._size * self._size}
        if (latest := end // self._size * self._size) > prompt:
            points.add(latest)
        return sorted(point for point in points if sequence.computed < point <= end)

    def recurrence(self, sequence: Sequence, count: int, retiring: Units) -> Recurrence | None:
        """For a sequence's next `count` tokens. What only their step needs is added to `retiring`."""
        held = sequence.held
        if held.state is None:
            return None
        source = held.state if sequence.computed else -1
        if held.snapshot is not None:
            source = held.snapshot
            held.snapshot = None
            retiring.append((self.states, [source]))
        for point in self.snapshot_points(sequence, sequence.computed + count):
            if point <= len(sequence.tokens) and self._hash(sequence, point // self._size - 1) in self.states:
                continue
            if point > len(sequence.request.prompt):  # of the snapshots along a reply, only the latest is of use
                self.states.forget(held.latest_snapshot)
            if self.states.free:
                retiring.append((self.states, [snapshot := self.states.reserve()]))
                held.unpublished.append((point, snapshot))
                return Recurrence(source, held.state, count, snapshot, point - sequence.computed)
        return Recurrence(source, held.state, count)

    def publish(self, sequence: Sequence) -> None:
        held = sequence.held
        while self._shares and (held.published + 1) * self._size <= min(sequence.computed, len(sequence.tokens)):
            digest = self._hash(sequence, held.published)
            self.pages.publish(held.pages[held.published], digest)
            if self._window:
                self.window_pages.publish(held.window_pages[held.published], digest)
            held.published += 1
        while held.unpublished and held.unpublished[0][0] <= len(sequence.tokens):
            point, snapshot = held.unpublished.pop(0)
            self.states.publish(snapshot, held.hashes[point // self._size])
            if point > len(sequence.request.prompt):
                held.latest_snapshot = held.hashes[point // self._size]

    def slide(self, sequence: Sequence, position: int) -> None:
        """Give back the pages that no token from this position on can see."""
        held = sequence.held
        if self._window and (visible := self._first_visible(position)) > held.window_start:
            self.window_pages.release(held.window_pages[held.window_start : visible].tolist())
            held.window_start = visible

    def take_back(self, sequence: Sequence) -> Units:
        """All that a sequence holds. It will have to start again."""
        units = self.units(sequence)
        held = sequence.held
        # With new tables, since a span that is yet to be submitted may hold the old ones.
        sequence.held = Holdings(held.hashes, fork=held.fork, latest_snapshot=held.latest_snapshot)
        sequence.computed = 0
        return units

    def units(self, sequence: Sequence) -> Units:
        held = sequence.held
        return [
            (self.pages, held.pages.tolist()),
            (self.window_pages, held.window_pages[held.window_start :].tolist()),
            (self.states, [state for state in (held.state, held.snapshot) if state is not None]),
        ]

    def _first_visible(self, position: int) -> int:
        return max(0, position + 1 - self._window) // self._size if self._window else 0

    def _hash(self, sequence: Sequence, index: int) -> bytes:
        held = sequence.held
        for page in range(len(held.hashes) - 1, index + 1):
            tokens = sequence.tokens[page * self._size : (page + 1) * self._size]
            held.hashes.append(page_hash(held.hashes[-1], tokens))
        return held.hashes[index + 1]


def release(units: Units) -> None:
    for pool, numbers in units:
        pool.release(numbers)
