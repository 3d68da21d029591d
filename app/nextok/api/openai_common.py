"""What OpenAI's formats share: the envelope of a completion, usage, and the spelling of logprobs."""

import time
from typing import Any

from nextok.api.errors import describe, openai_error
from nextok.api.fields import GenerationBody, OutputFormat
from nextok.api.transport import data_frame, new_id, to_json
from nextok.events import TokenLogprob
from nextok.generation import Generation
from nextok.request import Shape
from nextok.service import Service

_LOGPROB_FLOOR = -9999.0


class StreamOptions(Shape):
    include_usage: bool = False
    continuous_usage_stats: bool = False


class ChoicesBody(GenerationBody):
    stream_options: StreamOptions = StreamOptions()
    response_format: OutputFormat | None = None


class ChoicesWriter:
    """The envelope around the choices of a chat or text completion."""

    def __init__(self, service: Service, body: ChoicesBody, generation: Generation, prefix: str, kind: str) -> None:
        self._generation = generation
        self._options = body.stream_options
        self._header = {
            "id": new_id(prefix),
            "object": kind,
            "created": int(time.time()),
            "model": service.model_name(body.model),
            "system_fingerprint": service.info.fingerprint,
        }
        self._frame_start = b"data: " + to_json(self._header)[:-1] + b',"choices":['

    def closing(self) -> bytes:
        usage = data_frame(self._envelope([])) if self._options.include_usage else b""
        return usage + b"data: [DONE]\n\n"

    def failure(self, error: Exception) -> bytes:
        return data_frame(openai_error(describe(error))) + b"data: [DONE]\n\n"

    def _frame(self, choice: dict[str, Any]) -> bytes:
        if self._options.continuous_usage_stats:
            return data_frame(self._envelope([choice]))
        return self._frame_start + to_json(choice) + b"]}\n\n"

    def _envelope(self, choices: list[dict[str, Any]]) -> dict[str, Any]:
        usage = self._generation.usage
        counts = {
            "prompt_tokens": usage.prompt_tokens,
            "completion_tokens": usage.completion_tokens,
            "total_tokens": usage.prompt_tokens + usage.completion_tokens,
            "prompt_tokens_details": {"cached_tokens": usage.cached_tokens},
            "completion_tokens_details": {"reasoning_tokens": usage.reasoning_tokens},
        }
        return self._header | {"choices": choices, "usage": counts}


def floored(logprob: float) -> float:
    return max(_LOGPROB_FLOOR, logprob)


def logprob_entries(logprobs: list[TokenLogprob], pieces: list[bytes]) -> list[dict[str, Any]]:
    def entry(token: int, logprob: float) -> dict[str, Any]:
        piece = pieces[token]
        return {"token": piece.decode(errors="replace"), "logprob": floored(logprob), "bytes": list(piece)}

    return [
        entry(scored.token, scored.logprob) | {"top_logprobs": [entry(*other) for other in scored.top]}
        for scored in logprobs
        if scored.logprob is not None
    ]
