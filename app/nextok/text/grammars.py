"""A request's constraint and tools as one llguidance grammar, checked before anything is sent to the client."""

import json
from dataclasses import replace
from functools import lru_cache
from typing import Any

from llguidance import LLMatcher, LLParserLimits, regex_to_lark
from llguidance.gbnf_to_lark import any_to_lark

from nextok.errors import RequestError
from nextok.request import Constraint, Function
from nextok.text.argument_rules import (
    ANY,
    MAX_GRAMMAR_LENGTH,
    ArgumentRules,
    closed,
    json_rule,
    literal,
    with_fixed_spacing,
)
from nextok.text.layout import Layout
from nextok.text.markup import ToolFormat
from nextok.text.time_limit import check_time, time_limit

LIMITS = LLParserLimits(verbose_errors=False)
MAX_PROPERTIES = 2000  # of one object, since llguidance's time to compile it grows with their square
_SPACE = r"/[ \t\r\n]*/"


def reply_grammar(constraint: Constraint | None, layout: Layout | None) -> str | None:
    layout = layout or Layout()
    grammars = []
    if constraint:
        grammars.append(_answer(constraint))
        grammar = _checked(grammars, constraint.param)
        if not (layout.thinking or layout.tool_format):
            return grammar
    elif not layout.tool_format:
        return None
    _check_width([function.parameters for function in layout.functions.values()], "tools")
    try:
        with time_limit("turning the schemas into a grammar", "tools"):
            functions = {name: _enforceable(function) for name, function in layout.functions.items()}
            lark = _reply(replace(layout, functions=functions))
            _ = layout.member_types  # now, since the parser runs on the event loop and has no time limit
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError) as error:
        raise RequestError(f"a schema is malformed or not supported: {error}", "tools") from None
    return _checked([{"lark_grammar": lark}, *grammars], "tools")


def _answer(constraint: Constraint) -> dict[str, Any]:
    if constraint.regex is not None:
        if (len(constraint.regex) - len(constraint.regex.rstrip("\\"))) % 2:  # which the converter would drop
            raise RequestError("the regular expression ends in a lone backslash", constraint.param)
        lark = f"start: /{regex_to_lark(constraint.regex, 'd')}/"
    elif constraint.choice is not None:
        lark = f"start: CHOICE\nCHOICE: {' | '.join(map(literal, constraint.choice))}"
    elif constraint.grammar is not None:
        if len(constraint.grammar) > MAX_GRAMMAR_LENGTH:  # the converter is slow
            raise RequestError(f"the grammar has more than {MAX_GRAMMAR_LENGTH} characters", constraint.param)
        try:
            lark = any_to_lark(constraint.grammar)
        except Exception as error:  # the converter has no exception type of its own
            raise RequestError(f"the grammar is neither Lark nor GBNF: {error}", constraint.param) from None
    else:
        schema = {"type": "object"} if constraint.json_schema is None else constraint.json_schema
        _check_width([schema], constraint.param)
        return {"name": "answer", "json_schema": with_fixed_spacing(schema)}
    return {"name": "answer", "lark_grammar": lark}


def _enforceable(function: Function) -> Function:
    """llguidance's lenient mode skips unknown keywords, but not a pattern that looks ahead, as Zod's for email does."""

    def pruned(schema: Any) -> Any:
        if isinstance(schema, list):
            return list(map(pruned, schema))
        if not isinstance(schema, dict):
            return schema
        kept = {key: value if key in ("const", "enum") else pruned(value) for key, value in schema.items()}
        if isinstance(pattern := kept.get("pattern"), str):
            check_time()
            alone = json.dumps({"grammars": [{"json_schema": {"type": "string", "pattern": pattern}}]})
            if LLMatcher.validate_grammar_with_warnings(alone, limits=LIMITS)[0]:
                del kept["pattern"]
        return kept

    return function if function.strict else function.model_copy(update={"parameters": pruned(function.parameters)})


