import os
import signal
import socket
import subprocess
from contextlib import contextmanager

import pexpect

from tests.api.conftest import guarded, scripted  # noqa: F401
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
        NEXTOK,
        ["chat", "--url", url, *options],
        encoding="utf-8",
        env=variables,
        timeout=PATIENCE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a shell's background jobs ignore it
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


def recorded(server, reply):
    """A list that gathers each conversation that the server is asked about. All get the same reply."""
    conversations, chat = [], server.service.chat

    def record(conversation, parameters, **options):
        conversations.append(conversation)
        return chat(conversation, parameters.model_copy(update=server.saying(reply)), **options)

    server.service.chat = record
    return conversations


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


def test_failures_are_one_plain_line(scripted, guarded):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for url, text, options, words in [
            (f"127.0.0.1:{closed.getsockname()[1]}", b"Hello", [], "is `nextok serve` running?"),
            ("http://127.0.0.1:port", b"Hello", [], "is not a URL"),
            (scripted.url, b"Hello", ["--model=other"], "has no model 'other'"),
            (scripted.url, b" \n", [], "standard input is empty"),
            (guarded.proxied, b"Hello", ["--api-key=wrong"], "give --api-key"),
        ]:
            done = piped(url, text, *options)
            assert (done.returncode, done.stdout, done.stderr.count(b"\n")) == (1, b"", 1)
            assert words in done.stderr.decode()


def test_a_conversation_with_a_key_line_editing_and_commands(guarded):
    reply = "<think>\nHmm.\n</think>\n\nHi\x1b]0;title\x07."
    conversations = recorded(guarded, reply)
    with terminal(guarded.proxied) as child:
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
        [message.content[:2] if message.role == "assistant" else message.content for message in conversation.messages]
        for conversation in conversations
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
