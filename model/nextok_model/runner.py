"""A loaded model: spans in, tokens out, on whichever back end serves."""

import hashlib
import json
import math
from collections.abc import Callable
from pathlib import Path

from nextok_model import ops
from nextok_model.backends import Backend, Setup
from nextok_model.backends.choose import choose_backend
from nextok_model.batch import Batch, Draws
from nextok_model.checkpoint.config import Config, read_json
from nextok_model.checkpoint.weights import Weights
from nextok_model.errors import LoadError
from nextok_model.families import find_family
from nextok_model.options import ModelInfo, ModelOptions
from nextok_model.step import Inspection, Logprob, Span, StepResult

# Logits take a row of the vocabulary's size per draw, so scoring a long prompt goes in pieces of this many.
_MIN_DRAWS = 128


class Runner:
    def __init__(
        self,
        model: ops.Model,
        options: ModelOptions,
        note: Callable[[str], None],
        make_backend: Callable[[Setup], Backend] = choose_backend,
    ) -> None:
        if options.max_model_len and options.max_model_len > model.context:
            raise LoadError(f"--max-model-len is {options.max_model_len}, but the model's context is {model.context}")
        context = options.max_model_len or model.context
        vocabulary = min(options.vocabulary or model.logits.width, model.logits.width)
        max_draws = max(options.max_num_seqs, _MIN_DRAWS)
        logits = ops.only_drawn(model.logits)
        self._attentions = [value for value in ops.in_order(logits) if isinstance(value, ops.Attention)]
        self.backend = backend = make_backend(Setup(logits, options, context, vocabulary, max_draws, note))
        pages = _count_pages(backend, options, context)
        backend.allocate(pages)
        position_work, draw_work = _relative_work(model)
        self.info = ModelInfo(
            device=backend.device,
            backend=backend.name,
            precision=backend.precision,
            fingerprint=_fingerprint(model, backend),
            context=min(context, pages * backend.page_size),
            vocabulary=vocabulary,
            pages=pages,
            page_size=backend.page_size,
            max_sequences=options.max_num_seqs,
            max_rows=backend.max_rows,
            max_draws=max_draws,
            steps_in_flight=backend.steps_in_flight,
            position_work=position_work,
            draw_work=draw_work,
        )

    @classmethod
    def load(cls, options: ModelOptions, note: Callable[[str], None]) -> "Runner":
        return cls(read_model(Path(options.folder)), options, note)

    def submit(self, spans: list[Span]) -> Callable[[], StepResult]:
        batch = Batch.of(spans, self.info.page_size)
        self.backend.forward(batch)
        draws = Draws.of(spans, self.info.vocabulary)
        pending = self.backend.sample(draws)

        def result() -> StepResult:
            samples = pending()
            logprobs = {}
            for row, count in enumerate(draws.settings["logprobs"].tolist()):
                if count >= 0:
                    top = samples.top_tokens[row, :count].tolist(), samples.top_logprobs[row, :count].tolist()
                    logprobs[row] = Logprob(float(samples.logprobs[row]), list(zip(*top, strict=True)))
            return StepResult(samples.tokens.tolist(), logprobs, self._inspect(spans[-1]) if batch.inspect else None)

        return result

    def _inspect(self, span: Span) -> Inspection:
        length, weights = span.start + len(span.tokens), []
        for layer in self._attentions:
            queries, keys = self.backend.inspect(layer, span.pages.tolist())
            queries = queries.float().unflatten(0, (layer.key_heads, -1))
            scores = (queries @ keys[:length].float().permute(1, 2, 0)).flatten(0, 1) * layer.scale
            scores[:, : max(0, length - (layer.window or length))] = -math.inf
            weights.append(scores.softmax(1).cpu().numpy().tobytes())
        return Inspection(self.backend.logits[-1, : self.info.vocabulary].float().cpu().numpy().tobytes(), weights)


def read_model(folder: Path) -> ops.Model:
    config = Config(read_json(folder / "config.json"))
    family = find_family(config)
    weights = Weights.open(folder)
    model = family(config, weights)
    weights.finish()
    return model


def _count_pages(backend: Backend, options: ModelOptions, context: int) -> int:
    per_sequence = math.ceil(context / backend.page_size)
    if options.cache_memory is None:
        pages = min(backend.cache_budget() // backend.page_bytes, max(options.max_num_seqs, 16) * per_sequence)
    else:
        pages = options.cache_memory // backend.page_bytes
    needed = per_sequence if options.max_model_len else 1
    if pages < needed:
        raise LoadError(
            f"the cache has room for {max(pages, 0) * backend.page_size} tokens, and {needed * backend.page_size} need "
            f"{needed * backend.page_bytes / 2**20:.1f} MiB; raise --cache-memory, or lower --max-model-len"
        )
    return pages


def _relative_work(model: ops.Model) -> tuple[float, float]:
    """Multiplications for attending to one position, and for one row of logits, over those for one token."""
    values = ops.in_order(model.logits)
    *layers, logits = (value.width * value.x.width for value in values if isinstance(value, ops.Linear))
    position = sum(2 * value.width for value in values if isinstance(value, ops.Attention))
    return position / sum(layers), logits / sum(layers)


def _fingerprint(model: ops.Model, backend: Backend) -> str:
    """Covers this package's source, the back end, the model's structure and a sample of each matrix."""
    digest = hashlib.sha256(json.dumps([backend.name, backend.precision, backend.processor]).encode())
    for source in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(source.read_bytes())
    for value in ops.in_order(model.logits):
        digest.update(
            repr(
                [field for field in vars(value).values() if isinstance(field, int | float | str | ops.Rotary)]
            ).encode()
        )
        if isinstance(value, ops.Linear):
            digest.update(value.weight.read()[0, :64].float().cpu().numpy().tobytes())
    return f"fp_{digest.hexdigest()[:16]}"
