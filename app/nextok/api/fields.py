"""The fields that every generating route shares, and those of other servers that it refuses."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from nextok.errors import RequestError
from nextok.request import Constraint, Parameters, Shape

# Fields of other servers that would change the reply and that we do not implement, each with the values that don't.
_REFUSED: dict[str, tuple[object, ...]] = {
    **dict.fromkeys(("audio", "web_search_options", "chat_template", "truncate_prompt_tokens", "prompt_logprobs"), ()),
    **dict.fromkeys(("guided_json", "guided_regex", "guided_choice", "guided_grammar", "json_schema"), ()),
    **dict.fromkeys(("prompt_embeds", "allowed_token_ids", "previous_response_id", "conversation"), ()),
    **dict.fromkeys(("functions", "bad_words", "documents", "logits_processors", "mcp_servers", "lora"), ([],)),
    **dict.fromkeys(("use_beam_search", "background", "mirostat", "dry_multiplier", "xtc_probability", "top_a"), (0,)),
    **dict.fromkeys(("best_of", "typical_p", "length_penalty", "repeat_penalty"), (1,)),
    **dict.fromkeys(("suffix", "grammar"), ("",)),
    "function_call": ("none",),
    "modalities": (["text"],),
    "truncation": ("disabled",),
}
_ADVICE = {
    **dict.fromkeys(("previous_response_id", "conversation"), "nothing is stored, so send the whole conversation"),
    **dict.fromkeys(("guided_json", "guided_regex", "guided_choice", "guided_grammar"), "use structured_outputs"),
    **dict.fromkeys(("json_schema", "grammar"), "use structured_outputs"),
    **dict.fromkeys(("functions", "function_call"), "use tools"),
    "repeat_penalty": "use repetition_penalty",
    "prompt_logprobs": "use echo with logprobs",
}


class GenerationBody(Parameters):
    model: str | None = None
    stream: bool = False

    @model_validator(mode="before")
    @classmethod
    def _refuse_what_is_not_implemented(cls, data: Any) -> Any:
        for name, value in data.items() if isinstance(data, dict) else ():
            harmless = value is None or (name == "best_of" and value == data.get("n"))
            if name in _REFUSED and not harmless and value not in _REFUSED[name]:
                advice = f"; {_ADVICE[name]}" if name in _ADVICE else ""
                raise RequestError(f"not supported{advice}", name, code="unsupported_parameter")
        return data

    def constrain(self, format: "OutputFormat | None", param: str) -> None:
        """Apply a wire format's own way of asking for JSON."""
        if format and format.type != "text":
            if self.structured_outputs:
                raise RequestError("cannot be combined with structured_outputs", param)
            schema = format.json_schema if format.type == "json_schema" else {"type": "object"}
            self.structured_outputs = Constraint.model_validate({"json": schema}).blaming(param)


class OutputFormat(Shape):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: dict[str, Any] | None = Field(None, alias="schema")

    @model_validator(mode="before")
    @classmethod
    def _unnest(cls, data: Any) -> Any:
        """Chat Completions wraps the schema, with its name, in a further object."""
        if isinstance(data, dict) and isinstance(wrapper := data.get("json_schema"), dict):
            return {"type": data.get("type"), "schema": wrapper.get("schema")}
        return data

    @model_validator(mode="after")
    def _has_schema(self) -> Self:
        if self.type == "json_schema" and self.json_schema is None:
            raise ValueError("the type json_schema needs a `schema`")
        return self
