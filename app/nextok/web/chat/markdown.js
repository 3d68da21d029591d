// A model's Markdown as safe elements, drawn a little at a time while it grows.

import { copy, element, iconButton } from "../dom.js";
import DOMPurify from "../vendor/dompurify/purify.es.mjs";
import { Marked } from "../vendor/marked/marked.esm.js";

const asText = (text) => element("span", {}, text).innerHTML;

const marked = new Marked({
  breaks: true,
  // HTML is not recognised at all, so it shows as the text that it is. Models need <br> inside tables.
  tokenizer: {
    html: () => undefined,
    tag(source) {
      const raw = /^<br ?\/?>/.exec(source)?.[0];
      return raw && { type: "br", raw };
    },
  },
  renderer: {
    // Fetching an image would tell its host whatever the model put in the address.
    image({ href, text }) {
      return this.link({ href, text: "", tokens: [{ type: "text", escaped: true, text: asText(`Image: ${text || href}`) }] });
    },
    checkbox: ({ checked }) => (checked ? "☑ " : "☐ "),
  },
});

const SANITISING = {
  ALLOWED_TAGS: "p br hr h1 h2 h3 h4 h5 h6 blockquote ul ol li pre code em strong del a table thead tbody tr th td".split(" "),
  ALLOWED_ATTR: ["href", "title", "class", "start", "align"],
  ADD_URI_SAFE_ATTR: ["start", "align"],
  ALLOWED_URI_REGEXP: /^(?:https?:\/\/|mailto:)/i,
  RETURN_DOM_FRAGMENT: true,
};

function build(tokens) {
  const fragment = DOMPurify.sanitize(marked.parser(tokens), SANITISING);
  for (const link of fragment.querySelectorAll("a[href]")) Object.assign(link, { target: "_blank", rel: "noreferrer" });
  for (const pre of fragment.querySelectorAll("pre")) {
    const language = pre.firstChild.className.replace("language-", "");
    const block = element("div", { className: "code" }, element("header", {}, language, iconButton("copy", "Copy code")));
    pre.replaceWith(block);
    block.append(pre);
  }
  return [...fragment.childNodes];
}

/** Make `parent`'s children, from `first` on, equal to `wanted`. What is the same stays, and so does a selection in it. */
function patch(parent, wanted, first = 0) {
  wanted.forEach((node, index) => {
    const old = parent.childNodes[first + index];
    if (!old) parent.append(node);
    else if (old.isEqualNode(node)) return;
    else if (old.nodeType === Node.TEXT_NODE && node.nodeType === Node.TEXT_NODE) patchText(old, node.data);
    else if (old.cloneNode().isEqualNode(node.cloneNode())) patch(old, [...node.childNodes]);
    else old.replaceWith(node);
  });
  while (parent.childNodes.length > first + wanted.length) parent.lastChild.remove();
}

function patchText(node, text) {
  let same = 0;
  const old = node.data;
  while (same < old.length && old[same] === text[same]) same++;
  node.replaceData(same, old.length - same, text.slice(same));
}

// New text can change the last block, and can join it to the one before, as a list's next item does.
const OPEN_BLOCKS = 2;

export class Markdown {
  node = element("div", { className: "markdown", dir: "auto" });
  #settledLength = 0;
  #settledNodes = 0;

  constructor() {
    this.node.onclick = ({ target }) => {
      const code = target.closest("button")?.closest(".code").querySelector("code");
      if (code) copy(code.textContent.replace(/\n$/, ""));
    };
  }

  /** Show a text that starts with the one shown. Only its last blocks are parsed again. */
  grow(text) {
    const tail = text.replaceAll("\r\n", "\n").slice(this.#settledLength);
    const tokens = marked.lexer(tail);
    const starts = tokens.flatMap((token, index) => (token.type === "space" ? [] : index));
    let settling = tokens.slice(0, starts.at(-OPEN_BLOCKS) ?? 0);
    const source = settling.map((token) => token.raw).join("");
    if (tail.startsWith(source)) this.#settledLength += source.length;
    else settling = []; // the lexer has rewritten something, so where these blocks end is unknown
    const settled = settling.length ? build(settling) : [];
    patch(this.node, [...settled, ...build(tokens.slice(settling.length))], this.#settledNodes);
    this.#settledNodes += settled.length;
  }

  /** Show the whole text, in which a link may now be defined far from its use. */
  finish(text) {
    patch(this.node, build(marked.lexer(text)));
  }
}
