"""What the server is and how it is doing."""

from typing import Any

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from nextok.api.body import Served
from nextok.api.transport import json_response
from nextok.service import Service

router = APIRouter()


@router.get("/health", summary="200 while the engine is running, and 503 otherwise")
async def health(service: Served) -> Response:
    alive = service.engine.alive
    return json_response({"status": "ok" if alive else "stopped"}, 200 if alive else 503)


@router.get("/metrics", summary="Prometheus metrics")
async def metrics(service: Served) -> Response:
    return Response(generate_latest(service.metrics), media_type=CONTENT_TYPE_PLAIN_0_0_4)


@router.get("/v1/models", summary="The model, under each of its names")
async def models(service: Served) -> Response:
    return json_response({"object": "list", "data": [_card(service, name) for name in service.names]})


@router.get("/v1/models/{name:path}", summary="The model, under one name")
async def model(name: str, service: Served) -> Response:
    return json_response(_card(service, service.model_name(name)))


def _card(service: Service, name: str) -> dict[str, Any]:
    return {
        "id": name,
        "object": "model",
        "created": service.created,
        "owned_by": "nextok",
        "max_model_len": service.info.context,
        "tasks": service.jobs,
    }
