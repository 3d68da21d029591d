// Building and changing elements. Strings always become text, never markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export function iconButton(icon, label, onclick = null) {
  const [svg, use] = ["svg", "use"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  use.setAttribute("href", `#icon-${icon}`);
  svg.append(use);
  return element("button", { type: "button", className: `icon ${icon}`, title: label, ariaLabel: label, onclick }, svg);
}

/** Enter submits and Shift-Enter starts a line. On a touch screen, which has no Shift, Enter starts a line. */
export function submitOnEnter(textarea) {
  textarea.addEventListener("keydown", (event) => {
    const touch = matchMedia("(pointer: coarse)").matches;
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || touch) return;
    event.preventDefault();
    textarea.form.requestSubmit();
  });
}

const TOAST_MS = { plain: 2000, lasting: 10_000 };
let toastTimer;

/** A passing notice. A problem, or an offer to undo, stays for longer. */
export function toast(text, { problem = false, undo = null } = {}) {
  const node = byId("toast");
  const clear = () => node.replaceChildren();
  const onclick = () => {
    clear();
    undo();
  };
  node.togglePopover(false); // opening it afresh puts it above any drawer
  node.showPopover();
  node.replaceChildren(text, ...(undo ? [element("button", { onclick }, "Undo")] : []));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(clear, problem || undo ? TOAST_MS.lasting : TOAST_MS.plain);
}

export async function copy(text) {
  // Browsers offer no clipboard object to a page on plain HTTP, such as a server elsewhere in the house.
  if (navigator.clipboard) {
    await navigator.clipboard.writeText(text);
  } else {
    const fill = (event) => {
      event.clipboardData.setData("text/plain", text);
      event.preventDefault();
    };
    document.addEventListener("copy", fill, { once: true });
    document.execCommand("copy");
  }
  toast("Copied");
}
