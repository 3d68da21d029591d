"""Reading text that is still arriving. Each method is a generator that yields whenever it needs more."""

from collections.abc import Callable, Generator, Sequence
from typing import TypeVar

Result = TypeVar("Result")
Reading = Generator[None, None, Result]
Sink = Callable[[str], None]

SPACE = " \t\r\n"


class Reader:
    def __init__(self) -> None:
        self.unread = ""
        self._space: list[str] = []  # comes before `unread`, and is kept apart so that a long run is searched once

    @property
    def held(self) -> str:
        return "".join(self._space) + self.unread

    def until(self, marks: Sequence[str], sink: Sink, trim: bool = False) -> Reading[str]:
        """Pass on the text before the first mark, less its trailing space if `trim`, and return that mark."""
        while True:
            end, mark = _find(self.unread, marks)
            before, self.unread = self.unread[:end], self.unread[end + len(mark) :]
            text = before.rstrip(SPACE) if trim else before
            if text or (self._space and not trim):
                sink("".join(self._space) + text)
                self._space.clear()
            if mark:
                self._space.clear()
                return mark
            if text != before:
                self._space.append(before[len(text) :])
            yield

    def collect(self, *marks: str) -> Reading[tuple[str, str]]:
        """The text before the first mark, and that mark."""
        texts: list[str] = []
        mark = yield from self.until(marks, texts.append)
        return "".join(texts), mark

    def take(self, count: int) -> Reading[str]:
        while len(self.unread) < count:
            yield
        taken, self.unread = self.unread[:count], self.unread[count:]
        return taken

    def skip_space(self) -> Reading[None]:
        while not (rest := self.unread.lstrip(SPACE)):
            self.unread = ""
            yield
        self.unread = rest

    def comes_next(self, marks: Sequence[str]) -> Reading[bool]:
        """Whether one of the marks is next, perhaps after space. Nothing is consumed."""
        while True:
            if (rest := self.unread.lstrip(SPACE)) != self.unread:
                self._space.append(self.unread.removesuffix(rest))
                self.unread = rest
            if rest.startswith(tuple(marks)):
                return True
            if not any(mark.startswith(rest) for mark in marks):
                return False
            yield


def _find(text: str, marks: Sequence[str]) -> tuple[int, str]:
    """The mark that is completed first, and where it starts. With none, the place from which one may be arriving."""
    if found := [(start + len(mark), start, mark) for mark in marks if (start := text.find(mark)) >= 0]:
        return min(found)[1:]
    settled = len(text)
    for mark in marks:
        start = text.find(mark[0], -len(mark))
        while start >= 0 and not mark.startswith(text[start:]):
            start = text.find(mark[0], start + 1)
        if 0 <= start < settled:
            settled = start
    return settled, ""
