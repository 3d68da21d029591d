"""A model that says what a test tells it to, for replies that no small real model would write.

Run as a program, it is an engine process. A request's seed names its script: a file of token ids in the model's
folder. Past the script's end it repeats the last token. Where the grammar forbids a token it writes another.
"""

import json
import os
import time
from pathlib import Path

import numpy as np

from nextok.engine.process import serve
from nextok_model.options import ModelInfo
from nextok_model.step import Logprob, StepResult

CRASH = -1


class ScriptedRunner:
    draft_runner = None

    def __init__(self, options, note):
        self.info = ModelInfo(
            device="cpu",
            backend="scripted",
            precision="none",
            fingerprint="fp_scripted",
            context=100_000,
            vocabulary=options.vocabulary,
            pages=1 << 15,
            page_size=16,
            max_sequences=2,
            max_rows=2048,
            max_draws=64,
            steps_in_flight=1,
            position_work=0.0,
            draw_work=0.2,
        )
        self._folder = Path(options.folder)
        # By seed: the position of the first draw, and the tokens. A restarted engine is tried out with seed 0.
        self._scripts = {0: (0, [0])}

    def submit(self, spans):
        result = StepResult([], {})
        for span in spans:
            for position, draw in enumerate(span.draws, span.start + len(span.tokens) - len(span.draws)):
                if draw.logprobs is not None:
                    result.logprobs[len(result.tokens)] = Logprob(float("-inf"))
                result.tokens.append(self._say(position, draw))
        return lambda: result

    def _say(self, position, draw):
        seed = draw.sampling.seed
        if seed not in self._scripts:
            start = self._folder / f"{seed}.start"  # which a restarted engine needs
            if not start.exists():
                start.write_text(str(position))
            self._scripts[seed] = int(start.read_text()), json.loads((self._folder / f"{seed}.json").read_text())
        start, script = self._scripts[seed]
        if position - start >= len(script):
            time.sleep(0.01)
        token = script[min(position - start, len(script) - 1)]
        if token == CRASH:
            os._exit(1)
        if draw.mask:
            allowed = np.unpackbits(draw.mask().view(np.uint8), bitorder="little")
            return token if allowed[token] else int(allowed.argmax())
        return token


if __name__ == "__main__":
    serve(ScriptedRunner)
