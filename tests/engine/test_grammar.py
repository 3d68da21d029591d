"""Grammars as the engine sees them: whatever a mask allows must parse and validate."""

import json
import random
import re

import jsonschema
import numpy as np
import pytest

from nextok.engine.grammar import Grammars
from nextok.errors import RequestError
from nextok.events import Delta
from nextok.request import Constraint, Conversation
from nextok.text.chat import ChatFormat
from nextok.text.grammars import reply_grammar
from nextok.text.layout import Layout
from nextok.text.markup import THINKING, XML_VALUE_END
from nextok.text.parser import Parser
from nextok.text.template import ChatTemplate
from nextok.text.tokenizer import Tokenizer
from nextok_model.errors import NextokError
from tests.schemas import SCHEMAS, record
from tests.text.templates import REPLIES, TEMPLATES, TOOLS
from tests.text.vocabularies import sentencepiece

STOP = 2
FLAG = Constraint(json=record(flag={"type": "boolean"}))


class Model:
    """Writes what it is told to, or anything that the grammar allows."""

    def __init__(self, folder):
        self.tokenizer = Tokenizer(folder)
        self.grammars = Grammars(str(folder), self.tokenizer.size)
        self.formats = {name: ChatFormat(ChatTemplate(text, self.tokenizer, {})) for name, text in TEMPLATES.items()}
        closers = ['"', "}", "]", ",", "\n", ":", '<|"|>', "</think>"]
        self.closers = [STOP, *(self.tokenizer.encode(text)[-1] for text in closers)]
        self.value_end = self.tokenizer.encode_fragment(XML_VALUE_END)

    def layout(self, name, tools=TOOLS, constrained=False, **fields):
        conversation = Conversation(messages=[{"role": "user"}], tools=tools, **fields)
        return self.formats[name].render(conversation, constrained)[1]

    def matcher(self, constraint=None, layout=None, stop_ids=(STOP,)):
        return self.grammars.compile(reply_grammar(constraint, layout), list(stop_ids))

    def can_write(self, text, constraint=None, layout=None):
        matcher, tokens = self.matcher(constraint, layout), self.tokenizer.encode(text)
        return matcher.allowed(tokens) == len(tokens) and STOP in allowed(matcher.mask(tokens))

    def ramble(self, matcher, seed):
        draw, written = random.Random(seed), b""
        for _ in range(2000):
            if draw.random() < 0.3 and matcher.allowed(self.value_end) == len(self.value_end):
                for token in self.value_end:
                    matcher.advance(token)
                written += XML_VALUE_END.encode()
            options = allowed(matcher.mask([]))
            closers = np.intersect1d(self.closers, options) if draw.random() < 0.5 else []
            token = int(draw.choice(list(closers)) if len(closers) else options[draw.randrange(len(options))])
            if token != STOP:
                matcher.advance(token)
                written += self.tokenizer.visible_pieces[token]
            if token == STOP or matcher.done:
                return written.decode()
        raise AssertionError(f"no end to {written}")


def allowed(mask):
    return np.flatnonzero(np.unpackbits(mask.view(np.uint8), bitorder="little"))


@pytest.fixture(scope="module")
def model(marked_folder):
    return Model(marked_folder)


@pytest.mark.parametrize("schema", SCHEMAS)
def test_any_answer_validates(model, schema):
    for seed in range(3):
        answer = model.ramble(model.matcher(Constraint(json=schema)), seed)
        jsonschema.validate(json.loads(answer), schema, format_checker=jsonschema.FormatChecker())


@pytest.mark.parametrize("name", TEMPLATES)
def test_any_call_parses_and_validates(model, name):
    for number, schema in enumerate(SCHEMAS):
        tools = [{"function": {"name": "f", "parameters": schema}}]
        layout = model.layout(name, tools, tool_choice="required", parallel_tool_calls=number % 2 == 0)
        text = model.ramble(model.matcher(None, layout), number)
        reply = Delta(0, Parser(layout).feed(text))
        assert reply.calls, text
        for function, arguments in reply.calls:
            assert function == "f"
            jsonschema.validate(json.loads(arguments), schema, format_checker=jsonschema.FormatChecker())


@pytest.mark.parametrize("name", TEMPLATES)
def test_a_model_is_free_until_a_call_starts(model, name):
    call, auto = REPLIES[name], model.layout(name)
    for text in ("", "Just text with <b> and [c].\n", call, f"<think>{auto.tool_format.trigger}?</think>\n\n{call}"):
        assert model.can_write(text, None, auto), text
    assert model.can_write(f"Let me see.\n{call}", None, auto)
    for wrong in (call.replace("weather", "climate"), call.replace("3", "x"), call.replace("city", "town"), call + "!"):
        assert not model.can_write(wrong, None, auto), wrong
    assert not model.can_write(call[:-1], None, auto)


@pytest.mark.parametrize("name", TEMPLATES)
def test_tool_choice(model, name):
    call = REPLIES[name]
    assert model.can_write(call, None, model.layout(name, tool_choice="required"))
    assert not model.can_write("No.", None, model.layout(name, tool_choice="required"))
    assert not model.can_write(call, None, model.layout(name, tool_choice={"name": "clock"}))
    assert model.can_write(call, None, model.layout(name, parallel_tool_calls=False)) == (name == "llama")
    either = model.layout(name, constrained=True)
    assert [model.can_write(text, FLAG, either) for text in (call, '{"flag": true}', "No.")] == [True, True, False]


