"""Reading text that is still arriving. Each method is a generator that yields whenever it needs more."""

from collections.abc import Callable, Generator, Sequence
from typing import TypeVar

from nextok.text.stops import find_first, settled_length

Result = TypeVar("Result")
Reading = Generator[None, None, Result]
Sink = Callable[[str], None]

SPACE = " \t\r\n"


class Reader:
    def __init__(self) -> None:
        self.unread = ""

    def until(self, marks: Sequence[str], sink: Sink, trim: bool = False) -> Reading[str]:
        """Pass on the text before the first mark, less its trailing space if `trim`, and return that mark."""
        while True:
            found = find_first(self.unread, marks)
            before = self.unread[: found[0] if found else settled_length(self.unread, marks)]
            if trim:
                before = before.rstrip(SPACE)
            if before:
                sink(before)
            if found:
                self.unread = self.unread[found[0] + len(found[1]) :]
                return found[1]
            self.unread = self.unread[len(before) :]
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
            rest = self.unread.lstrip(SPACE)
            if rest.startswith(tuple(marks)):
                return True
            if not any(mark.startswith(rest) for mark in marks):
                return False
            yield
