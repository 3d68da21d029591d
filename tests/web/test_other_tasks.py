from playwright.sync_api import expect

from tests.servers import command_line_server


def test_the_page_says_when_the_model_does_not_chat(page):
    with command_line_server("sentence-transformers/all-MiniLM-L6-v2", "--threads", "1") as server:
        page.goto(server.url)
        expect(page.get_by_role("heading", name="This model does not chat")).to_be_visible()
        expect(page.get_by_text("can embed texts")).to_be_visible()
        expect(page.locator("#chat")).to_be_hidden()
