import pytest
import torch
from playwright.sync_api import expect

from nextok_model.sampler import filter_scores
from tests.api.test_inspect import floats
from tests.servers import GPT2, command_line_server
from tests.web.chatting import button, posted

PROMPT = "Once upon a time, there was a"


def settled(page):
    expect(page.locator("#explore")).to_have_attribute("aria-busy", "false")


def explore(page, server):
    page.goto(f"{server.url}/#explore")
    page.get_by_label("Prompt", exact=True).fill(PROMPT)
    settled(page)


def slide(page, **values):
    for name, value in values.items():
        page.locator(f"#{name.replace('_', '-')}").fill(str(value))


def shown_ids(page):
    settled(page)
    return [int(text) for text in page.locator("#tokens small").all_inner_texts()]


def numbers(page, selector, name):
    return page.locator(selector).evaluate_all(f"(nodes) => nodes.map((node) => Number(node.dataset.{name}))")


def sampler_probabilities(logits, temperature, top_p):
    logits = torch.tensor(logits)
    if not temperature or not top_p:
        return torch.eye(1, len(logits))[0].roll(int(logits.argmax()))
    single = torch.tensor([temperature, top_p]).tolist()
    return filter_scores((logits - logits.max()) / single[0], 0, single[1], 0.0).double().softmax(0)


def test_a_base_model_opens_on_explore(page):
    with command_line_server(GPT2, "--threads", "1") as server:
        page.goto(server.url)
        expect(page.locator("#tokens .token").first).to_have_text("The464")
        page.get_by_role("link", name="Chat").click()
        expect(page.get_by_text("This is a base model")).to_be_visible()
        page.close()


def test_tokens_have_their_ids_and_a_colour_for_their_probability(page, smol):
    explore(page, smol)
    tokens = smol.post("/inspect", prompt=PROMPT, score_prompt=True)["tokens"]
    assert shown_ids(page) == [token["id"] for token in tokens]
    assert page.locator("#tokens .token span").all_inner_texts() == [
        token["text"].replace(" ", "·") for token in tokens
    ]
    scored = page.locator("#tokens .scored")
    shades = scored.evaluate_all("(chips) => chips.map((chip) => Number(chip.style.getPropertyValue('--likelihood')))")
    assert shades == pytest.approx([max(0, 1 + token["logprob"] / 9.21034) for token in tokens[1:]], abs=1e-5)
    colours = scored.evaluate_all("(chips) => chips.map((chip) => getComputedStyle(chip).backgroundColor)")
    assert len(set(colours)) == len(set(shades))


def test_the_bars_are_the_samplers_probabilities_and_need_no_request(page, smol):
    explore(page, smol)
    seen = smol.post("/inspect", prompt=PROMPT)
    top = [token["id"] for token in seen["top"]]
    bodies = posted(page, "inspect")
    for temperature, top_p in [(1, 1), (2, 0.99), (0.7, 0.9), (1.3, 0.31), (0.05, 0.5), (0, 0.9), (1, 0)]:
        slide(page, temperature=temperature, top_p=top_p)
        expected = sampler_probabilities(floats(seen["logits"]), temperature, top_p)
        bars = [*expected[top].tolist(), 1 - float(expected[top].sum())]
        assert numbers(page, "#candidates > *, #others", "probability") == pytest.approx(bars, abs=1e-9)
        assert page.locator("#survivors").inner_text().startswith(f"{int(expected.count_nonzero()):,} of 49,152")
        assert page.locator("#candidates .cut").count() == int((expected[top] == 0).sum())
    assert bodies == []


