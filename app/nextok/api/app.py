"""The ASGI application, and the server that runs it."""

import socket
from collections.abc import Callable
from importlib.metadata import version

import uvicorn
from fastapi import FastAPI

from nextok.api import chat, completions, inspect, messages, page, responses, status, tokens, vectors
from nextok.api.errors import handle_errors
from nextok.service import Service

KEEP_ALIVE_SECONDS = 120  # longer than proxies keep an idle connection, so that they never reuse a closed one


def create_app(service: Service) -> FastAPI:
    app = FastAPI(title="nextok", version=version("nextok"), redoc_url=None)
    app.state.service = service
    for module in (chat, completions, responses, messages, vectors, tokens, inspect, status, page):
        app.include_router(module.router)
    handle_errors(app)
    return app


async def run_server(
    service: Service, listener: socket.socket, note: Callable[[str], None], ready: Callable[[], None]
) -> None:
    """Load the model, then serve until a signal arrives."""
    config = uvicorn.Config(
        create_app(service),
        http="httptools",
        ws="none",
        lifespan="off",
        log_level="warning",
        access_log=False,
        server_header=False,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
    )
    try:
        await service.start(note)
        ready()
        await uvicorn.Server(config).serve([listener])
    finally:
        await service.engine.close()
