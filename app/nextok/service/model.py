"""A served model: checks a call, turns it into tokens, and makes a request to the engine for each choice."""

import secrets
import time
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

from pydantic import ValidationError

from nextok.errors import RequestError
from nextok.ipc.engine import Launch, Request
from nextok.ipc.worker import Vocabulary
from nextok.service.admission import BYTES_PER_PLACE, claim, current_tenant
from nextok.service.choice import Choice
from nextok.service.fingerprint import system_fingerprint, text_digest
from nextok.service.generation import Generation, Wanted
from nextok.service.lanes import off_loop
from nextok.service.metrics import Metrics
from nextok.service.parameters import Parameters, Prompt
from nextok.service.vectors import Vectors
from nextok.settings import ModelSettings
from nextok.supervisor.client import EngineClient
from nextok.text.chat import ChatFormat
from nextok.text.constraint import Constraint
from nextok.text.conversation import Conversation
from nextok.text.grammar_source import blamed, grammar_source
from nextok.text.infill import Infill
from nextok.text.replies.layout import Layout
from nextok.text.schemas.sets import Slot, find_sets
from nextok.text.settings import TextSettings
from nextok.text.stops import StopStrings
from nextok.text.time_limit import check_time
from nextok.text.tokenizer import Tokenizer, check_total
from nextok.validation import explain
from nextok_model.checkpoint.download import find_model
from nextok_model.checkpoint.support import check_small_files
from nextok_model.checkpoint.template import unwrap_template
from nextok_model.errors import LoadError
from nextok_model.options import ModelInfo, ModelOptions
from nextok_model.step import Sampling

MAX_SCORES_BYTES = 256 << 20  # of one call's prompt logprobs
# The memory that a prompt's token takes here and in the engine, that its logprob takes, and each alternative to that.
_TOKEN_BYTES = 64
_SCORE_BYTES = 112
_ALTERNATIVE_BYTES = 8

_Encode = Callable[[str], list[int]]
Job = Literal["generate", "embed", "classify", "rerank"]
_JOBS: dict[Job, str] = {
    "generate": "generate text (/v1/chat/completions or /v1/completions)",
    "embed": "embed texts (/v1/embeddings)",
    "classify": "classify texts (/classify)",
    "rerank": "rank documents (/v1/rerank)",
}


@dataclass(frozen=True)
class _Plan:
    """The part of a call that takes time to work out, and so is worked out off the event loop."""

    prompts: list[list[int]]
    grammar: str | None
    layout: Layout | None = None
    end_ids: Sequence[int] = ()  # that end this kind of reply, besides the model's own


