// How tokens and probabilities are written.

import { element } from "../dom.js";

const VISIBLE = { " ": "·", "\n": "↵", "\t": "→" };

/** With whitespace made visible, and characters that would reorder or hide their neighbours made harmless. */
export function spelling({ text }) {
  const escape = (character) => VISIBLE[character] ?? `\\u{${character.codePointAt(0).toString(16)}}`;
  return text.replace(/^bytes:(?=\\x)/, "").replace(/[\p{C}\p{Z}]/gu, escape) || "∅";
}

export function percent(probability) {
  if (probability === 0) return "0%";
  return probability < 0.0001 ? "<0.01%" : `${(100 * probability).toFixed(probability < 0.01 ? 2 : 1)}%`;
}

/** Fill `parent` with the tokens, each above its caption, and return their elements. */
export function drawTokens(parent, tokens, caption) {
  const chips = tokens.map((token, index) => {
    const parts = [element("span", {}, spelling(token)), element("small", {}, caption(token, index))];
    return element("span", { className: "token" }, ...parts);
  });
  const lines = chips.flatMap((chip, index) => (tokens[index].text.includes("\n") ? [chip, element("br")] : chip));
  parent.replaceChildren(...lines);
  return chips;
}
