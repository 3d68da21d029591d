"""Embed 1,000 sentences of mixed length over HTTP, and with sentence-transformers in this process.

sentence-transformers is not a dependency: put it on PYTHONPATH, then run `python -m tests.speed.embeddings`.
"""

import random
import re
import time
from pydoc_data.topics import topics
from statistics import median

import numpy as np
import psutil
from sentence_transformers import SentenceTransformer

from tests.servers import command_line_server

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
RUNS = 3


def sentences():
    """From Python's reference manual, whatever their length."""
    split = re.split(r"(?<=[.!?]) ", " ".join(" ".join(topics.values()).split()))
    return random.Random(0).sample(sorted(set(split)), 1000)


def timed(embed, texts):
    """The median seconds, and the embeddings."""
    embed(texts[:32])
    seconds = []
    for _ in range(RUNS):
        start = time.perf_counter()
        vectors = embed(texts)
        seconds.append(time.perf_counter() - start)
    return median(seconds), np.asarray(vectors)


def processor_seconds(process):
    return sum(psutil.Process(process.pid).cpu_times()[:2])


def over_http(texts, *options):
    """Timed up to the moment when the openai SDK has decoded the reply."""
    with command_line_server(MODEL, *options) as server:

        def embed(texts):
            reply = server.openai.embeddings.create(model=MODEL, input=texts, extra_body={"truncate": True})
            return [item.embedding for item in reply.data]

        before = processor_seconds(server.process)
        seconds, vectors = timed(embed, texts)
        return seconds, vectors, (processor_seconds(server.process) - before) / RUNS


def main():
    texts, model = sentences(), SentenceTransformer(MODEL, device="cpu")
    lengths = [len(ids) for ids in model.tokenizer(texts, truncation=True).input_ids]
    print(f"{sum(lengths)} tokens: shortest {min(lengths)}, median {median(lengths):.0f}, longest {max(lengths)}")
    baseline, expected = timed(model.encode, texts)
    print(f"sentence-transformers  {baseline:.2f} s")
    for name, options in (("default", []), ("int8", ["--quantize", "int8"])):
        seconds, vectors, http = over_http(texts, "--device", "cpu", *options)
        print(
            f"nextok, {name:<14} {seconds:.2f} s, {baseline / seconds:.2f} times as fast; "
            f"least cosine {(vectors * expected).sum(1).min():.6f}; "
            f"the HTTP process computed for {http:.2f} s ({http / seconds:.0%})"
        )


if __name__ == "__main__":
    main()
