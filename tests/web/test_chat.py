import json
import re

import pytest
from playwright.sync_api import expect

from tests.api.scripted_runner import CRASH
from tests.servers import eventually
from tests.web.chatting import button, configure, finished, hear, posted, send


def said(body):
    return [message["content"] for message in body["messages"]]


def test_a_conversation_with_a_real_model_uses_every_setting(page, smol):
    page.goto(smol.url)
    bodies = posted(page)
    settings = {"temperature": 0.7, "top_p": 0.9, "max_tokens": 24, "seed": 3}
    system = "You are a storyteller."
    page.get_by_label("Model").select_option("small")
    configure(page, system=system, **settings)
    send(page, "Tell me a long story.")
    reply = finished(page)

    messages = [{"role": "system", "content": system}, {"role": "user", "content": "Tell me a long story."}]
    assert bodies[0].items() >= (settings | {"model": "small", "messages": messages}).items()
    expected = smol.post("/v1/chat/completions", messages=messages, **settings)["choices"][0]["message"]["content"]
    expect(reply.locator("> .markdown")).to_contain_text(expected[:15])
    figures = r"Reached the length limit · 24 tokens · [\d.]+ tokens/s · first in \d+ ms · \d+ of \d+ prompt tokens"
    expect(reply.locator(".stats")).to_have_text(re.compile(figures))

    send(page, "And then?")
    expect(finished(page).locator(".stats")).to_have_text(re.compile(r" [1-9]\d of \d+ prompt tokens cached"))
    assert said(bodies[1])[2:] == [expected, "And then?"]


def test_settings_left_empty_are_not_sent_and_wrong_ones_are_pointed_out(page, scripted):
    page.goto(scripted.url)
    bodies = posted(page)
    configure(page, top_p=7, **scripted.saying("Fine."))
    page.keyboard.press("Escape")
    send(page, "Hello")
    expect(page.get_by_label("Top-p", exact=True).first).to_be_focused()
    expect(page.locator("#draft")).to_have_value("Hello")
    page.keyboard.press("Backspace")
    page.keyboard.press("Delete")
    page.keyboard.press("Enter")
    button(page, "Send").click()
    expect(finished(page)).to_contain_text("Fine.")
    assert [set(body) for body in bodies] == [{"model", "messages", "seed", "stream", "stream_options"}]


def test_reasoning_is_folded_and_code_is_copied(page, scripted):
    page.goto(scripted.url)
    code = 'if a < b:\n    print("&amp;")'
    answer = f"Use **this**:\n\n```python\n{code}\n```"
    reply = hear(page, scripted, f"<think>\nLet me see.\n</think>\n\n{answer}")
    expect(reply.locator("strong")).to_have_text("this")
    expect(reply.get_by_text("Let me see.")).to_be_hidden()
    reply.get_by_text("Reasoning").click()
    expect(reply.get_by_text("Let me see.")).to_be_visible()

    for name, text in [("Copy code", code), ("Copy reply", answer)]:
        button(page, name).click()
        assert page.evaluate("navigator.clipboard.readText()") == text
    page.evaluate("window.kept = navigator.clipboard; delete Navigator.prototype.clipboard")  # as on plain HTTP
    button(page, "Copy code").click()
    assert page.evaluate("kept.readText()") == code


def test_a_reply_streams_until_stopped_and_the_server_lets_go(page, scripted):
    page.goto(scripted.url)
    for stop in (button(page, "Stop").click, lambda: page.keyboard.press("Escape")):
        configure(page, **scripted.saying("On and on", then=()))
        send(page, "Go")
        expect(page.locator(".reply[aria-busy=true]")).to_contain_text("On and on on on")
        stop()
        expect(finished(page).locator(".stats")).to_contain_text("Stopped")
        eventually(lambda: scripted.metric("vllm:num_requests_running") == 0)


def test_a_reply_goes_on_behind_another_conversation_and_survives_a_reload(page, scripted):
    page.goto(scripted.url)
    configure(page, **scripted.saying("On and on", then=()))
    send(page, "Endless")
    expect(page.locator(".reply")).to_contain_text("on on")
    button(page, "New chat").click()
    expect(hear(page, scripted, "Brief.")).to_contain_text("Brief.")
    page.get_by_role("link", name="Endless").click()
    expect(button(page, "Stop")).to_be_visible()
    page.reload()
    expect(finished(page)).to_contain_text(re.compile("On and on on.*(Interrupted|connection)", re.DOTALL))


def test_regenerate_and_edit(page, scripted):
    page.goto(scripted.url)
    bodies = posted(page)
    hear(page, scripted, "One.", "First")
    hear(page, scripted, "Two.", "Second")
    configure(page, **scripted.saying("Other."))
    button(page, "Regenerate").last.click()
    expect(page.locator(".reply > .markdown")).to_have_text(["One.", "Other."])
    finished(page)
    configure(page, **scripted.saying("Anew."))
    button(page, "Edit").first.click()
    page.get_by_label("Edited message").fill("Changed")
    button(page, "Resend").click()
    expect(page.locator(".bubble, .reply > .markdown")).to_have_text(["Changed", "Anew."])
    assert [said(body) for body in bodies[2:]] == [["First", "One.", "Second"], ["Changed"]]