class Service:
    info: ModelInfo
    metrics: Metrics

    def __init__(
        self, engine: EngineClient, options: ModelOptions, names: Sequence[str], chat_template: str | None = None
    ) -> None:
        """Reads the checkpoint's small files. `start` then loads the model."""
        check_small_files(Path(options.folder), options.folder)
        self.engine = engine
        self.names = list(dict.fromkeys(names))
        self.created = int(time.time())
        self.tokenizer = Tokenizer.read(Path(options.folder))
        if options.draft_folder:
            check_small_files(Path(options.draft_folder), options.draft_folder)
            if difference := self.tokenizer.difference_from(Tokenizer.read(Path(options.draft_folder))):
                raise LoadError(f"--draft-model: its vocabulary is not the model's: {difference}")
        self.settings = TextSettings(Path(options.folder), self.tokenizer)
        self._options = replace(options, vocabulary=self.tokenizer.size)
        if chat_template is not None and not chat_template.strip():
            raise LoadError("the chat template that was given is empty")
        given = chat_template and unwrap_template(chat_template, "chat_template")
        self._text_digest = text_digest(self.tokenizer, self.settings, given)
        self.chat_format = ChatFormat.of(self.tokenizer, self.settings, given)
        try:
            self._defaults = Parameters.model_validate(self.settings.sampling).model_dump(exclude_unset=True)
        except ValidationError as error:
            raise LoadError(f"generation_config.json: {explain(error.errors()[0])}") from None

    @classmethod
    def read(
        cls, engine: EngineClient, settings: ModelSettings, chat_template: str | None, note: Callable[[str], None]
    ) -> Self:
        """Finds the checkpoint first, which may mean downloading it."""
        folder = find_model(settings.model, settings.revision, settings.weights, note)
        draft = None if settings.draft_model is None else find_model(settings.draft_model, None, settings.weights, note)
        return cls(engine, settings.model_options(folder, draft), settings.names, chat_template)

    async def start(self, note: Callable[[str], None]) -> None:
        vocabulary = Vocabulary(self.tokenizer.source, self.tokenizer.revealed)
        info = await self.engine.start(Launch(self._options, vocabulary), note)
        self.info = replace(info, fingerprint=system_fingerprint(info.fingerprint, self._text_digest))
        self.metrics = Metrics(self.names[0], self.engine, self.info)
        if self.info.task != "generate":
            self._vectors = Vectors(self.engine, self.metrics, self.info, self.tokenizer, Path(self._options.folder))

    @property
    def jobs(self) -> list[Job]:
        """What the model can do, with what it is best known for first."""
        return ["rerank", "classify"] if self.info.outputs == 1 and self.info.task == "classify" else [self.info.task]

    def vectors_for(self, job: Job) -> Vectors:
        self._require(job)
        return self._vectors

    def _require(self, job: Job) -> None:
        if job not in self.jobs:
            asked = _JOBS[job].partition(" (")[0]
            offered = " and ".join(_JOBS[each] for each in self.jobs)
            raise RequestError(f"{self.names[0]} cannot {asked}; it can {offered}", "model", code="unsupported_task")

    def model_name(self, requested: str | None) -> str:
        if requested and requested not in self.names:
            message = f"this server has no model {requested[:200]!r}; it serves {', '.join(self.names)}"
            raise RequestError(message, "model", code="model_not_found", status=404)
        return requested or self.names[0]

    async def complete(
        self,
        prompts: Sequence[Prompt],
        parameters: Parameters,
        *,
        logprobs: int | None = None,
        echo: bool = False,
        prompt_logprobs: int | None = None,
        return_prompt: bool = False,
        add_special_tokens: bool = True,
        suffix: str = "",
    ) -> Generation:
        """Each choice begins with its prompt under `return_prompt`, and with its scores too under `prompt_logprobs`.
        `echo` is both, as far as `logprobs` are asked for. With a `suffix`, a reply is what lies between the two."""

        def plan() -> _Plan:
            encode = self._encoder(add_special_tokens)
            infill = self._infill if suffix else None
            ending = self._encoded(suffix, infill.encode_suffix, parameters, "suffix") if infill else []
            encoded: list[list[int]] = []
            total = 0
            for prompt in prompts:
                check_time()
                if infill:
                    beginning = self._encoded(prompt, infill.encode_prefix, parameters, "prompt")
                    prompt = infill.prompt(beginning, ending, add_special_tokens)
                encoded.append(self._prompt(prompt, encode, parameters, "prompt"))
                total += len(encoded[-1])
                check_total(total, "prompt")
            grammar = grammar_source(parameters.structured_outputs, None)
            return _Plan(encoded, grammar, end_ids=infill.end_ids if infill else ())

        claim(len(prompts) * parameters.n)
        if echo and logprobs is not None:
            prompt_logprobs = max(logprobs, prompt_logprobs or 0)
        wanted = Wanted(logprobs, echo or return_prompt or prompt_logprobs is not None, prompt_logprobs)
        return await self._generation(plan, parameters, wanted)

    async def chat(
        self,
        conversation: Conversation,
        parameters: Parameters,
        *,
        logprobs: int | None = None,
        prompt_logprobs: int | None = None,
        add_special_tokens: bool = False,
    ) -> Generation:
        def plan() -> _Plan:
            text, layout = self._render(conversation, constrained=parameters.structured_outputs is not None)
            prompt = self._prompt(text, self._encoder(add_special_tokens), parameters, "messages")
            grammar = grammar_source(parameters.structured_outputs, layout)
            _ = layout and layout.member_types  # now, since the parser runs on the event loop and has no time limit
            return _Plan([prompt], grammar, layout)

        claim(parameters.n)
        return await self._generation(plan, parameters, Wanted(logprobs, prompt_logprobs is not None, prompt_logprobs))

    async def tokenize_chat(self, conversation: Conversation, add_special_tokens: bool = False) -> list[int]:
        encode = self._encoder(add_special_tokens)
        return await off_loop(lambda: encode(self._render(conversation, constrained=False)[0]))

    def check_tokens(self, tokens: Iterable[int], param: str) -> None:
        size = min(self.info.vocabulary, self.tokenizer.size)
        for token in tokens:
            if not 0 <= token < size:
                raise RequestError(f"token id {token} is outside the vocabulary, 0 to {size - 1}", param)

    def _render(self, conversation: Conversation, constrained: bool) -> tuple[str, Layout | None]:
        if self.chat_format is None:
            advice = "send a plain prompt instead, or give the model one with --chat-template"
            raise RequestError(f"this model has no chat template: {advice}", "messages")
        return self.chat_format.render(conversation, constrained)

    @cached_property
    def _infill(self) -> Infill:
        return Infill(self.tokenizer)

    def _encoder(self, add_special_tokens: bool) -> _Encode:
        return self.tokenizer.encode_document if add_special_tokens else self.tokenizer.encode

    def _prompt(self, prompt: Prompt, encode: _Encode, parameters: Parameters, param: str) -> list[int]:
        tokens = self._encoded(prompt, encode, parameters, param)
        if not tokens and isinstance(prompt, str):
            tokens = self.settings.bos_ids
        if not tokens:
            raise RequestError("the prompt is empty", param)
        self._check_room(len(tokens), parameters, param)
        self.check_tokens(tokens, param)
        return tokens

    def _encoded(self, prompt: Prompt, encode: _Encode, parameters: Parameters, param: str) -> list[int]:
        if not isinstance(prompt, str):
            return prompt
        # Text that cannot possibly fit is refused without the cost of encoding it.
        fewest = len(self.tokenizer.unshield(prompt)) // self.tokenizer.longest_piece
        self._check_room(fewest, parameters, param, "at least ")
        return encode(prompt)

    def _check_room(self, tokens: int, parameters: Parameters, param: str, hedge: str = "") -> None:
        context = self.info.context
        room = context - (parameters.max_tokens != 0)
        if tokens > room:
            message = f"the prompt is too long: {hedge}{tokens} tokens > {room} maximum, in a context of {context}"
            raise RequestError(message, param, code="context_length_exceeded")

    async def _generation(self, make_plan: Callable[[], _Plan], parameters: Parameters, wanted: Wanted) -> Generation:
        self._require("generate")
        arrived = time.monotonic()
        template = self._request(parameters, wanted.alternatives)
        plan, sets = await off_loop(lambda: (make_plan(), _sets(parameters.structured_outputs)))
        scored = wanted.prompt_logprobs is not None
        shared = _shared_bytes(plan, wanted.alternatives if scored else None)
        claim(len(plan.prompts) * parameters.n + shared // BYTES_PER_PLACE)
        if plan.end_ids and not parameters.ignore_eos:
            end_ids = [token for token in plan.end_ids if token < self.info.vocabulary]
            template = replace(template, stop_ids=sorted({*template.stop_ids, *end_ids}))
        if plan.grammar:
            param = blamed(parameters.structured_outputs, plan.layout)
            template = replace(template, grammar=plan.grammar, grammar_param=param)
        pieces = self.tokenizer.visible_pieces if parameters.skip_special_tokens else self.tokenizer.pieces
        stops = None
        if parameters.stop:
            hidden = self.tokenizer.hidden_in(parameters.stop) if parameters.skip_special_tokens else {}
            stops = StopStrings(parameters.stop, parameters.include_stop_str_in_output, hidden)
        choices: list[Choice] = []
        for prompt in plan.prompts:
            # -1 is how clients of other local servers ask for a random seed.
            seed = secrets.randbits(63) if parameters.seed is None or parameters.seed == -1 else parameters.seed
            for number in range(parameters.n):
                sampling = replace(template.sampling, seed=seed - 2**64 * (seed >= 2**63), choice=number)
                request = replace(template, prompt=prompt, sampling=sampling, score_prompt=scored and number == 0)
                choices.append(Choice(len(choices), request, pieces, plan.layout, copy(stops), sets))
        return Generation(self.engine, self.metrics, choices, arrived, wanted)

    def _request(self, given: Parameters, logprobs: int | None) -> Request:
        """What all of a call's requests have in common."""
        defaults = {name: value for name, value in self._defaults.items() if name not in given.model_fields_set}
        given = given.model_copy(update=defaults)
        self.check_tokens(given.logit_bias, "logit_bias")
        self.check_tokens(given.stop_token_ids, "stop_token_ids")
        max_tokens = self.info.context if given.max_tokens is None else min(given.max_tokens, self.info.context)
        if given.min_tokens > max_tokens:
            raise RequestError(f"must not be more than max_tokens, which is {max_tokens}", "min_tokens")
        top_k = given.top_k if 0 < given.top_k < self.info.vocabulary else 0
        # A checkpoint's files can name tokens that its model has no row for, and so never writes.
        eos_ids = [token for token in self.settings.eos_ids if token < self.info.vocabulary]
        bias = {token: shift for token, shift in self.settings.logit_bias.items() if token < self.info.vocabulary}
        return Request(
            prompt=[],
            max_tokens=max_tokens,
            sampling=Sampling(
                temperature=given.temperature,
                top_k=top_k,
                top_p=given.top_p,
                min_p=given.min_p,
                tempered_logprobs=given.tempered_logprobs,
            ),
            presence_penalty=given.presence_penalty,
            frequency_penalty=given.frequency_penalty,
            repetition_penalty=given.repetition_penalty,
            logit_bias=bias | given.logit_bias,
            stop_ids=sorted({*given.stop_token_ids, *([] if given.ignore_eos else eos_ids)}),
            min_tokens=given.min_tokens,
            logprobs=logprobs,
            cache_salt=given.cache_salt,
            call=self.engine.new_call(),
            tenant=current_tenant(),
        )


def _sets(constraint: Constraint | None) -> Slot | None:
    return find_sets(constraint.json_schema, constraint.param) if constraint and constraint.json_schema else None


def _shared_bytes(plan: _Plan, alternatives: int | None) -> int:
    """The memory that a call holds however many choices it has. `alternatives` is given if its prompts are scored."""
    tokens = sum(map(len, plan.prompts))
    scores = 0 if alternatives is None else tokens * (_SCORE_BYTES + alternatives * _ALTERNATIVE_BYTES)
    if scores > MAX_SCORES_BYTES:
        message = f"the prompts' logprobs would take {scores >> 20} MiB, and the most is {MAX_SCORES_BYTES >> 20}"
        raise RequestError(f"{message}; send fewer prompts at a time", "logprobs")
    return tokens * _TOKEN_BYTES + scores + len(plan.grammar or "")
