"""The part of `nextok serve` that needs the web stack, and what it tells the operator."""

import gc
import json
import socket
from collections.abc import Callable

import uvloop

from nextok.api.app import run_server
from nextok.engine.client import EngineClient
from nextok.service import Service
from nextok_model.options import ModelOptions

_EXAMPLES = {
    "embed": ("v1/embeddings", '{"input": "Hello"}'),
    "classify": ("classify", '{"input": "What a lovely day"}'),
    "rerank": ("v1/rerank", '{"query": "Where is Paris?", "documents": ["Cats purr.", "Paris is in France."]}'),
}


def serve_until_stopped(
    engine: EngineClient,
    options: ModelOptions,
    names: list[str],
    chat_template: str | None,
    listener: socket.socket,
    say: Callable[[str], None],
) -> None:
    say(f"Loading {names[0]}")
    service = Service(engine, options, names, chat_template)
    gc.freeze()  # or each full collection walks the vocabulary and every module, and all streams pause for it
    uvloop.run(run_server(service, listener, say, lambda: say(_welcome(service, listener))))


def _welcome(service: Service, listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    if service.jobs[0] in _EXAMPLES:
        path, body = _EXAMPLES[service.jobs[0]]
    elif service.chat_format:
        path, body = "v1/chat/completions", json.dumps({"messages": [{"role": "user", "content": "Hello"}]})
    else:
        path, body = "v1/completions", json.dumps({"prompt": "Once upon a time"})
    info = service.info
    return (
        f"Device {info.device}, back end {info.backend}, precision {info.precision}, context {info.context} tokens\n"
        f"Ready at {url}\n"
        f"  curl {url}/{path} -H 'Content-Type: application/json' -d '{body}'"
    )