def test_ties_are_treated_as_the_sampler_treats_them(page, smol):
    page.goto(smol.url)
    generator = torch.Generator().manual_seed(0)
    cases = [
        (torch.randint(-3, 3, (12,), generator=generator).float().tolist(), temperature, top_p)
        for temperature in (0, 0.4, 1, 2)
        for top_p in (0, 0.01, 0.25, 0.5, 0.9, 1)
    ]
    cases.append(([0.0, 0.0, 0.0, 0.0], 1, 0.5))
    found = page.evaluate(
        """async (cases) => {
            const { Distribution } = await import("./web/explore/distribution.js");
            return cases.map(([logits, temperature, top_p]) => {
                const { chance } = new Distribution(new Float32Array(logits)).under({ temperature, top_p });
                return logits.map((_, id) => chance(id));
            });
        }""",
        cases,
    )
    assert found == [pytest.approx(sampler_probabilities(*case).tolist(), abs=1e-9) for case in cases]


def test_a_step_is_the_servers_draw_under_the_settings_shown(page, smol):
    explore(page, smol)
    responses = []
    page.on("response", lambda response: response.url.endswith("inspect") and responses.append(response))
    for settings in (
        {"temperature": 2, "top_p": 0.99},
        {"temperature": 2, "top_p": 0.99},
        {"temperature": 0, "top_p": 1},
    ):
        before = shown_ids(page)
        slide(page, **settings)
        button(page, "Step").click()
        after = shown_ids(page)
        drew = [response for response in responses if response.request.post_data_json["prompt"] == before][-1]
        assert drew.request.post_data_json.items() >= settings.items()
        assert after == [*before, drew.json()["next"]["id"]]
    expect(page.locator("#token-detail")).to_contain_text("a chance of 100.0%")


def test_run_back_reset_and_continuing_from_an_alternative(page, smol):
    explore(page, smol)
    prompt = shown_ids(page)
    slide(page, temperature=0)
    button(page, "Run").click()
    expect(page.locator("#tokens .added").nth(2)).to_be_visible()
    button(page, "Pause").click()
    ran = shown_ids(page)
    greedy = smol.post("/v1/completions", prompt=prompt, temperature=0, max_tokens=len(ran) - len(prompt))
    assert smol.post("/detokenize", tokens=ran)["prompt"] == PROMPT + greedy["choices"][0]["text"]
    button(page, "Back").click()
    assert shown_ids(page) == ran[:-1]

    page.locator("#tokens .token").nth(2).click()
    assert shown_ids(page) == ran[:-1]
    expect(page.locator("#candidates [aria-current] code")).to_have_text("·time")
    page.locator("#candidates > *").nth(3).click()
    assert shown_ids(page) == [*prompt[:3], smol.post("/inspect", prompt=prompt[:3])["top"][3]["id"]]
    button(page, "Reset").click()
    assert shown_ids(page) == prompt


def test_attention_by_token_layer_and_head(page, smol):
    page.set_viewport_size({"width": 320, "height": 640})
    explore(page, smol)
    ids = shown_ids(page)
    for _ in range(2):
        page.get_by_role("listbox", name="Tokens").press("ArrowLeft")
    settled(page)
    heads = floats(smol.post("/inspect", prompt=ids[:-2])["attention"][11]).reshape(9, -1)
    slide(page, layer=12)
    assert numbers(page, "#attended .token", "weight") == pytest.approx(heads.mean(0), abs=1e-6)
    page.get_by_label("Head", exact=True).select_option("Head 4")
    assert numbers(page, "#attended .token", "weight") == heads[3].tolist()
    assert page.locator("#explore").evaluate("(node) => node.scrollWidth") <= 320


def test_odd_and_overlong_prompts(page, smol):
    explore(page, smol)
    field = page.get_by_label("Prompt", exact=True)
    field.fill("word " * 600)
    expect(page.get_by_role("alert")).to_contain_text("tokens > 512 maximum")
    expect(page.locator("#next-card")).to_be_hidden()
    field.fill("<b>\t\n🦩")
    settled(page)
    assert "".join(page.locator("#tokens .token span").all_inner_texts()) == r"<b>→↵\xf0\x9f\xa6\xa9"
    expect(page.get_by_role("alert")).to_have_count(0)
    field.fill("")
    assert shown_ids(page) == []
