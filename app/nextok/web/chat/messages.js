// How one message looks.

import { copy, element, iconButton, submitOnEnter } from "../dom.js";
import { Markdown } from "./markdown.js";

const ENDINGS = { length: "Reached the length limit", stopped: "Stopped", interrupted: "Interrupted" };
// After a drawing, the page rests for this many times as long, so that it stays responsive however long a block gets.
const REST = 6;

export class QuestionView {
  constructor(message, resend) {
    const bubble = element("div", { className: "bubble", dir: "auto" }, message.content);
    const editButton = iconButton("edit", "Edit", () => edit());
    const actions = element("footer", {}, iconButton("copy", "Copy message", () => copy(message.content)), editButton);
    this.node = element("article", { className: "question", ariaLabel: "You" }, bubble, actions);

    const cancel = () => {
      this.node.replaceChildren(bubble, actions);
      editButton.focus();
    };
    const edit = () => {
      const text = element("textarea", { value: message.content, ariaLabel: "Edited message", dir: "auto" });
      const buttons = [
        element("button", { className: "primary" }, "Resend"),
        element("button", { type: "button", className: "quiet", onclick: cancel }, "Cancel"),
      ];
      const form = element("form", {}, text, element("div", { className: "buttons" }, ...buttons));
      form.onkeydown = (event) => {
        if (event.key !== "Escape") return;
        event.preventDefault();
        cancel();
      };
      form.onsubmit = (event) => {
        event.preventDefault();
        resend(text.value);
      };
      submitOnEnter(text);
      this.node.replaceChildren(form);
      text.focus();
    };
  }
}

export class ReplyView {
  #message;
  #reasoning = new Markdown();
  #answer = new Markdown();
  #summary = element("summary");
  #fold = element("details", { hidden: true }, this.#summary, this.#reasoning.node);
  #error = element("p", { className: "error", role: "alert", hidden: true });
  #stats = element("span", { className: "stats" });
  #drawingPlanned = false;
  #restUntil = 0;

  constructor(message, regenerate) {
    this.#message = message;
    const buttons = [iconButton("copy", "Copy reply", () => copy(message.content)), iconButton("again", "Regenerate", regenerate)];
    const parts = [this.#fold, this.#answer.node, this.#error, element("footer", {}, ...buttons, this.#stats)];
    this.node = element("article", { className: "reply", ariaLabel: "Model", ariaBusy: "true" }, ...parts);
  }

  /** The message has grown. Any number of calls between two frames cost one drawing. */
  grow() {
    if (this.#drawingPlanned) return;
    this.#drawingPlanned = true;
    const frame = () => {
      if (this.node.ariaBusy === "false") return;
      const start = performance.now();
      if (start < this.#restUntil) return void requestAnimationFrame(frame);
      this.#drawingPlanned = false;
      const { reasoning, content } = this.#message;
      if (reasoning) this.#reasoning.grow(reasoning);
      this.#answer.grow(content);
      this.#drawLabels(content ? "Reasoning" : "Thinking…", null);
      this.#restUntil = start + (1 + REST) * (performance.now() - start);
    };
    requestAnimationFrame(frame);
  }

  finish() {
    const { reasoning, content, error, finish } = this.#message;
    this.node.ariaBusy = "false";
    if (reasoning) this.#reasoning.finish(reasoning);
    this.#answer.finish(content);
    this.#drawLabels("Reasoning", finish ?? "interrupted");
    Object.assign(this.#error, { textContent: error, hidden: !error });
  }

  #drawLabels(summary, finish) {
    const { reasoning, stats } = this.#message;
    this.#fold.hidden = !reasoning;
    this.#summary.textContent = summary;
    this.#stats.textContent = [ENDINGS[finish], ...(stats ? figures(stats) : [])].filter(Boolean).join(" · ");
  }
}

function figures({ tokens, tokens_per_second: speed, first_token_seconds: wait, prompt_tokens, cached_tokens }) {
  return [
    `${tokens} token${tokens === 1 ? "" : "s"}`,
    Number.isFinite(speed) && `${speed.toFixed(speed < 100 ? 1 : 0)} tokens/s`,
    `first in ${Math.round(wait * 1000)} ms`,
    `${cached_tokens} of ${prompt_tokens} prompt tokens cached`,
  ];
}
