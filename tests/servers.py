"""Real servers on loopback ports, and the clients that talk to them."""

import os
import re
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import anthropic
import httpx
import openai
import pytest
from prometheus_client.parser import text_string_to_metric_families

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
GPT2 = "openai-community/gpt2"
NEXTOK = str(Path(sys.executable).with_name("nextok"))
# The SDK warns whenever its text completions are used.
LEGACY_COMPLETIONS = pytest.mark.filterwarnings("ignore:deprecated:DeprecationWarning")
PATIENCE = 300  # seconds; only a failing test waits this long


class Server(ExitStack):
    def __init__(self, url):
        super().__init__()
        self.url = url
        options = {"api_key": "none", "max_retries": 0, "timeout": PATIENCE}
        self.http = self.enter_context(httpx.Client(base_url=url, timeout=PATIENCE))
        self.openai = self.enter_context(openai.OpenAI(base_url=f"{url}/v1", **options))
        self.anthropic = self.enter_context(anthropic.Anthropic(base_url=url, **options))

    def post(self, path, **body):
        return self.http.post(path, json=body).raise_for_status().json()

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.http.get("/metrics").text)
        samples = [sample for family in families for sample in family.samples if sample.name == name]
        [value] = [sample.value for sample in samples if labels.items() <= sample.labels.items()]
        return value


@contextmanager
def command_line_server(*arguments, variables=None, cwd=None):
    command = [NEXTOK, "serve", *arguments, "--port", "0"]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, env=os.environ | (variables or {}), cwd=cwd
    ) as process:
        try:
            printed = ""
            while "curl" not in printed:
                line = process.stderr.readline()
                assert line, printed
                printed += line
            with Server(re.search(r"Ready at (\S+)", printed)[1]) as server:
                server.printed, server.process = printed, process
                yield server
        finally:
            process.terminate()
            later = process.stderr.read()
    assert later == ""


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
