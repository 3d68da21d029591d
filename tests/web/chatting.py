"""What a person does on the Chat view."""

from playwright.sync_api import expect


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def configure(page, **settings):
    button(page, "Settings").click()
    for name, value in settings.items():
        page.locator(f"#settings [name={name}]").fill(str(value))
    button(page, "Done").click()


def send(page, text):
    page.locator("#draft").fill(text)
    page.keyboard.press("Enter")


def finished(page):
    """The last reply, once it has ended."""
    expect(page.locator("#send")).to_be_visible()
    return page.locator(".reply").last


def hear(page, server, text, question="Hello", **script):
    """Have the scripted model say this."""
    configure(page, **server.saying(text, **script))
    send(page, question)
    return finished(page)


def posted(page, path="v1/chat/completions"):
    """A list that gathers the bodies which the page sends from now on."""
    bodies = []
    page.on("request", lambda request: request.url.endswith(path) and bodies.append(request.post_data_json))
    return bodies
