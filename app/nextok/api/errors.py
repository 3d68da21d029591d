"""Failures as HTTP responses, in the envelope that the caller's SDK reads."""

import logging
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import Response

from nextok.api.transport import json_response
from nextok.errors import GenerationError, RequestError
from nextok.request import explain

_ANTHROPIC_TYPES = {404: "not_found_error", 413: "request_too_large", 500: "api_error"}


def describe(error: Exception) -> RequestError:
    """Any failure, with a status and a message that is fit for a client."""
    if isinstance(error, RequestError):
        return error
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return explain(first | {"loc": first["loc"][1:]})  # the path starts with "body"
    if isinstance(error, HTTPException):
        return RequestError(error.detail, status=error.status_code)
    if isinstance(error, GenerationError):
        return RequestError(str(error), status=500)
    logging.getLogger("nextok").error("a request failed", exc_info=error)
    return RequestError("internal server error", status=500)


def openai_error(error: RequestError) -> dict[str, Any]:
    kind = "server_error" if error.status >= 500 else "invalid_request_error"
    return {"error": {"message": str(error), "type": kind, "param": error.param, "code": error.code}}


def anthropic_error(error: RequestError) -> dict[str, Any]:
    kind = _ANTHROPIC_TYPES.get(error.status, "invalid_request_error")
    return {"type": "error", "error": {"type": kind, "message": str(error)}}


def handle_errors(app: FastAPI) -> None:
    async def respond(request: Request, error: Exception) -> Response:
        described = describe(error)
        envelope = anthropic_error if "/v1/messages" in request.scope["path"] else openai_error
        response = json_response(envelope(described), described.status)
        if isinstance(error, HTTPException):
            response.headers.update(error.headers or {})
        return response

    for kind in (RequestError, GenerationError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, respond)
