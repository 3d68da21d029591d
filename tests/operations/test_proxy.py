"""Behind a real nginx."""

import json

import httpx
import pytest

from tests.operations.rig import completion, fake_server, paused, text_of
from tests.servers import PATIENCE, eventually, nginx


@pytest.fixture(scope="module")
def server():
    with fake_server("--root-path", "llm/", "--allowed-host", "LLM.example", step_seconds=0.01) as server:
        yield server


def test_a_stream_arrives_token_by_token(server):
    """The engine is stopped after each frame, so a frame that waited in a buffer would never come."""
    body = completion(max_tokens=8000, logprobs=0, stream=True)
    with (
        nginx(f"location /llm/ {{ proxy_pass {server.url}/; }}") as url,
        httpx.stream("POST", f"{url}/llm/v1/completions", json=body, timeout=PATIENCE) as response,
    ):
        frames, received = filter(None, response.iter_lines()), 0
        for _ in range(10):
            with paused(server) as reached:
                reached()
                produced = server.metric("vllm:generation_tokens_total")
                while received < produced:
                    received += len(json.loads(next(frames).removeprefix("data: "))["choices"][0]["logprobs"]["tokens"])
            eventually(lambda produced=produced: server.metric("vllm:generation_tokens_total") > produced)
        assert received >= 9


@pytest.mark.parametrize("rules", ["proxy_pass %s/;", "proxy_pass %s; proxy_set_header Host $http_host;"])
def test_a_prefix_may_be_stripped_or_kept_and_the_host_replaced_or_not(server, rules):
    browser = {"host": "llm.example", "origin": "https://llm.example"}
    with (
        nginx(f"location /llm/ {{ {rules % server.url} }}") as url,
        httpx.Client(base_url=f"{url}/llm/", headers=browser, timeout=PATIENCE) as http,
    ):
        assert http.post("v1/completions", json=completion()).json()["choices"][0]["text"] == text_of(
            server, completion()
        )
        assert [http.get(path).status_code for path in ("", "web/main.js", "health", "docs")] == [200] * 4
        assert http.get("openapi.json").json()["servers"] == [{"url": "/llm"}]
        assert http.get("v1/models", headers={"origin": "https://other.example"}).status_code == 403
