"""Reading a call's arguments in the model's own syntax, and passing them on as JSON while they arrive."""

import json

import msgspec

from nextok.text.layout import Layout
from nextok.text.markup import GEMMA_QUOTE, XML_END, XML_KEY, XML_VALUE, XML_VALUE_END
from nextok.text.reader import Reader, Reading, Sink
from nextok.text.schemas import MemberTypes, type_of

PYTHON_LITERALS = {"True": "true", "False": "false", "None": "null"}  # how some XML templates spell these


def read_arguments(layout: Layout, function: str, reader: Reader, emit: Sink) -> Reading[None]:
    syntax = layout.tool_format and layout.tool_format.arguments
    if syntax == "xml":
        return _xml(layout.member_types[function], reader, emit)
    return _gemma(reader, emit) if syntax == "gemma" else _json(reader, emit)


def _json(reader: Reader, emit: Sink) -> Reading[None]:
    depth = 0
    while True:
        mark = yield from reader.until(("{", "}", '"'), emit)
        emit(mark)
        if mark == '"':
            while (yield from reader.until(('"', "\\"), emit)) == "\\":
                emit("\\" + (yield from reader.take(1)))
            emit('"')
        elif (depth := depth + (1 if mark == "{" else -1)) == 0:
            return


def _xml(member_types: MemberTypes, reader: Reader, emit: Sink) -> Reading[None]:
    """Strings are written raw, and other values as JSON."""
    emit("{")
    separator = ""
    while (yield from reader.collect(XML_KEY, XML_END))[1] == XML_KEY:
        key, _ = yield from reader.collect(XML_VALUE)
        emit(f"{separator}{_quoted(key)}: ")
        separator = ", "
        if (types := member_types.of(key)) == {"string"}:
            yield from _raw_string(reader, XML_VALUE_END, emit)
        else:
            text, _ = yield from reader.collect(XML_VALUE_END)
            emit(_typed(text, types))
    emit("}")


def _typed(text: str, types: set[str]) -> str:
    literal = PYTHON_LITERALS.get(text, text)
    if "string" not in types:
        return literal
    try:
        return literal if type_of(msgspec.json.decode(literal)) in types - {"string"} else _quoted(text)
    except (ValueError, RecursionError):
        return _quoted(text)


def _gemma(reader: Reader, emit: Sink) -> Reading[None]:
    """JSON, but with bare keys and raw strings. The opening brace has been read."""
    emit("{")
    brackets, at_key = ["{"], True
    while brackets:
        text, mark = yield from reader.collect(*((":", "}") if at_key else (GEMMA_QUOTE, *"{}[],")))
        if mark == GEMMA_QUOTE:
            yield from _raw_string(reader, GEMMA_QUOTE, emit)
        elif mark == ":":
            emit(f"{_quoted(text)}: ")
        else:
            emit(text + (", " if mark == "," else mark))
        if mark in ("{", "["):
            brackets.append(mark)
        elif mark in ("}", "]"):
            brackets.pop()
        at_key = mark in ("{", ",") and brackets[-1] == "{"


def _raw_string(reader: Reader, end: str, emit: Sink) -> Reading[None]:
    emit('"')
    yield from reader.until([end], lambda text: emit(_quoted(text)[1:-1]))
    emit('"')


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
