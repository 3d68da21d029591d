import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

from nextok.bench.client import BenchError, Timing
from nextok.bench.measure import Round, summarise
from nextok.cli.main import app

REVIEW = {
    "central_topic": "loops",
    "expected_readers": "ordinary people",
    "includes_source_code": False,
    "effort_required": "quick to follow",
}


def bench(*arguments):
    return CliRunner().invoke(app, ["bench", "--rounds", "1", *map(str, arguments)], catch_exceptions=False)


def obedient(body):
    text = json.dumps(REVIEW) if "response_format" in body else "Yes."
    yield from ({"choices": [{"delta": {"content": piece}}]} for piece in (text[:2], text[2:]))
    yield {"choices": [], "usage": {"prompt_tokens": 7, "completion_tokens": body["max_tokens"]}}


@contextmanager
def stand_in(seen, reply=obedient, key=None):
    """Another maker's server, which appends (its URL, the key, the body) to `seen` for each request."""

    class Handler(BaseHTTPRequestHandler):
        def answer(self, text):
            self.send_response(401 if key and self.headers["authorization"] != f"Bearer {key}" else 200)
            self.end_headers()
            self.wfile.write(text.encode())

        def do_GET(self):
            self.answer('{"data": [{"id": "theirs"}]}')

        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["content-length"])))
            seen.append((url, self.headers["authorization"], body))
            self.answer("".join(f": ping\r\n\r\ndata:{json.dumps(chunk)}\r\n\r\n" for chunk in reply(body)))

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket.listen(64)
        url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield url
        finally:
            server.shutdown()


def test_a_sweep_of_a_real_server_gives_a_table_json_and_a_plot(smol, tmp_path):
    sizes = ["--concurrency", "1, 2", "--prompt-words", 5, "--max-tokens", 6]
    table = bench(f"{smol.url}/v1/", *sizes, "--json", tmp_path / "a.json", "--plot", tmp_path / "a.svg").stdout
    results = json.loads((tmp_path / "a.json").read_text())["workloads"]
    labels = {element.text for element in ElementTree.parse(tmp_path / "a.svg").iter()}
    assert {name: row["requests"] for name, [row] in results.items()} == {"1 user": 2, "2 users": 4}
    for name, [row] in results.items():
        assert row["output_tokens"] == 6
        assert 0 < row["first_token_p50"] <= row["first_token_p99"]
        assert f"{row['rate']:.2f} tokens/s" in table
        assert {name, smol.url, f"{row['rate']:,.1f} tokens/s"} <= labels


def test_the_named_workloads_have_their_documented_sizes(tmp_path):
    with stand_in(seen := []) as url:
        bench(url, "--workload", "all", "--json", tmp_path / "a.json")
    results = json.loads((tmp_path / "a.json").read_text())["workloads"]
    assert {name: (row["requests"], row["output_tokens"], row["unit"]) for name, [row] in results.items()} == {
        "single": (2, 128, "tokens/s"),
        "chat": (16, 96, "tokens/s"),
        "agent": (24, 32, "tokens/s"),
        "long": (1, 32, "tokens/s"),
        "extract": (16, 200, "records/s"),
        "edit": (8, 110, "tokens/s"),
        "mixed": (5, (4 * 256 + 32) / 5, "tokens/s"),
    }
    last_turns = [body["messages"] for _, _, body in seen if len(body["messages"]) == 6]
    assert len(last_turns) == 8
    assert len({messages[0]["content"] for messages in last_turns}) == 1
    assert all(messages[4] == {"role": "assistant", "content": "Yes."} for messages in last_turns)


def test_servers_take_turns_on_the_same_passages_and_each_gets_only_its_own_key(tmp_path):
    (tmp_path / "book.txt").write_text("\r\n".join(f"é{number}" for number in range(9000)), encoding="utf-8-sig")

    def run(seed):
        with stand_in(seen := [], key="secret") as ours, stand_in(seen) as theirs:
            options = ["--workload", "long", "--rounds", 2, "--seed", seed, "--text", tmp_path / "book.txt"]
            bench(ours, theirs, "--api-key", "secret", *options)
        assert [(url, key) for url, key, _ in seen] == [(ours, "Bearer secret"), (theirs, None)] * 3
        return [body["messages"][0]["content"].partition(" ")[2] for _, _, body in seen[2:]]

    first = run(1)
    assert first[0].startswith("é")
    assert first[0] == first[1] != first[2] == first[3]
    assert first == run(1) != run(2)


def test_figures():
    def played(rate, first_token, gaps):
        return Round(rate, [Timing("", first_token, gaps, 10, 20)])

    row = summarise("", "", [played(5, 3, list(range(100, 0, -1))), played(90, 1, []), played(7, 8, [500])])
    assert (row.rate, row.first_token_p50, row.first_token_p99) == (7, 3, 8)
    assert (row.between_tokens_p50, row.between_tokens_p99, row.worst_gap) == (51, 100, 500)


def stops_early(body):
    return obedient(body | {"max_tokens": 3})


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (stops_early, "3 tokens of 128.*--standard-fields"),
        (lambda body: list(obedient(body))[:-1], "without its token counts"),
        (lambda body: [{"error": {"message": "out of memory"}}], "out of memory"),
        (lambda body: [["odd"]], "OpenAI's format"),
        (lambda body: obedient({"max_tokens": body["max_tokens"]}), "did not follow the schema"),
    ],
)
def test_a_reply_that_would_give_a_wrong_figure_ends_the_run(reply, message):
    with stand_in([], reply) as url, pytest.raises(BenchError, match=message):
        bench(url, "--workload", "single,extract")


def test_standard_fields_measure_a_server_without_ignore_eos():
    with stand_in(seen := [], stops_early) as url:
        assert bench(url, "--workload", "single", "--standard-fields", "--model", "other").exit_code == 0
    assert seen[-1][2]["model"] == "other"
    assert not {"ignore_eos", "top_k", "min_p"} & set(seen[-1][2])


def test_bad_input_is_named_before_any_load_is_sent(tmp_path):
    (tmp_path / "short.txt").write_text("too few words")
    with stand_in(seen := [], key="secret") as url:
        for option, value in (("--workload", "chatty"), ("--concurrency", "1,0"), ("--plot", "a.png")):
            result = bench(url, option, value)
            assert (result.exit_code, option in result.output) == (2, True)
        for arguments, message in (
            (["--api-key", "wrong"], "401.*--api-key"),
            (["--api-key", "secret", "--text", tmp_path / "short.txt"], "has 3 words"),
            (["--api-key", "secret", "--json", tmp_path / "missing" / "a.json"], "no folder"),
        ):
            with pytest.raises(BenchError, match=message):
                bench(url, *arguments)
    assert seen == []
    with pytest.raises(BenchError, match="no reply from"):
        bench(url)