def test_conversations_are_kept_exported_deleted_and_imported(page, scripted, tmp_path):
    later = {"version": 2, "turns": []}
    page.goto(scripted.url)
    hear(page, scripted, "Bonjour 👋", "Greet me")
    page.evaluate("(text) => localStorage.setItem('nextok.conversation.later', text)", json.dumps(later))
    page.reload()
    expect(page.locator(".reply")).to_contain_text("Bonjour 👋")
    expect(page.locator("#toast")).to_contain_text("cannot read: 1")

    with page.expect_download() as download:
        button(page, "Export").click()
    exported = json.loads(download.value.path().read_text())
    ours, untouched = exported["conversations"]
    assert (exported["version"], ours["version"], untouched) == (1, 1, later)
    assert said(ours) == ["Greet me", "Bonjour 👋"]

    other_tab = page.context.new_page()
    other_tab.goto(scripted.url)
    entry = other_tab.get_by_role("link", name="Greet me")
    for name, count in [("Delete “Greet me”", 0), ("Undo", 1), ("Delete “Greet me”", 0)]:
        button(page, name).click()
        expect(entry).to_have_count(count)

    for content, notice in [
        ("[", "not an export"),
        (json.dumps(later), "later version"),
        (json.dumps(exported), "Imported 1"),
    ]:
        (tmp_path / "file.json").write_text(content, encoding="utf-8-sig")
        page.locator("#import-file").set_input_files(tmp_path / "file.json")
        expect(page.locator("#toast")).to_contain_text(notice)
    entry.click()
    expect(other_tab.locator(".reply")).to_contain_text("Bonjour 👋")


def test_full_storage_is_reported_and_the_reply_still_shows(page, scripted):
    page.goto(scripted.url)
    page.evaluate("""() => {
        for (let size = 1 << 22; size > 8; size >>= 1) try { localStorage.setItem(size, "x".repeat(size)) } catch {}
    }""")
    expect(hear(page, scripted, "Here.")).to_contain_text("Here.")
    expect(page.locator("#toast")).to_contain_text("storage is full")


def test_errors_are_in_plain_words_and_lose_nothing(page, scripted):
    page.goto(scripted.url)
    bodies = posted(page)
    hear(page, scripted, "Kept.")
    page.context.set_offline(True)
    button(page, "Regenerate").click()
    expect(page.locator("#toast")).to_contain_text("The server cannot be reached")
    expect(finished(page)).to_contain_text("Kept.")
    page.context.set_offline(False)

    for status, words in [(429, "The server is busy"), (502, "The server is not ready")]:
        page.route(
            "**/completions", lambda route, _, status=status: route.fulfill(status=status, body="<html>"), times=1
        )
        send(page, str(status))
        expect(finished(page).get_by_role("alert")).to_contain_text(words)

    reply = hear(page, scripted, "Half of it", "Last", then=[CRASH])
    expect(reply).to_contain_text(re.compile("Half.*The server failed", re.DOTALL))
    assert said(bodies[-1]) == ["Hello", "Kept.", "429\n\n502\n\nLast"]


def test_a_conversation_that_outgrows_the_context_says_so(page, smol):
    page.goto(smol.url)
    send(page, "word " * 3000)
    expect(finished(page).get_by_role("alert")).to_contain_text(re.compile(r"more text than fits.*tokens > 2047"))


def test_behind_a_proxy_with_a_prefix_and_a_key(page, guarded):
    page.goto(guarded.proxied)
    button(page, "Cancel").click()
    expect(page.get_by_role("alert")).to_have_text("This server needs an API key.")
    button(page, "Try again").click()
    field = page.get_by_label("Key", exact=True)
    field.fill("wrong")
    field.press("Enter")
    expect(page.get_by_text("did not accept that key")).to_be_visible()
    field.fill(" right ")
    field.press("Enter")
    expect(hear(page, guarded, "Welcome.")).to_contain_text("Welcome.")
    page.reload()
    expect(page.locator(".reply")).to_contain_text("Welcome.")
    assert "right" not in page.evaluate("JSON.stringify(localStorage)")
    button(page, "API key").click()
    button(page, "Forget key").click()
    expect(button(page, "API key")).to_be_hidden()
    assert page.evaluate("sessionStorage.length") == 0


def test_the_keyboard_is_enough(page, scripted):
    def reach(name, key="Tab"):
        for _ in range(30):
            page.keyboard.press(key)
            if page.evaluate("document.activeElement.ariaLabel ?? document.activeElement.innerText") == name:
                return
        pytest.fail(f"{name} is out of reach")

    page.goto(scripted.url)
    expect(page.locator("#draft")).to_be_focused()
    reach("Settings")
    for key in ("Enter", "Tab", "Tab", "Tab", "Tab", *str(scripted.saying("Typed.")["seed"]), "Enter"):
        page.keyboard.press(key)
    reach("Message", "Shift+Tab")
    for key in ("a", "Shift+Enter", "b", "Enter"):
        page.keyboard.press(key)
    expect(finished(page)).to_contain_text("Typed.")
    reach("Edit", "Shift+Tab")
    for key in ("Enter", "c", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".bubble")).to_have_js_property("textContent", "a\nbc")
    reach("New chat", "Shift+Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#greeting")).to_be_visible()


def test_themes_and_phone_width(page, scripted):
    dark, light = "rgb(23, 24, 29)", "rgb(255, 255, 255)"
    page.set_viewport_size({"width": 320, "height": 640})
    page.emulate_media(color_scheme="dark")
    page.goto(scripted.url)
    expect(page.locator("body")).to_have_css("background-color", dark)
    button(page, "Light or dark").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", light)

    wide = "w" * 200
    hear(page, scripted, f"{wide}\n\n```\n{wide}\n```\n\n|a|b|\n|-|-|\n|{wide}|c|", wide)
    for area in ("html", "#scroller"):
        assert page.locator(area).evaluate("(node) => node.scrollWidth") <= 320
    button(page, "Chats").click()
    page.get_by_role("link", name="www").click()
    expect(page.locator("#sidebar")).to_be_hidden()
