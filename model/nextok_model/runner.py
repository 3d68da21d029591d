"""A loaded model: spans in, tokens out, on whichever back end serves."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

import torch

from nextok_model.backends import Backend, Setup
from nextok_model.backends.choose import choose_backend
from nextok_model.batch import Batch, Draws, Floats, page_table
from nextok_model.checkpoint.digest import WeightsDigest
from nextok_model.errors import LoadError
from nextok_model.fingerprint import fingerprint
from nextok_model.graph import ops
from nextok_model.graph.caches import pool_of
from nextok_model.graph.model import Model
from nextok_model.graph.passes import dropping_idle_windows
from nextok_model.graph.work import Work
from nextok_model.memory_limits import explaining_memory
from nextok_model.options import ModelInfo, ModelOptions, Quantization
from nextok_model.recording import read_model
from nextok_model.sizing import size_caches
from nextok_model.step import Inspection, RunnerUp, Span, StepResult

# Logits take a row of the vocabulary's size per draw, so scoring a long prompt goes in steps of this many.
_MIN_DRAWS = 128
# The longest prompt that is read in one span unless the operator asks for more, since buffers grow with it.
_LONGEST_WHOLE = 8192
# A draft model's cache, beside the served model's. It is smaller for each token, and few sequences draft at once.
_DRAFT_CACHE_SHARE = 0.2


class Runner:
    def __init__(
        self,
        model: Model,
        options: ModelOptions,
        note: Callable[[str], None],
        make_backend: Callable[[Setup], Backend] = choose_backend,
        checkpoint: WeightsDigest | None = None,  # None for a model that came from no files
        drafts_for: Backend | None = None,
    ) -> None:
        if not model.main.page_pools:
            raise model.main.refusal("it stores no keys, and the engine keeps track of a sequence by its pages")
        context = _choose_context(model, options)
        self.model = model = model.rewritten(dropping_idle_windows(context))
        generates = model.task == "generate"
        width = model.result.width
        self._sampled = min(options.vocabulary or width, width) if generates else width
        max_draws = max(options.max_num_seqs, _MIN_DRAWS)

        setup = Setup(model, options, context, self._sampled, max_draws, note, checkpoint, drafts_for)
        self.backend = backend = make_backend(setup)
        # Before the cache takes the memory that is left.
        identity = fingerprint(model, checkpoint.digest() if checkpoint else "", backend, self._sampled)
        if checkpoint:
            checkpoint.confirm()
        vocabulary = self._sampled if generates else model.input_vocabulary
        self.draft_runner = self._load_draft_model(setup, vocabulary) if options.draft_folder else None
        units, context = size_caches(setup, backend)
        backend.allocate(units)
        work = Work.of(model)
        self.info = ModelInfo(
            device=backend.device,
            backend=backend.name,
            precision=backend.precision,
            fingerprint=identity,
            context=context,
            vocabulary=vocabulary,
            pages=units.pages,
            page_size=backend.page_size,
            max_sequences=options.max_num_seqs,
            max_rows=backend.max_rows,
            max_draws=max_draws,
            # Vectors are read from the back end's own buffer, which the next step would overwrite.
            steps_in_flight=backend.steps_in_flight if generates else 1,
            position_work=work.position / max(work.token, 1),
            draw_work=work.draw / max(work.token, 1),
            routing=work.routing,
            window=model.longest_window,
            window_pages=units.window_pages,
            states=units.states,
            task=model.task,
            outputs=0 if generates else width,
            drafts=options.drafts,
            branches=backend.takes_branches and not units.states,  # a state cannot be forked in the middle of a span
            has_coarse_copy=backend.has_coarse_copy,
            whole_prompts=model.main.whole_prompts,
        )

    @classmethod
    def load(cls, options: ModelOptions, note: Callable[[str], None], drafts_for: Backend | None = None) -> "Runner":
        folder = Path(options.folder)
        with explaining_memory():
            checkpoint = WeightsDigest(folder, note)
            model = read_model(folder, options.max_model_len, checkpoint.recall)
            return cls(model, options, note, checkpoint=checkpoint, drafts_for=drafts_for)

    def submit(self, spans: list[Span], coarse: bool = False) -> Callable[[], StepResult]:
        spans = [each for span in spans for each in (span, *span.branches)]
        batch = Batch.of(self.model.main, spans, self.info.page_size)
        batch.coarse = coarse
        self.backend.forward(batch)
        draws = Draws.of(spans, self._sampled)
        pending = self.backend.sample(draws)

        def wait() -> StepResult:
            samples = pending()
            result = StepResult(samples.tokens.tolist(), {})
            if samples.runners_up:
                result.runners_up = list(map(RunnerUp, *(part.tolist() for part in samples.runners_up)))
            for row, count in enumerate(draws.settings["logprobs"].tolist()):
                if count >= 0:
                    result.logprobs[row] = samples.logprob(row, count)
            if batch.inspect:
                result.inspection = self._inspect(spans[-1])
            if self.info.task != "generate":
                result.vectors = list(map(_to_bytes, self.backend.output()))
            return result

        return wait

    def evaluate(
        self, name: str, spans: list[Span], inputs: Mapping[str, Floats] | None = None
    ) -> dict[str, torch.Tensor]:
        """Every output of one step of any graph, with no sampling. No other step may be in flight."""
        graph = self.model.graph(name)
        self.backend.forward(Batch.of(graph, spans, self.info.page_size, inputs))
        return {output: self.backend.output(output).clone() for output in graph.outputs}

    def _load_draft_model(self, setup: Setup, vocabulary: int) -> "Runner":
        """Between this model's weights and its cache. A drafter has no bar for accuracy, so it is quantised."""
        options = setup.options
        if self.model.task != "generate":
            raise LoadError("--draft-model is for a model that generates text")
        memory = self.backend.cache_budget() if options.cache_memory is None else options.cache_memory
        usual: Quantization | None = None if self.backend.name == "reference" else "int8"
        own = replace(
            options,
            folder=str(options.draft_folder),
            draft_folder=None,
            vocabulary=vocabulary,
            quantize=usual if options.quantize in (None, "int12") else options.quantize,
            max_model_len=None,
            cache_memory=int(memory * _DRAFT_CACHE_SHARE),
        )
        try:
            runner = Runner.load(own, setup.note, self.backend)
        except LoadError as error:
            raise LoadError(f"--draft-model: {error}") from None
        if runner.info.task != "generate":
            raise LoadError("--draft-model: it does not generate text")
        if (size := runner.info.vocabulary) != vocabulary:
            raise LoadError(f"--draft-model: it has {size} tokens, and the model has {vocabulary}")
        return runner

    def _inspect(self, span: Span) -> Inspection:
        length = span.start + len(span.tokens)
        maps = []
        for attention in self.model.main.all(ops.Attention):
            queries, keys = self.backend.inspect(attention, page_table(span, pool_of(attention.cache)).tolist())
            queries = queries.float().unflatten(0, (-1, attention.group))
            scores = (queries @ keys[:length].float().permute(1, 2, 0)).flatten(0, 1) * attention.scale
            scores[:, : max(0, length - (attention.window or length))] = -math.inf
            maps.append(_to_bytes(scores.softmax(1)))
        return Inspection(_to_bytes(self.backend.output()[-1, : self.info.vocabulary]), maps)


def _choose_context(model: Model, options: ModelOptions) -> int:
    if not options.max_model_len:
        whole_prompts = any(graph.whole_prompts for graph in model.graphs)
        return min(model.context, _LONGEST_WHOLE) if whole_prompts else model.context
    if options.max_model_len > model.context:
        raise LoadError(f"--max-model-len is {options.max_model_len}, but the model's context is {model.context}")
    return options.max_model_len


def _to_bytes(tensor: torch.Tensor) -> bytes:
    return tensor.float().cpu().numpy().tobytes()
