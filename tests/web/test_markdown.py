import socket

import pytest
from playwright.sync_api import expect

from tests.web.chatting import configure, finished, hear, send

SECTION = (
    "## A heading\n\nSome **bold** text with `code` and [a link](https://example.com), on\ntwo lines.\n\n"
    "1. One\n\n2. Two\n   - nested\n\n```js\nlet a = 1;\n\nlet b = 2;\n```\n\n> Quoted\n\n"
    "| a | b |\n|--:|---|\n| 1 | x<br>y |\n\nTitle\n===\n\n- [x] done\n\n"
)
LONG = {
    "mixed": SECTION * 45,
    "one list": "".join(f"- Item *{number}* of a list\n" for number in range(400)),
    "one code block": "```\n" + "total = total + 1\n" * 600,
    "one paragraph": "It goes on and **on**. " * 600,
}

# Feeds pieces to a Markdown as a stream would, and counts what each one costs.
GROW = """async (pieces) => {
    const { Markdown } = await import("./web/chat/markdown.js");
    const { Lexer } = await import("./web/vendor/marked/marked.esm.js");
    const [grown, whole] = [new Markdown(), new Markdown()];
    const observer = new MutationObserver(() => {});
    observer.observe(grown.node, { subtree: true, childList: true, characterData: true, attributes: true });
    const size = (node) => 1 + [...node.childNodes].reduce((sum, child) => sum + size(child), 0);
    const { lex } = Lexer.prototype;
    const [touched, parsed] = [[], []];
    Lexer.prototype.lex = function (source) { parsed.push(source.length); return lex.call(this, source) };
    let text = "";
    for (const piece of pieces) {
        grown.grow(text += piece);
        const records = observer.takeRecords();
        const nodes = records.flatMap((record) => [record, ...record.addedNodes, ...record.removedNodes]);
        touched.push(nodes.reduce((sum, node) => sum + (node instanceof Node ? size(node) : 1), 0));
    }
    Lexer.prototype.lex = lex;
    whole.finish(text);
    return { touched, parsed, grown: grown.node.innerHTML, whole: whole.node.innerHTML };
}"""


@pytest.mark.parametrize("policy", ["with the policy", "without"])
def test_a_models_markup_neither_runs_nor_loads(page, scripted, policy):
    if policy == "without":  # the renderer must be enough by itself

        def strip(route):
            route.fulfill(body=route.fetch().body(), content_type="text/html")

        page.route(f"{scripted.url}/", strip)
    with socket.create_server(("127.0.0.1", 0)) as elsewhere:
        remote = f"http://127.0.0.1:{elsewhere.getsockname()[1]}"
        shown_as_text = [
            "<script>window.ran = 1</script>",
            f'<img src="{remote}/a.png" onerror="window.ran = 1">',
            f'<iframe src="{remote}"></iframe><link rel="stylesheet" href="{remote}">',
            '<code><svg onload="window.ran = 1"><a id="draft">',
        ]
        links = [
            "[one](javascript:window.ran=1)",
            "[two](JaVa&#115;cript:window.ran=1)",
            "<javascript:window.ran=1>",
            "[three](data:text/html,x)",
            "[four](/metrics)",
            '![five](javascript:window.ran=1 "\\" onclick=\\"window.ran=1")',
            f"![<b>chart]({remote}/b.png)",
            '```"><script>window.ran=1</script>\nx\n```',
        ]
        requested = []
        page.on("request", lambda request: requested.append(request.url))
        page.goto(scripted.url)
        text = "\n\n".join(shown_as_text + links)
        reply = hear(page, scripted, f"<think>\n{text}\n</think>\n\n{text}", question=text).locator("> .markdown")

        expect(reply.locator("> p")).to_contain_text(shown_as_text)
        expect(page.locator("#chat").locator("script, iframe, link, b, [onclick], [onerror], [onload]")).to_have_count(
            0
        )
        expect(page.locator("#thread img")).to_have_count(0)
        live = reply.locator("a[href]")
        assert all(link.get_attribute("href").startswith(remote) for link in live.all())
        expect(live.last).to_have_text("Image: <b>chart")
        expect(live.last).to_have_attribute("rel", "noreferrer")
        expect(reply.locator("a:not([href])")).to_have_count(6)
        for link in reply.locator("a:not([href])").all():
            link.click()
        assert page.evaluate("window.ran") is None
        assert all(url.startswith(f"{scripted.url}/") for url in requested)
        elsewhere.setblocking(False)
        with pytest.raises(BlockingIOError):
            elsewhere.accept()


def test_text_fed_a_character_at_a_time_looks_like_the_whole(page, scripted):
    page.goto(scripted.url)
    result = page.evaluate(GROW, list(SECTION + SECTION.replace("\n", "\r\n") + "The end."))
    assert result["grown"] == result["whole"]
    for markup in ('<td align="right">1</td>', "x<br>y", "<h1>Title</h1>", "☑", 'href="https://example.com"'):
        assert result["whole"].count(markup) == 2


def test_the_last_of_4000_tokens_costs_no_more_than_the_first(page, scripted, smol_tokenizer):
    page.goto(scripted.url)
    pieces = [smol_tokenizer.decode([token]) for token in smol_tokenizer.encode(LONG["mixed"])]
    assert len(pieces) > 4000
    result = page.evaluate(GROW, pieces)
    for cost in (result["touched"], result["parsed"]):
        assert max(cost[-1000:]) <= max(cost[:1000])
    assert max(result["parsed"]) < len(SECTION)


@pytest.mark.parametrize("shape", ["one list", "one code block", "one paragraph"])
def test_one_long_block_is_not_rebuilt_as_it_grows(page, scripted, smol_tokenizer, shape):
    page.goto(scripted.url)
    pieces = [smol_tokenizer.decode([token]) for token in smol_tokenizer.encode(LONG[shape])]
    assert len(pieces) > 4000
    result = page.evaluate(GROW, ["".join(pieces[:-25]), *pieces[-25:]])
    assert max(result["touched"][1:]) < 10


def test_a_4000_token_reply_arrives_whole_and_is_followed_to_its_end(page, scripted):
    page.goto(scripted.url)
    configure(page, **scripted.saying(LONG["mixed"] + "The end."))
    send(page, "Go on")
    reply = finished(page)
    expect(reply.locator("h2")).to_have_count(45)
    expect(reply.get_by_text("The end.")).to_be_in_viewport()


def test_a_growing_reply_leaves_a_reader_where_they_scrolled_to(page, scripted):
    page.goto(scripted.url)
    configure(page, **scripted.saying(SECTION * 4 + "And on\n\n---\n\n more", then=()))
    send(page, "Go on")
    stats = page.locator(".stats")
    expect(page.locator(".reply")).to_contain_text("more more")
    expect(stats).to_be_in_viewport()
    page.mouse.move(700, 300)
    page.mouse.wheel(0, -100_000)
    expect(page.locator(".bubble")).to_be_in_viewport()
    expect(page.locator(".reply")).to_contain_text(" more" * (page.locator(".reply").inner_text().count("more") + 40))
    expect(page.locator(".bubble")).to_be_in_viewport()
