"""Stop strings in text that arrives in pieces. No result depends on where the text is cut."""

from bisect import bisect_right
from collections.abc import Sequence


class StopStrings:
    """Passes text on up to the first stop string, holding back what might become one.

    Each byte costs two calls into C, however many and long the strings are. They are compared as UTF-8, because Python
    compares strings whose characters differ in width one character at a time.
    """

    def __init__(self, stops: Sequence[str], keep: bool) -> None:
        self._stops = tuple(sorted(stop.encode() for stop in stops))
        self._initials = frozenset(stop[0] for stop in stops)
        self._keep = keep  # the stop string itself is passed on too
        self._held = b""
        self.found: str | None = None

    def feed(self, new: str, armed: bool = True) -> str:
        """A stop string that is completed while not `armed` is ordinary text."""
        if not self._held and self._initials.isdisjoint(new):
            return new
        text = self._held + new.encode()
        for end in range(len(self._held) + 1, len(text) + 1) if armed else ():
            if text.endswith(self._stops, 0, end):
                stop = max(filter(text[:end].endswith, self._stops), key=len)
                self.found, self._held = stop.decode(), b""
                return text[: end if self._keep else end - len(stop)].decode()
        settled = next(start for start in range(len(text) + 1) if self._may_grow(text[start:]))
        self._held = text[settled:]
        return text[:settled].decode()

    def flush(self) -> str:
        held, self._held = self._held, b""
        return held.decode()

    def _may_grow(self, text: bytes) -> bool:
        """Whether a longer stop string starts with this text. If any does, the next in sorted order does."""
        index = bisect_right(self._stops, text)
        return index < len(self._stops) and self._stops[index].startswith(text)
