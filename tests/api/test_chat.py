"""/v1/chat/completions through the openai SDK."""

import json
from concurrent.futures import ThreadPoolExecutor

import jsonschema
import openai
import pytest
from openai.types.chat import ChatCompletion, ChatCompletionChunk

from tests.schemas import SCHEMAS, Cat, Owner
from tests.text.templates import CALLS, REPLIES, TOOLS

QUESTION = [{"role": "user", "content": "What is the capital of France?"}]
THOUGHT = "<think>\nA plan.\n</think>\n\n"


def both_ways(server, **fields):
    """The whole reply, once the SDK's stream helper has been seen to build the same."""

    def comparable(completion):
        choices = []
        for choice in completion.choices:
            message, calls = choice.message, choice.message.tool_calls or []
            assert len({call.id for call in calls}) == len(calls)
            calls = [(call.function.name, call.function.arguments) for call in calls]
            reasoning = getattr(message, "reasoning_content", None)
            choices.append((message.content or "", reasoning, calls, choice.finish_reason, choice.logprobs))
        return choices, completion.usage.completion_tokens_details, completion.usage.total_tokens

    fields = {"model": "", "messages": QUESTION} | fields
    whole = ChatCompletion.model_validate(server.openai.chat.completions.create(**fields).to_dict())
    with server.openai.chat.completions.stream(**fields, stream_options={"include_usage": True}) as stream:
        for event in stream:
            if event.type == "chunk":
                ChatCompletionChunk.model_validate(event.chunk.to_dict())
        assert comparable(stream.current_completion_snapshot) == comparable(whole)
    return whole


def test_a_reply_runs_to_its_end(smol):
    reply = both_ways(smol, temperature=0, logprobs=True, top_logprobs=2, store=True, metadata={"a": "b"})
    [choice] = reply.choices
    assert ("Paris" in choice.message.content, choice.finish_reason) == (True, "stop")
    *entries, _ = choice.logprobs.content
    assert b"".join(bytes(entry.bytes) for entry in entries).decode() == choice.message.content
    assert all(len(entry.top_logprobs) == 2 and entry.top_logprobs[0].logprob == entry.logprob for entry in entries)
    assert reply.system_fingerprint.startswith("fp_")


def test_parts_the_developer_role_and_nulls(smol):
    def reply(messages, **fields):
        return smol.post("/v1/chat/completions", messages=messages, seed=1, **fields)["choices"]

    parts = [{"type": "text", "text": "One"}, {"type": "text", "text": "Two"}]
    varied = [{"role": "developer", "content": parts}, QUESTION[0] | {"name": None, "tool_calls": None}]
    nulls = dict.fromkeys(["model", "n", "stop", "tools", "tool_choice", "stream_options", "temperature", "audio"])
    plain = [{"role": "system", "content": "One\nTwo"}, *QUESTION]
    assert reply(varied, max_completion_tokens=3, **nulls) == reply(plain, max_tokens=3)


def test_several_choices(smol):
    reply = both_ways(smol, n=3, seed=5, temperature=2, max_tokens=5)
    assert len({choice.message.content for choice in reply.choices}) == 3


def test_a_final_message_is_continued(smol):
    messages = [*QUESTION, {"role": "assistant", "content": "The capital of France is"}]
    reply = smol.post(
        "/v1/chat/completions", messages=messages, continue_final_message=True, temperature=0, max_tokens=1
    )
    assert reply["choices"][0]["message"]["content"] == " Paris"


def test_the_parse_helper(smol):
    common = {"model": "small", "messages": QUESTION, "seed": 1}
    assert isinstance(
        smol.openai.chat.completions.parse(response_format=Owner, **common).choices[0].message.parsed, Owner
    )
    tools = [openai.pydantic_function_tool(Cat)]
    reply = smol.openai.chat.completions.parse(tools=tools, tool_choice="required", parallel_tool_calls=False, **common)
    [call] = reply.choices[0].message.tool_calls
    assert isinstance(call.function.parsed_arguments, Cat)


def test_json_object(scripted):
    reply = both_ways(scripted, response_format={"type": "json_object"}, extra_body=scripted.saying('{"a": [1]} and'))
    assert json.loads(reply.choices[0].message.content) == {"a": [1]}


def test_every_finished_reply_validates_and_is_the_same_alone(smol):
    def fill(schema, n=10):
        format = {"type": "json_schema", "json_schema": {"name": "record", "schema": schema}}
        messages = [{"role": "user", "content": "Reply in JSON."}]
        fields = {"messages": messages, "response_format": format, "n": n, "seed": 7, "max_tokens": 64}
        return smol.post("/v1/chat/completions", **fields)["choices"]

    with ThreadPoolExecutor(len(SCHEMAS)) as pool:
        replies = list(pool.map(fill, SCHEMAS))
    assert sum(map(len, replies)) == 200
    for schema, choices in zip(SCHEMAS, replies, strict=True):
        finished = [choice["message"]["content"] for choice in choices if choice["finish_reason"] == "stop"]
        assert finished, schema
        for content in finished:
            jsonschema.validate(json.loads(content), schema, format_checker=jsonschema.FormatChecker())
    assert fill(SCHEMAS[1], n=1) == replies[1][:1]


def test_reasoning_text_and_parallel_calls(scripted):
    reply = both_ways(scripted, tools=TOOLS, extra_body=scripted.saying(f"{THOUGHT}Let me see.\n{REPLIES['hermes']}"))
    [choice] = reply.choices
    assert (choice.message.reasoning_content, choice.message.content) == ("A plan.", "Let me see.")
    assert [(call.function.name, call.function.arguments) for call in choice.message.tool_calls] == CALLS
    assert (choice.finish_reason, reply.usage.completion_tokens_details.reasoning_tokens) == ("tool_calls", 7)


@pytest.mark.parametrize("max_tokens", [3, 20])
def test_a_call_cut_short(scripted, max_tokens):
    [choice] = both_ways(
        scripted, tools=TOOLS, max_tokens=max_tokens, extra_body=scripted.saying(REPLIES["hermes"])
    ).choices
    assert (choice.finish_reason, choice.message.content or "") == ("length", "")


def test_tool_choice_none_leaves_the_tools_out(smol):
    counts = [
        smol.post("/tokenize", messages=QUESTION, **fields) for fields in ({}, {"tools": TOOLS, "tool_choice": "none"})
    ]
    assert counts[0] == counts[1]


def test_a_reasoning_model_with_a_schema(scripted):
    said = scripted.saying(THOUGHT + '{"kind": "cat", "lives": 9}')
    reply = scripted.openai.chat.completions.parse(model="", messages=QUESTION, response_format=Cat, extra_body=said)
    assert (reply.choices[0].message.reasoning, reply.choices[0].message.parsed) == (
        "A plan.",
        Cat(kind="cat", lives=9),
    )


@pytest.mark.parametrize("fields", [{"reasoning_effort": "none"}, {"chat_template_kwargs": {"enable_thinking": False}}])
def test_thinking_can_be_switched_off(scripted, fields):
    tokens = scripted.post("/tokenize", messages=QUESTION, **fields)["tokens"]
    assert scripted.post("/detokenize", tokens=tokens)["prompt"].endswith("<think>\n\n</think>\n\n")
