"""/v1/messages through the anthropic SDK."""

import json

import pydantic
import pytest
from anthropic.types import Message, RawMessageStreamEvent

from tests.schemas import Colour
from tests.text.templates import CALLS, CLOCK, REPLIES, WEATHER

QUESTION = [{"role": "user", "content": "What is the capital of France?"}]
TOOLS = [{"name": "weather", "description": WEATHER["description"], "input_schema": WEATHER["parameters"]}, CLOCK]
GREEDY = {"temperature": 0}
EVENT = pydantic.TypeAdapter(RawMessageStreamEvent)


def both_ways(server, **fields):
    """The whole message, once the SDK's stream helper has been seen to build the same."""

    def comparable(message):
        blocks = [block.model_dump(exclude={"id", "parsed_output"}) for block in message.content]
        prompt = message.usage.input_tokens + message.usage.cache_read_input_tokens
        return blocks, message.stop_reason, message.stop_sequence, prompt, message.usage.output_tokens

    fields = {"model": "", "messages": QUESTION, "max_tokens": 32_000} | fields
    whole = Message.model_validate(server.anthropic.messages.create(**fields).to_dict())
    for event in server.anthropic.messages.create(**fields, stream=True):
        EVENT.validate_python(event.to_dict())
    with server.anthropic.messages.stream(**fields) as stream:
        assert comparable(stream.get_final_message()) == comparable(whole)
    return whole


def test_a_reply_and_its_count(smol):
    message = both_ways(smol, system="Be brief.", extra_body=GREEDY)
    assert ("Paris" in message.content[0].text, message.stop_reason) == (True, "end_turn")
    counted = smol.anthropic.messages.count_tokens(model="small", system="Be brief.", messages=QUESTION)
    assert counted.input_tokens == message.usage.input_tokens + message.usage.cache_read_input_tokens


def test_a_stop_sequence_and_a_prefill(smol):
    messages = [{"role": "user", "content": "Count to ten."}, {"role": "assistant", "content": "One, two, three,"}]
    message = both_ways(smol, messages=messages, stop_sequences=[", six"], extra_body=GREEDY)
    assert (message.content[0].text, message.stop_reason, message.stop_sequence) == (
        " four, five",
        "stop_sequence",
        ", six",
    )


def test_the_parse_helper(smol):
    class Verdict(pydantic.BaseModel):
        colour: Colour
        sure: bool

    fields = {"model": "small", "max_tokens": 100, "messages": QUESTION, "output_format": Verdict}
    assert isinstance(smol.anthropic.messages.parse(**fields).parsed_output, Verdict)


def test_thinking_text_and_calls(scripted):
    said = scripted.saying(f"<think>\nA plan.\n</think>\n\nLet me see.\n{REPLIES['hermes']}")
    message = both_ways(scripted, tools=TOOLS, thinking={"type": "enabled", "budget_tokens": 1024}, extra_body=said)
    thinking, text, *calls = message.content
    assert (thinking.thinking, text.text, message.stop_reason) == ("A plan.", "Let me see.", "tool_use")
    assert [(call.name, call.input) for call in calls] == [(name, json.loads(arguments)) for name, arguments in CALLS]


def test_a_call_cut_short(scripted):
    message = both_ways(scripted, tools=TOOLS, max_tokens=20, extra_body=scripted.saying(REPLIES["hermes"]))
    assert ([block.type for block in message.content], message.stop_reason) == (["tool_use"], "max_tokens")


@pytest.mark.parametrize(("stuck", "max_tokens"), [("1", 4500), ("[", 400)])
def test_a_call_that_runs_on_until_it_is_cut_short(scripted, stuck, max_tokens):
    said = scripted.saying(f'<tool_call>\n{{"name": "f", "arguments": {{"a": 1, "n": {stuck * 5000}')
    fields = {"messages": QUESTION, "tools": [{"name": "f", "input_schema": {}}], "max_tokens": max_tokens}
    reply = scripted.post("/v1/messages", **fields, **said)
    assert (reply["content"][0]["input"], reply["stop_reason"]) == ({"a": 1}, "max_tokens")


def test_what_claude_code_sends(scripted):
    def request(billing, screenshot):
        system = [{"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}}]
        result = {"type": "tool_result", "tool_use_id": "a", "content": [screenshot]}
        messages = [
            *QUESTION,
            {"role": "assistant", "content": [{"type": "tool_use", "id": "a", "name": "clock", "input": {}}]},
            {"role": "user", "content": [result, {"type": "text", "text": "Go on."}]},
            {"role": "system", "content": "A reminder."},
        ]
        loose = {"type": "object", "properties": {"url": {"format": "uri-template"}}, "propertyNames": {"minLength": 1}}
        tools = [
            *TOOLS,
            {"name": "fetch", "input_schema": loose},
            {"type": "web_search_20250305", "name": "web_search"},
        ]
        fields = {"system": billing + system, "messages": messages, "tools": tools, "context_management": {"edits": []}}
        reply = scripted.post("/v1/messages?beta=true", max_tokens=32_000, **fields, **scripted.saying("Done."))
        return reply["content"], reply["usage"]["input_tokens"] + reply["usage"]["cache_read_input_tokens"]

    billing = [{"type": "text", "text": "x-anthropic-billing-header: cc_version=1"}]
    replaced = {"type": "text", "text": "[image left out: this model reads only text]"}
    assert request(billing, {"type": "image", "source": {}}) == request([], replaced)
