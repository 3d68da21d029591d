// The Explore view: predict, append, repeat, one request to /inspect at a time.

import { byId } from "../dom.js";
import { call } from "../server.js";
import { drawAttention } from "./attention.js";
import { drawCandidates } from "./candidates.js";
import { Distribution } from "./distribution.js";
import { drawTokens, percent, spelling } from "./tokens.js";

const TYPING_PAUSE_MS = 250;
const [view, prompt, strip] = ["explore", "prompt", "tokens"].map(byId);

let tokens = []; // each {id, text, logprob}; one that was added here also has `origin`
let promptTokens = [];
let promptText = null; // what `promptTokens` spell
let inspection = null; // of the tokens up to and including the selected one
let wanted = null; // the token to select, ahead of the server while an arrow key is held
let running = false;
let typing = null; // the timer that reads the prompt once its typist pauses

const selected = () => inspection.tokens.length - 1;
const settings = () => ({ temperature: byId("temperature").valueAsNumber, top_p: byId("top-p").valueAsNumber });
const ids = (some) => some.map(({ id }) => id);

function floats(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return new Float32Array(bytes.buffer);
}

async function inspect(fields) {
  const used = settings();
  const { logits, attention, ...rest } = await call("inspect", { model: byId("model").value, ...used, ...fields });
  return { ...rest, used, distribution: new Distribution(floats(logits)), attention: attention.map(floats) };
}

let queue = Promise.resolve();

/** Run `task` after those before it, so that quick clicks all count and answers never arrive out of order. */
function act(task) {
  view.ariaBusy = "true";
  const mine = (queue = queue.then(async () => {
    let problem = "";
    try {
      await task();
    } catch (error) {
      [problem, running, wanted] = [error.message, false, null];
    }
    if (queue === mine && !typing) view.ariaBusy = "false";
    Object.assign(byId("explore-error"), { textContent: problem, hidden: !problem });
    draw();
  }));
}

async function readPrompt() {
  const text = prompt.value;
  if (text === promptText) return;
  [tokens, inspection, promptText] = [[], null, null];
  if (text) inspection = await inspect({ prompt: text, score_prompt: true });
  tokens = promptTokens = inspection?.tokens ?? [];
  promptText = text;
}

/** Nothing changes unless the server answers. */
async function moveTo(newTokens) {
  inspection = await inspect({ prompt: ids(newTokens) });
  tokens = newTokens;
}

function select(index) {
  running = false;
  wanted = Math.max(0, Math.min(index, tokens.length - 1));
  act(async () => {
    const index = wanted;
    if (index === null || !inspection) return;
    inspection = await inspect({ prompt: ids(tokens.slice(0, index + 1)) });
    if (wanted === index) wanted = null;
  });
}

/** The server's own sampler draws the token. Each inspection brings one, which is good while the sliders stay put. */
async function step() {
  await readPrompt();
  if (!inspection) return void (running = false);
  const before = tokens.slice(0, selected() + 1);
  const stale = JSON.stringify(inspection.used) !== JSON.stringify(settings());
  const { next, distribution, used } = stale ? await inspect({ prompt: ids(before) }) : inspection;
  const origin = `The sampler drew it with a chance of ${percent(distribution.under(used).chance(next.id))}.`;
  await moveTo([...before, { ...next, origin }]);
  if (next.ends_text) running = false;
}

function draw() {
  view.classList.toggle("empty", !inspection);
  byId("run").textContent = running ? "Pause" : "Run";
  byId("token-count").textContent = tokens.length || "";
  const chips = drawTokens(strip, tokens, ({ id }) => id);
  drawSliders();
  if (!inspection) return;
  chips.forEach((chip, index) => {
    const { logprob, origin } = tokens[index];
    Object.assign(chip, { id: `token-${index}`, role: "option", ariaSelected: index === selected() });
    chip.onmousedown = () => select(index); // during a run, a chip does not last as long as a click
    chip.classList.toggle("added", origin !== undefined);
    if (logprob === null) return;
    chip.title = percent(Math.exp(logprob));
    chip.classList.add("scored");
    chip.style.setProperty("--likelihood", Math.max(0, 1 + logprob / Math.log(10_000))); // a log scale, from 0.01%
  });
  const chip = chips[selected()];
  strip.setAttribute("aria-activedescendant", chip.id);
  strip.scrollTop = Math.max(Math.min(strip.scrollTop, chip.offsetTop - 4), chip.offsetTop + chip.offsetHeight + 4 - strip.clientHeight);

  const token = tokens[selected()];
  const likelihood = token.logprob === null ? "Nothing comes before it." : `The model gave it ${percent(Math.exp(token.logprob))}.`;
  byId("token-detail").textContent = `Selected: ${spelling(token)} (id ${token.id}). ${likelihood} ${token.origin ?? ""}`;
  byId("next-after").textContent = spelling(token);
  drawAttention(inspection.tokens, inspection.attention);
}

function drawSliders() {
  const { temperature, top_p } = settings();
  byId("temperature-value").value = temperature.toFixed(2);
  byId("top-p-value").value = top_p.toFixed(2);
  if (!inspection) return;
  const before = tokens.slice(0, selected() + 1);
  const choose = (token) => change(() => [...before, { ...token, origin: "You chose it." }]);
  drawCandidates(inspection, settings(), tokens[before.length], choose);
}

function change(makeTokens) {
  running = false;
  act(() => inspection && moveTo(makeTokens()));
}

export function showExplore() {
  typing = null;
  act(readPrompt);
}

prompt.oninput = () => {
  running = false;
  view.ariaBusy = "true";
  clearTimeout(typing);
  typing = setTimeout(showExplore, TYPING_PAUSE_MS);
};
strip.onkeydown = (event) => {
  const from = wanted ?? selected();
  const index = { ArrowLeft: from - 1, ArrowRight: from + 1, Home: 0, End: tokens.length - 1 }[event.key];
  if (index === undefined) return;
  event.preventDefault();
  select(index);
};
byId("temperature").oninput = byId("top-p").oninput = drawSliders;
byId("step").onclick = () => act(step);
byId("back").onclick = () => change(() => tokens.slice(0, Math.max(1, tokens.length - 1)));
byId("reset").onclick = () => change(() => promptTokens);

function keepStepping() {
  act(async () => {
    running &&= !view.hidden;
    if (running) await step();
    if (running) keepStepping();
  });
}

byId("run").onclick = () => {
  running = !running;
  keepStepping();
};
