"""GET /docs: the OpenAPI document as a page with no script. Swagger would run another host's code beside the key."""

import json
from typing import Any

import jinja2
from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

_BOUNDS = ("default", "minimum", "maximum", "exclusiveMaximum", "minItems", "maxItems", "maxLength", "maxProperties")
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"
_PAGE = jinja2.Environment(autoescape=True).from_string("""\
{% macro kind(schema) -%}
  {% if "$ref" in schema %}{% set name = schema["$ref"].split("/")[-1] %}<a href="#{{ name }}">{{ name }}</a>
  {%- elif "anyOf" in schema %}{% for one in schema.anyOf %}{{ kind(one) }}{{ " | " if not loop.last }}{% endfor %}
  {%- elif "enum" in schema or "const" in schema %}{{ schema.get("enum", [schema.const]) | join(" | ") }}
  {%- elif "items" in schema %}[{{ kind(schema["items"]) }}]
  {%- else %}{{ schema.type or "any" }}{% endif %}
{%- endmacro -%}
<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark"><title>nextok's API</title>
<style>body { font: 15px/1.5 system-ui; max-width: 70rem; margin: 2rem auto; padding: 0 1rem }
td { padding: .15rem 1rem .15rem 0; vertical-align: top } td:first-child { font-family: monospace }</style>
<h1>nextok's API</h1><p>For programs: <a href="openapi.json">openapi.json</a><table>
{% for path, methods in paths.items() %}{% for method, route in methods.items() %}
<tr><td>{{ method | upper }} {{ path }}<td>{{ route.summary }}
<td>{{ kind(route.requestBody.content["application/json"].schema) if route.requestBody }}
{% endfor %}{% endfor %}</table>
{% for name, shape in components.schemas.items() %}<h2 id="{{ name }}">{{ name }}</h2><table>
{% for field, schema in shape.properties.items() %}<tr><td>{{ field }}<td>{{ kind(schema) }}
<td>{{ "required" if field in shape.required }} {{ bounds(schema) }}<td>{{ schema.description }}
{% endfor %}</table>{% endfor %}
""")

router = APIRouter(include_in_schema=False)


@router.get("/docs")
async def reference(request: Request) -> HTMLResponse:
    return HTMLResponse(
        _PAGE.render(request.app.openapi(), bounds=_bounds), headers={"content-security-policy": _POLICY}
    )


def _bounds(schema: dict[str, Any]) -> str:
    parts = [schema, *schema.get("anyOf", ())]
    return ", ".join(f"{name} {json.dumps(part[name])}" for part in parts for name in _BOUNDS if name in part)
