"""The marks that models put around reasoning and tool calls."""

from dataclasses import dataclass
from typing import Literal

Syntax = Literal["json", "xml", "gemma"]


@dataclass(frozen=True)
class Thinking:
    opener: str
    closer: str


@dataclass(frozen=True)
class ToolFormat:
    """Calls read `head NAME middle ARGUMENTS (rejoin NAME middle ARGUMENTS)* tail`."""

    trigger: str  # the start of `head`: once it is written, the reply is committed to a call
    head: str
    middle: str
    rejoin: str | None  # None where a reply holds one call at most
    tail: str
    arguments: Syntax = "json"

    @property
    def bare(self) -> bool:
        """The call is plain JSON with no mark, so it counts as one only at the start of a reply."""
        return self.trigger.startswith("{")


THINKING = (
    Thinking("<think>", "</think>"),
    Thinking("[THINK]", "[/THINK]"),
    Thinking("<|channel>thought", "<channel|>"),
)

HERMES = ToolFormat(
    trigger="<tool_call>",
    head='<tool_call>\n{"name": "',
    middle='", "arguments": ',
    rejoin='}\n</tool_call>\n<tool_call>\n{"name": "',
    tail="}\n</tool_call>",
)
QWEN_XML = ToolFormat(
    trigger="<tool_call>",
    head="<tool_call>\n<function=",
    middle=">\n",
    rejoin="\n</tool_call>\n<tool_call>\n<function=",
    tail="\n</tool_call>",
    arguments="xml",
)
GEMMA = ToolFormat(
    trigger="<|tool_call>",
    head="<|tool_call>call:",
    middle="{",
    rejoin="<tool_call|><|tool_call>call:",
    tail="<tool_call|>",
    arguments="gemma",
)
MISTRAL = ToolFormat(trigger="[TOOL_CALLS]", head="[TOOL_CALLS]", middle="[ARGS]", rejoin="[TOOL_CALLS]", tail="")
MISTRAL_LIST = ToolFormat(
    trigger="[TOOL_CALLS]", head='[TOOL_CALLS][{"name": "', middle='", "arguments": ', rejoin='}, {"name": "', tail="}]"
)
LLAMA = ToolFormat(trigger='{"name": "', head='{"name": "', middle='", "parameters": ', rejoin=None, tail="}")
TOOL_FORMATS = (HERMES, QWEN_XML, GEMMA, MISTRAL, MISTRAL_LIST, LLAMA)

GEMMA_QUOTE = '<|"|>'
XML_KEY, XML_VALUE, XML_VALUE_END, XML_END = "<parameter=", ">\n", "\n</parameter>\n", "</function>"

# Control tokens that are part of these marks. They are decoded and constrained as the text that they spell, so that
# parsers and grammars deal in text alone, whichever marks a vocabulary has tokens for.
MARK_TOKENS = frozenset(
    {"<think>", "</think>", "[THINK]", "[/THINK]", "<|channel>", "<channel|>"}
    | {"<tool_call>", "</tool_call>", "<|tool_call>", "<tool_call|>", GEMMA_QUOTE, "[TOOL_CALLS]", "[ARGS]"}
)