def _reply(layout: Layout) -> str:
    """llguidance's lexer is greedy and never backtracks, so free text must rule out whatever else may start there."""
    format, thinking = layout.tool_format, layout.thinking
    lines, thought, free = [], "", ANY
    if thinking:
        opener = "" if layout.starts_thinking else literal(thinking.opener)
        lines.append(f"thought[lazy]: {opener} {ANY} {literal(thinking.closer)}")
        thought = r"(thought /\n{1,2}/?)" + ("?" if opener else "")
        free += f" & ~({_SPACE} {literal(thinking.opener)} {ANY})"
    if format is None:
        answers = "@answer"
    else:
        lines += _calls(layout, format)
        calls = f"{literal(format.head)} calls"
        if layout.must_call:
            answers = calls
        elif layout.constrained and format.bare:
            answers = " | ".join(["@answer", *_calls_as_json(layout)])
        elif layout.constrained:
            answers = f"@answer | {calls}"
        elif format.bare:
            lines.append(f"TEXT: {free} & ~({_SPACE} {literal(format.trigger)} {ANY})")
            lines.append(rf"HEAD: /\n{{0,2}}/ {literal(format.head)}")
            answers = "TEXT | HEAD calls"
        else:
            lines += [f"TEXT: {free}", f"PROSE: {free} & ({ANY} {literal(format.trigger)})", "prose[lazy]: PROSE"]
            answers = f"TEXT | prose {literal(format.head.removeprefix(format.trigger))} calls"
    return "\n".join([f"start: {thought} ({answers})", *lines])


def _calls(layout: Layout, format: ToolFormat) -> list[str]:
    lines, calls, room = [], [], MAX_GRAMMAR_LENGTH
    for number, function in enumerate(layout.functions.values()):
        rules = ArgumentRules(f"tool{number}", function.parameters, function.strict, room)
        calls.append(f"{literal(function.name + format.middle)} {rules.arguments(format.arguments)}")
        lines += rules.lines
        room -= sum(map(len, rules.lines))
    more = f"({literal(format.rejoin)} call)*" if format.rejoin and layout.parallel else ""
    return [f"calls: call {more} {literal(format.tail)}", f"call: {' | '.join(calls)}", *lines]


def _calls_as_json(layout: Layout) -> list[str]:
    """Bare calls, spelled with the same lexemes as the JSON answer that they compete with."""
    calls = []
    for function in layout.functions.values():
        arguments = closed(function.parameters)
        properties = {"name": {"const": function.name}, "parameters": arguments}
        schema = closed({"properties": properties, "required": [*properties]})
        calls.append(json_rule(schema, arguments, function.strict))
    return calls


def _check_width(schemas: list[Any], param: str) -> None:
    unread = [*schemas]
    while unread:
        value = unread.pop()
        if isinstance(value, list):
            unread += value
        elif isinstance(value, dict):
            for names in (value.get("properties"), value.get("required")):
                if isinstance(names, dict | list) and len(names) > MAX_PROPERTIES:
                    raise RequestError(f"an object has {len(names)} properties; the most is {MAX_PROPERTIES}", param)
            unread += value.values()


def _checked(grammars: list[dict[str, Any]], param: str) -> str:
    grammar = json.dumps({"grammars": grammars})
    if len(grammar) > MAX_GRAMMAR_LENGTH:
        raise RequestError(f"the grammar would have {len(grammar)} characters; the most is {MAX_GRAMMAR_LENGTH}", param)
    if fault := _fault(grammar):
        raise RequestError(f"cannot be compiled: {fault}", param)
    return grammar


@lru_cache(maxsize=32)
def _fault(grammar: str) -> str:
    failed, messages = LLMatcher.validate_grammar_with_warnings(grammar, limits=LIMITS)
    return messages[0].strip().partition("\n")[0][:500] if failed else ""
