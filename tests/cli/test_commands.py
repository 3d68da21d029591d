import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
import typer

from nextok.cli.main import app
from nextok.cluster.settings import ClusterSettings
from nextok.settings import read_size
from nextok_model.checkpoint.download import find_model
from nextok_model.errors import LoadError
from nextok_model.options import ModelOptions
from tests.servers import GPT2, NEXTOK, SMOL, command_line_server

# Nothing listens here any more, so any use of the network fails.
with socket.create_server(("127.0.0.1", 0)) as _closed:
    NO_NETWORK = {"HF_ENDPOINT": f"http://127.0.0.1:{_closed.getsockname()[1]}"}


def run(*arguments, variables=None, cwd=None):
    environment = os.environ | (variables or {})
    return subprocess.run([NEXTOK, *arguments], capture_output=True, text=True, env=environment, cwd=cwd)


def test_start_up_says_what_is_served_and_how_to_try_it(smol):
    assert all(word in smol.printed for word in ("Device cpu", "back end", "precision", "context 2048"))
    assert f"curl {smol.url}/v1/chat/completions" in smol.printed
    assert smol.url.startswith("http://127.0.0.1:")


def test_the_http_process_never_imports_the_numerical_stack():
    program = "import sys, nextok.cli.main, nextok.cli.serving, nextok.llm; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"torch", "numba", "transformers"} & set(modules)


def test_a_cluster_reads_origins_as_the_command_does():
    settings = ClusterSettings(device="cpu", no_auth=True, allowed_origin=["https://Chat.example/ "])
    assert settings.policy().origins == ("https://chat.example",)


def test_every_model_option_is_exposed_and_every_option_has_a_variable():
    commands = typer.main.get_command(app).commands
    for parameter in [*commands["serve"].params, *commands["pull"].params]:
        assert parameter.envvar == f"NEXTOK_{parameter.name.upper()}"
    exposed = {parameter.name for parameter in commands["serve"].params}
    assert set(ModelOptions.__dataclass_fields__) - exposed == {"folder", "draft_folder", "vocabulary"}


def test_sizes():
    sizes = {"4GiB": 4 << 30, "1.5 gb": 1_500_000_000, "512M": 512_000_000, "1000": 1000}
    assert {text: read_size(text) for text in sizes} == sizes
    assert "not a size" in run("serve", "--cache-memory", "lots").stderr


def test_a_pulled_base_model_is_served_with_no_network(tmp_path):
    pulled = run("pull", GPT2, cwd=tmp_path)
    folder = tmp_path / pulled.stdout.strip()
    assert folder == tmp_path / "weights" / GPT2, pulled.stderr
    assert {path.suffix for path in folder.iterdir() if path.is_file()} == {".json", ".safetensors"}
    (folder / "generation_config.json").write_text(json.dumps({"top_k": 1}))

    variables = NO_NETWORK | {"NEXTOK_MODEL": "gpt2", "NEXTOK_MAX_MODEL_LEN": "64", "NEXTOK_THREADS": "1"}
    with command_line_server("--cache-memory", "64MiB", variables=variables, cwd=tmp_path) as server:
        assert "context 64" in server.printed

        def distinct(**fields):
            reply = server.post("/v1/completions", model="gpt2", prompt="Once", n=4, max_tokens=4, seed=1, **fields)
            return len({choice["text"] for choice in reply["choices"]})

        assert distinct() == 1 < distinct(top_k=0)  # the checkpoint's default, unless the request has its own
        refused = server.http.post("/v1/chat/completions", json={"messages": [{"role": "user", "content": "Hi"}]})
        assert (refused.status_code, "--chat-template" in refused.text) == (400, True)

        [engine] = psutil.Process(server.process.pid).children()
        server.process.send_signal(signal.SIGINT)
        server.process.wait()
        assert not engine.is_running()
    shutil.rmtree(folder)


def test_a_downloaded_model_is_found_with_no_network_and_takes_another_template(smol_folder, tmp_path):
    (tmp_path / "mine.jinja").write_text("Q: {{ messages[0].content }}\r\nA:", encoding="utf-8-sig")
    arguments = [SMOL, "--chat-template", "mine.jinja", "--threads", "1", "--backend", "reference"]
    with command_line_server(*arguments, variables=NO_NETWORK, cwd=tmp_path) as server:
        assert "Downloading" not in server.printed
        tokens = server.post("/tokenize", messages=[{"role": "user", "content": "Hi"}])["tokens"]
        assert server.post("/detokenize", tokens=tokens)["prompt"] == "Q: Hi\nA:"


def test_a_failed_start_is_one_clear_line(smol_folder, tmp_path):
    def failure(*arguments):
        result = run("serve", *arguments, variables=NO_NETWORK | {"NEXTOK_PORT": "0"})
        assert (result.returncode, "Traceback" in result.stderr) == (1, False), result.stderr
        return result.stderr.splitlines()[-1]

    assert "is not a folder" in failure(str(tmp_path / "missing"))
    assert "cannot download nobody/nothing" in failure("nobody/nothing")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "cannot listen" in failure(SMOL, "--port", str(taken.getsockname()[1]))
    (tmp_path / "wide.jinja").write_text("{{ messages }}", encoding="utf-16")
    assert "wide.jinja as UTF-8" in failure(SMOL, "--chat-template", str(tmp_path / "wide.jinja"))
    (tmp_path / "empty.jinja").touch()
    assert "is empty" in failure(SMOL, "--chat-template", str(tmp_path / "empty.jinja"))
    for name in ("config.json", "tokenizer.json"):
        shutil.copy(smol_folder / name, tmp_path)
    (tmp_path / "pytorch_model.bin").touch()
    assert "pickled" in failure(str(tmp_path))


def test_names_under_weights(tmp_path):
    for name in ("mine", "one/twin", "two/twin", "one/other@v2"):
        (tmp_path / name).mkdir(parents=True)
    for name, revision, found in (
        ("mine", None, "mine"),
        ("two/twin", None, "two/twin"),
        ("other", "v2", "one/other@v2"),
    ):
        assert find_model(name, revision, tmp_path, print) == tmp_path / found
    with pytest.raises(LoadError, match="whole name"):
        find_model("twin", None, tmp_path, print)
    with pytest.raises(LoadError, match="revision"):
        find_model(str(tmp_path), "v2", Path("weights"), print)
