import os
import socket
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from json import loads

import pexpect

from tests.api.conftest import scripted  # noqa: F401
from tests.servers import NEXTOK, PATIENCE, eventually

# ruff: noqa: F811

UP = "\x1b[A"
LEFT = "\x1b[D"


def piped(url, text, *options):
    return subprocess.run([NEXTOK, "chat", "--url", url, *options], input=text, capture_output=True, timeout=PATIENCE)


def saying(server, text, **script):
    return f"--seed={server.saying(text, **script)['seed']}"


@contextmanager
def terminal(url, *options):
    variables = os.environ | {"TERM": "xterm", "NO_COLOR": "1", "INPUTRC": os.devnull}
    with pexpect.spawn(
        NEXTOK, ["chat", "--url", url, *options], encoding="utf-8", env=variables, timeout=PATIENCE
    ) as child:
        yield child
        child.sendeof()
        child.expect(pexpect.EOF)
    assert child.exitstatus == 0


def enter(child, keys):
    """What is printed between these keys and the next prompt."""
    child.send(keys + "\r")
    child.expect(r"\n(\x1b\[\?2004h)?> ")
    return child.before


@contextmanager
def gateway(server, key, reply=""):
    """A proxy that wants a key, records the bodies passing through it, and gives each the same reply."""
    bodies = []

    class Handler(BaseHTTPRequestHandler):
        def forward(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            if self.headers.get("authorization") != f"Bearer {key}":
                return self.send_error(401)
            if body:
                bodies.append(loads(body))
                response = server.http.post(self.path, json=bodies[-1] | server.saying(reply))
            else:
                response = server.http.get(self.path)
            self.send_response(response.status_code)
            self.end_headers()
            return self.wfile.write(response.content)

        do_GET = do_POST = forward

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{proxy.server_port}", bodies
        finally:
            proxy.shutdown()


def test_piped_input_gives_a_real_models_reply_and_nothing_else(smol):
    options = ["--system=Be brief.", "--temperature=0.7", "--top-p=0.9", "--max-tokens=8", "--seed=5", "--model=small"]
    done = piped(smol.url.removeprefix("http://") + "/v1/", "\ufeffName a colour.\r\nJust one.\r\n".encode(), *options)
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Name a colour.\nJust one."}]
    expected = smol.post("/v1/chat/completions", messages=messages, temperature=0.7, top_p=0.9, max_tokens=8, seed=5)
    assert (done.returncode, done.stderr) == (0, b"")
    assert done.stdout.decode() == expected["choices"][0]["message"]["content"] + "\n"


def test_piped_output_leaves_out_reasoning(scripted):
    done = piped(scripted.url, b"Hello", saying(scripted, "<think>\nHmm.\n</think>\n\n**Olá**\u2028!"))
    assert done.stdout.decode() == "**Olá**\u2028!\n"


def test_failures_are_one_plain_line(scripted):
    with socket.socket() as closed, gateway(scripted, "right") as (guarded, _):
        closed.bind(("127.0.0.1", 0))
        for url, text, options, words in [
            (f"127.0.0.1:{closed.getsockname()[1]}", b"Hello", [], "is `nextok serve` running?"),
            ("http://127.0.0.1:port", b"Hello", [], "is not a URL"),
            (scripted.url, b"Hello", ["--model=other"], "has no model 'other'"),
            (scripted.url, b" \n", [], "standard input is empty"),
            (guarded, b"Hello", ["--api-key=wrong"], "give --api-key"),
        ]:
            done = piped(url, text, *options)
            assert (done.returncode, done.stdout, done.stderr.count(b"\n")) == (1, b"", 1)
            assert words in done.stderr.decode()


def test_a_conversation_with_a_key_line_editing_and_commands(scripted):
    reply = "<think>\nHmm.\n</think>\n\nHi\x1b]0;title\x07."
    with gateway(scripted, "right", reply) as (url, bodies), terminal(url) as child:
        child.expect("API key: ")
        assert "Chatting with scripted" in enter(child, "right")
        printed = enter(child, f"ac{LEFT}b")
        assert "Hmm.\r\n\r\nHi]0;title." in printed
        assert "prompt tokens cached" in printed
        enter(child, UP + "d")
        enter(child, "/retry")
        enter(child, "/edit")
        enter(child, "e")
        assert "/system TEXT" in enter(child, "/help")
        enter(child, "/new")
        enter(child, "/system Be brief.")
        enter(child, "/etc/hosts holds \\\rwhat?")
    asked = [
        [
            message["content"][:2] if message["role"] == "assistant" else message["content"]
            for message in body["messages"]
        ]
        for body in bodies
    ]
    assert asked == [
        ["abc"],
        ["abc", "Hi", "abcd"],
        ["abc", "Hi", "abcd"],
        ["abc", "Hi", "abcde"],
        ["Be brief.", "/etc/hosts holds \nwhat?"],
    ]


def test_ctrl_c_stops_the_reply_and_not_the_program(scripted):
    with terminal(scripted.url, saying(scripted, "On and on", then=())) as child:
        child.expect("> ")
        for _ in range(2):
            child.sendline("Go")
            child.expect("on on on")
            child.sendintr()
            child.expect(r"stopped · \d+ tokens")
            child.expect("> ")
            eventually(lambda: scripted.metric("vllm:num_requests_running") == 0)
        child.send("half a line")
        child.expect("half a line")
        child.sendintr()
        child.expect("> ")
