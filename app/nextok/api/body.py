"""What a route is given: its body, read as strict JSON within limits, and the service."""

import asyncio
import codecs
import json
import math
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Annotated, Any

from fastapi import Depends, Request, Response
from fastapi.routing import APIRoute
from pydantic_core import from_json
from starlette.requests import ClientDisconnect

from nextok.errors import RequestError
from nextok.service import Service

MAX_PARTS = 500_000  # strings, objects and lists
MAX_VALUES = 2_000_000
_QUICK_BYTES = 64 << 10  # a body up to this size is checked on the event loop


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Served = Annotated[Service, Depends(_service)]


class _ParsedRequest(Request):
    raw: bytes
    parsed: object

    async def body(self) -> bytes:
        return self.raw

    async def json(self) -> object:
        return self.parsed


class JsonRoute(APIRoute):
    """The body is strict JSON, whatever its content type: `curl -d` labels it as a form."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        def check(body: bytes) -> object:
            shape: Any = self.body_field and self.body_field.field_info.annotation
            return shape.model_validate(_parse(body))

        async def parse_and_handle(request: Request) -> Response:
            headers = [header for header in request.scope["headers"] if header[0] != b"content-type"]
            request.scope["headers"] = [*headers, (b"content-type", b"application/json")]
            parsed = _ParsedRequest(request.scope, request.receive)
            parsed.raw = await _read(request)
            # FastAPI passes on a body that is already of the route's class.
            quick = len(parsed.raw) <= _QUICK_BYTES
            parsed.parsed = check(parsed.raw) if quick else await asyncio.to_thread(check, parsed.raw)
            return await handle(parsed)

        return parse_and_handle if self.body_field else handle


async def _read(request: Request) -> bytes:
    try:
        return await request.body()
    except ClientDisconnect:
        raise RequestError("the body was cut short") from None


def _check_size(body: bytes) -> None:
    """Before parsing, which holds the GIL, and can make an object of 60 bytes out of every three."""
    if len(body) <= MAX_PARTS:
        return
    plain = body.replace(b"\\\\", b"").replace(b'\\"', b"")
    strings = plain.count(b'"') // 2
    outside = b"".join(plain.split(b'"')[::2]) if strings <= MAX_PARTS else b""
    if strings + outside.count(b"{") + outside.count(b"[") > MAX_PARTS:
        raise RequestError(f"the body has more than {MAX_PARTS} strings, objects and lists", status=413)
    if outside.count(b",") >= MAX_VALUES:
        raise RequestError(f"the body has more than {MAX_VALUES} values", status=413)


def _parse(body: bytes) -> object:
    _check_size(body)
    try:
        # This parser also bounds the depth, at 200 levels, so nothing that walks the result can run out of stack.
        value = from_json(body.removeprefix(codecs.BOM_UTF8), allow_inf_nan=False)
    except ValueError as error:
        # Python's parser accepts NaN and lone surrogates, so with it we can name the field that holds one.
        with suppress(ValueError, RecursionError):
            _check(json.loads(body), "")
        raise RequestError(f"the body is not valid JSON: {error}") from None
    if not isinstance(value, dict):
        raise RequestError("the body must be a JSON object")
    return value


def _check(value: object, path: str) -> None:
    if isinstance(value, float) and not math.isfinite(value):
        raise RequestError("must be a finite number", path)
    if isinstance(value, str):
        try:
            value.encode()
        except UnicodeEncodeError:
            raise RequestError("holds a lone surrogate, which is not text", path) from None
    elif isinstance(value, list):
        for index, item in enumerate(value):
            _check(item, f"{path}[{index}]")
    elif isinstance(value, dict):
        for key, item in value.items():
            _check(key, path)
            _check(item, f"{path}.{key}" if path else key)
