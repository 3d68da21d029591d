"""POST /v1/completions."""

import codecs
from typing import Annotated, Any

from fastapi import APIRouter, Response
from pydantic import Field, PlainValidator

from nextok.api.body import JsonRoute, Served
from nextok.api.openai_common import ChoicesBody, ChoicesWriter, floored
from nextok.api.transport import Reply
from nextok.errors import RequestError
from nextok.events import Delta, TokenLogprob
from nextok.generation import Generation
from nextok.request import Prompt, TokenCount, prompt_list
from nextok.service import Service
from nextok_model.step import MAX_TOP_LOGPROBS

MAX_REPLIES = 2048  # prompts times n

router = APIRouter(route_class=JsonRoute)


class CompletionBody(ChoicesBody):
    prompt: Annotated[
        list[Prompt], PlainValidator(prompt_list, json_schema_input_type=str | list[str] | list[int] | list[list[int]])
    ]
    max_tokens: TokenCount | None = 16
    logprobs: int | None = Field(None, ge=0, le=MAX_TOP_LOGPROBS)
    echo: bool = False
    add_special_tokens: bool = True


@router.post("/v1/completions", summary="Continue a text, in OpenAI's Completions format")
async def completions(body: CompletionBody, service: Served) -> Response:
    service.model_name(body.model)
    if len(body.prompt) * body.n > MAX_REPLIES:
        raise RequestError(f"{len(body.prompt)} prompts times n = {body.n} is more than {MAX_REPLIES}", "prompt")
    body.constrain(body.response_format, "response_format")
    generation = await service.complete(
        body.prompt,
        body,
        logprobs=body.logprobs,
        score_prompt=body.echo and body.logprobs is not None,
        add_special_tokens=body.add_special_tokens,
    )
    return Reply(generation, CompletionWriter(service, body, generation), body.stream)


class _Offsets:
    """Where each token starts in a choice's text, in characters."""

    def __init__(self) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._length = 0

    def advance(self, piece: bytes) -> int:
        start = self._length
        self._length += len(self._decoder.decode(piece))
        return start


class CompletionWriter(ChoicesWriter):
    def __init__(self, service: Service, body: CompletionBody, generation: Generation) -> None:
        super().__init__(service, body, generation, "cmpl-", "text_completion")
        self._tokenizer = service.tokenizer
        self._body = body
        self._started: dict[int, _Offsets] = {}  # by choice

    def whole(self, deltas: list[Delta]) -> object:
        return self._envelope([self._choice(delta) for delta in deltas])

    def opening(self) -> bytes:
        return b""

    def frames(self, delta: Delta) -> bytes:
        choice = self._choice(delta)
        return self._frame(choice) if choice["text"] or choice["logprobs"] or delta.finish else b""

    def _choice(self, delta: Delta) -> dict[str, Any]:
        text = delta.joined("text")
        echoed: list[bytes] = []
        if delta.choice not in self._started:
            self._started[delta.choice] = _Offsets()
            if self._body.echo:
                prompt, echoed = self._echo(delta.choice)
                text = prompt + text
        logprobs = None if self._body.logprobs is None else self._logprobs(delta, echoed)
        return {"index": delta.choice, "text": text, "logprobs": logprobs, "finish_reason": delta.finish}

    def _echo(self, choice: int) -> tuple[str, list[bytes]]:
        """The prompt as it was given, and each token's share of it. A BOS that the client did not write has none."""
        given = self._body.prompt[choice // self._body.n]
        tokens = self._generation.choices[choice].request.prompt
        pieces = self._tokenizer.document_pieces(tokens)
        if not isinstance(given, str):
            return self._tokenizer.decode(tokens), pieces
        first = self._tokenizer.spelling(tokens[0])
        if first in self._tokenizer.control and not given.startswith(first):
            pieces[0] = b""
        return given, pieces

    def _logprobs(self, delta: Delta, echoed: list[bytes]) -> dict[str, Any]:
        entries = delta.prompt_logprobs + delta.logprobs
        shown = self._tokenizer.visible_pieces if self._body.skip_special_tokens else self._tokenizer.pieces
        pieces = echoed + [shown[entry.token] for entry in delta.logprobs]
        return {
            "tokens": [self._tokenizer.spelling(entry.token) for entry in entries],
            "token_logprobs": [None if entry.logprob is None else floored(entry.logprob) for entry in entries],
            "top_logprobs": [self._alternatives(entry) for entry in entries],
            "text_offset": [self._started[delta.choice].advance(piece) for piece in pieces],
        }

    def _alternatives(self, entry: TokenLogprob) -> dict[str, float] | None:
        if entry.logprob is None:
            return None
        alternatives: dict[str, float] = {}
        for token, logprob in [*entry.top, (entry.token, entry.logprob)]:  # of two with one spelling, the better stays
            alternatives.setdefault(self._tokenizer.spelling(token), floored(logprob))
        return alternatives