def test_reasoning_is_free_and_the_answer_is_not(model):
    may, must = Layout(THINKING[0]), Layout(THINKING[0], starts_thinking=True)
    assert model.can_write('<think>\n{anything\n</think>\n\n{"flag": true}', FLAG, may)
    assert model.can_write('{"flag": true}', FLAG, may)
    assert model.can_write('Hm.</think>{"flag": true}', FLAG, must)
    assert not model.can_write('{"flag": true}', FLAG, must)
    assert not model.can_write("Hm.</think>true", FLAG, must)


def test_whitespace_is_bounded_whatever_the_schema_asks(model):
    loose = Constraint(json=FLAG.json_schema | {"x-guidance": {"whitespace_pattern": r"\s*"}})
    assert model.can_write('{"flag": true}', loose)
    assert not model.can_write('{\n\n"flag": true}', loose)


@pytest.mark.parametrize(
    ("fields", "pattern"),
    [
        ({"regex": r"[a-c]{2}/\d\d?"}, r"[a-c]{2}/\d\d?"),
        ({"choice": ["yes", "yes, sir", 'a "b"', "né 😀"]}, 'yes|yes, sir|a "b"|né 😀'),
        ({"choice": ["a<|im_end|>"]}, r"a<\|im_end\|>"),
        ({"grammar": 'start: "(" start ")" | "x"'}, r"\(*x\)*"),
        ({"grammar": 'root ::= "n=" [0-9]'}, r"n=\d"),
    ],
)
def test_other_constraints(model, fields, pattern):
    for seed in range(5):
        assert re.fullmatch(pattern, model.ramble(model.matcher(Constraint(**fields)), seed))
        thought = model.ramble(model.matcher(Constraint(**fields), Layout(THINKING[0], starts_thinking=True)), seed)
        assert re.fullmatch(pattern, thought.partition("</think>")[2].lstrip("\n"))


@pytest.mark.parametrize(
    "fields",
    [
        {"json": {"type": "nonsense"}},
        {"json": {"$ref": "#/$defs/missing"}},
        {"json": {"type": "array", "uniqueItems": True}},
        {"json": {"type": "integer", "minimum": 2, "maximum": 1}},
        {"json": {"not": {"type": "string"}, "x-guidance": {"lenient": True}}},
        {"regex": "(unclosed"},
        {"regex": "(?=a)"},
        {"grammar": "start: missing"},
        {"grammar": "root ::= ("},
        {"choice": ["a" * 2**20]},
    ],
)
def test_a_broken_or_unsupported_constraint_is_refused(fields):
    with pytest.raises(RequestError, match="structured_outputs"):
        reply_grammar(Constraint(**fields), None)


@pytest.mark.parametrize("name", TEMPLATES)
@pytest.mark.parametrize("broken", [{"type": "nonsense"}, {"$ref": "#/$defs/missing"}, 3])
def test_a_broken_tool_is_refused(model, name, broken):
    layout = model.layout(name, [{"function": {"name": "f", "parameters": record(x=broken)}}])
    with pytest.raises(RequestError, match="tools"):
        reply_grammar(None, layout)


def test_a_draft_leaves_the_matcher_as_it_was(model):
    tokens = model.tokenizer.encode('{"flag": true}')
    drafting, stepping = model.matcher(FLAG), model.matcher(FLAG)
    assert drafting.forced() == tokens[: len(drafting.forced())] != []
    assert drafting.allowed([*tokens[:2], tokens[0]]) == 2
    for count, token in enumerate(tokens):
        assert not stepping.done
        mask = drafting.mask(tokens[:count])
        assert (mask.dtype, mask.shape) == (np.int32, (-(-model.tokenizer.size // 32),))
        assert np.array_equal(mask, stepping.mask([]))
        stepping.advance(token)
    assert stepping.done
    assert list(allowed(drafting.mask(tokens))) == list(allowed(stepping.mask([]))) == [STOP]
    assert not drafting.done
    assert np.array_equal(drafting.mask([]), model.matcher(FLAG).mask([]))


@pytest.mark.parametrize("fields", [{"regex": "[0-9]{2}"}, {"choice": ["12"]}, {"json": {"enum": [12]}}])
def test_a_grammar_ends_without_a_stop_id(model, fields):
    matcher = model.matcher(Constraint(**fields), stop_ids=[])
    for token in model.tokenizer.encode("12"):
        matcher.advance(token)
    assert matcher.done
    assert len(allowed(matcher.mask([]))) == 1


def test_a_stop_id_cannot_cut_a_grammar_short(model):
    [one] = model.tokenizer.encode("1")
    matcher = model.matcher(Constraint(regex="[12]{2,3}"), stop_ids=[one])
    assert one not in allowed(matcher.mask([]))
    assert one in allowed(matcher.mask(model.tokenizer.encode("22")))


def test_a_failed_matcher_never_offers_a_stop(model):
    matcher = model.matcher(FLAG, stop_ids=[0, STOP])
    with pytest.raises(NextokError, match="grammar"):
        matcher.advance(model.tokenizer.encode("no")[0])
    assert not matcher.done
    assert list(allowed(matcher.mask([]))) == [1]


def test_a_sentencepiece_vocabulary(tmp_path):
    model = Model(sentencepiece(tmp_path))
    for number, schema in enumerate(SCHEMAS):
        jsonschema.validate(json.loads(model.ramble(model.matcher(Constraint(json=schema)), number)), schema)
