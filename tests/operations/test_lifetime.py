"""Starting and stopping."""

import json
import os
import signal
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil
import pytest

from tests.operations.rig import (
    FAKE,
    completion,
    encoded,
    engine_of,
    events,
    fake_server,
    health,
    paused,
    read_reply,
    sent,
    streamed_text,
    text_of,
    write_model,
)
from tests.servers import NEXTOK, Server, command_line_server, eventually, free_port, launched


def check_starting(server):
    assert (health(server), server.http.get("/health").status_code) == ("starting", 503)
    assert server.http.get("/health/live").status_code == server.http.get("/").status_code == 200
    refused = server.http.post("/v1/completions", json=completion())
    assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")


def test_the_server_is_live_but_not_ready_while_it_loads(tmp_path):
    (write_model(tmp_path) / "slow-load").touch()
    port = free_port()
    with launched(tmp_path, "--port", port, **FAKE), Server(f"http://127.0.0.1:{port}") as server:
        eventually((tmp_path / "slow-load.reached").exists)
        check_starting(server)
        (tmp_path / "slow-load").unlink()
        eventually(lambda: server.http.get("/health").status_code == 200)


def test_it_is_live_during_a_download_which_ctrl_c_ends(tmp_path):
    asked, over = threading.Event(), threading.Event()

    class SilentHub(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.set()
            over.wait()

    with ThreadingHTTPServer(("127.0.0.1", 0), SilentHub) as hub:
        threading.Thread(target=hub.serve_forever, args=(0.01,)).start()
        variables = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HOME": str(tmp_path)}
        try:
            with (
                launched("some/model", "--port", port := free_port(), variables=variables, **FAKE) as launch,
                Server(f"http://127.0.0.1:{port}") as server,
            ):
                eventually(asked.is_set)
                check_starting(server)
            assert launch.process.returncode == 130
        finally:
            over.set()
            hub.shutdown()


def test_a_terminals_ctrl_c_while_both_processes_import_prints_nothing(smol_folder):
    command = [NEXTOK, "serve", smol_folder, "--port=0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, process_group=0) as process:
        eventually(psutil.Process(process.pid).children)
        os.killpg(process.pid, signal.SIGINT)
        assert ("Traceback" in process.stderr.read(), process.wait()) == (False, 130)


def test_code_in_a_checkpoint_is_never_run(smol_folder, tmp_path):
    for name in ("model.safetensors", "tokenizer.json"):
        (tmp_path / name).symlink_to(smol_folder / name)
    config = json.loads((smol_folder / "config.json").read_text())
    (tmp_path / "config.json").write_text(json.dumps(config | {"auto_map": {"AutoModelForCausalLM": "custom.Model"}}))
    for module in ("custom", "torch", "msgspec"):
        (tmp_path / f"{module}.py").write_text("open('ran', 'w')")
    with command_line_server(".", "--threads", 1, cwd=tmp_path) as server:
        assert text_of(server, completion(max_tokens=1))
    assert not (tmp_path / "ran").exists()


def test_sigterm_refuses_new_requests_and_finishes_the_open_ones():
    with fake_server() as server:
        body, engine = completion(stream=True), engine_of(server)
        expected = text_of(server, body)
        with paused(server) as reached:
            connection = sent(server, encoded("/v1/completions", body))
            reached()
            server.process.terminate()
            eventually(lambda: health(server) == "draining")
            assert read_reply(sent(server, encoded("/v1/completions", body)))[0] == 503
            assert server.http.get("/health/live").status_code == 200
        assert streamed_text(read_reply(connection)[2]) == expected
        assert (server.process.wait(), engine.is_running()) == (0, False)


@pytest.mark.parametrize(("number", "drain", "status"), [(signal.SIGTERM, 0.2, 0), (signal.SIGINT, 3600, 130)])
def test_what_is_left_ends_with_an_error(number, drain, status):
    with fake_server("--drain-timeout", drain) as server, paused(server):
        stream, whole = (sent(server, encoded("/v1/completions", completion(stream=kind))) for kind in (True, False))
        with sent(server, encoded("/v1/completions", completion())[:-5]):  # and one that never finishes asking
            eventually(lambda: server.metric("nextok:queue_places") == 3)
            server.process.send_signal(number)
            assert "shutting down" in events(read_reply(stream)[2])[-1]["error"]["message"]
            assert (read_reply(whole)[0], server.process.wait()) == (503, status)
