"""Finding strings in text that arrives in pieces. No result depends on where the text is cut."""

from collections.abc import Sequence


def find_first(text: str, marks: Sequence[str], after: int = 0) -> tuple[int, str] | None:
    """The place and spelling of the mark that is completed first, counting only those that end past `after`."""
    first = None
    for mark in marks:
        start = text.find(mark, max(0, after - len(mark) + 1))
        if start >= 0 and (first is None or (start + len(mark), start) < (first[0] + len(first[1]), first[0])):
            first = start, mark
    return first


def settled_length(text: str, marks: Sequence[str]) -> int:
    """How much of the text cannot be the start of a mark that is still arriving."""
    return len(text) - max((_begun(text, mark, len(text)) for mark in marks), default=0)


def _begun(text: str, mark: str, most: int) -> int:
    """How much of the mark, short of all of it, the text ends with. It is known to be no more than `most`."""
    start = text.find(mark[0], max(0, len(text) - min(most, len(mark) - 1)))
    while start >= 0 and not mark.startswith(text[start:]):
        start = text.find(mark[0], start + 1)
    return len(text) - start if start >= 0 else 0


class StopStrings:
    """Passes text on up to the first stop string, holding back what might become one."""

    def __init__(self, stops: Sequence[str], keep: bool) -> None:
        self._stops = stops
        self._keep = keep  # the stop string itself is passed on too
        self._held = ""
        self._begun = [0] * len(stops)  # so that one stop string's held text is not searched again for every other
        self.found: str | None = None

    def feed(self, new: str, armed: bool = True) -> str:
        """A stop string that is completed while not `armed` is ordinary text."""
        text = self._held + new
        if armed and (match := find_first(text, self._stops, after=len(self._held))):
            start, self.found = match
            self._held = ""
            return text[:start] + (self.found if self._keep else "")
        self._begun = [_begun(text, stop, had + len(new)) for stop, had in zip(self._stops, self._begun, strict=True)]
        settled = len(text) - max(self._begun)
        self._held = text[settled:]
        return text[:settled]

    def flush(self) -> str:
        held, self._held = self._held, ""
        return held
