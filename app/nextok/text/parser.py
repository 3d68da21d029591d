"""A reply's text as reasoning, answer and calls. The grammar has already made sure that calls are well formed."""

from functools import partial

from nextok.events import Kind, Part
from nextok.text.arguments import read_arguments
from nextok.text.layout import Layout
from nextok.text.markup import ToolFormat
from nextok.text.reader import SPACE, Reader, Reading


class Parser:
    """However the text is cut into pieces, the parts add up to the same."""

    def __init__(self, layout: Layout) -> None:
        self.thinking = False
        self.called = False
        self._layout = layout
        self._reader = Reader()
        self._parts: list[Part] = []
        self._reading = self._reply()
        next(self._reading)

    def feed(self, text: str) -> list[Part]:
        self._reader.unread += text
        next(self._reading, None)
        parts, self._parts = self._parts, []
        return parts

    def close(self, cut_short: bool) -> list[Part]:
        """What was held back in case it was the start of a mark."""
        held = self._reader.held
        if self.called or self.thinking or self._layout.must_call:
            return []
        # One character of a mark is likelier to be text; more of it, at the limit, is markup that was cut off.
        if cut_short and len(held.lstrip(SPACE)) > 1 and not self._layout.constrained:
            return []
        return [("text", held)] if held else []

    def _emit(self, kind: Kind, text: str) -> None:
        self._parts.append((kind, text))

    def _reply(self) -> Reading[None]:
        layout, reader, format = self._layout, self._reader, self._layout.tool_format
        answer = partial(self._emit, "text")
        if layout.thinking and (layout.starts_thinking or (yield from reader.comes_next([layout.thinking.opener]))):
            self.thinking = True
            if not layout.starts_thinking:
                yield from reader.collect(layout.thinking.opener)
            yield from reader.skip_space()
            yield from reader.until([layout.thinking.closer], partial(self._emit, "reasoning"), trim=True)
            self.thinking = False
            yield from reader.skip_space()
        if format and not (format.bare or layout.constrained):
            yield from reader.until([format.trigger], answer, trim=True)
            yield from self._calls(format)
        elif format and (yield from reader.comes_next(self._openings(format))):
            yield from reader.collect(format.trigger)
            yield from self._calls(format)
        else:
            yield from reader.until([], answer)

    def _openings(self, format: ToolFormat) -> list[str]:
        if format.bare and self._layout.constrained:  # an answer in JSON may start just as a call does
            return [format.head + name + format.middle for name in self._layout.functions]
        return [format.trigger]

    def _calls(self, format: ToolFormat) -> Reading[None]:
        self.called = True
        reader = self._reader
        yield from reader.take(len(format.head) - len(format.trigger))
        while True:
            name, _ = yield from reader.collect(format.middle)
            self._emit("call", name)
            yield from read_arguments(self._layout, name, reader, partial(self._emit, "arguments"))
            if format.rejoin is None:
                return
            yield from reader.collect(format.rejoin)
