// The list of conversations: keeping, deleting, exporting and importing them.

import { byId, element, iconButton, toast } from "../dom.js";
import * as store from "./store.js";

const conversations = new Map();
let shownId = null;

/** Fires "change", with the id as `detail`, when a conversation is replaced or deleted under whoever holds it. */
export const changes = new EventTarget();

export const find = (id) => conversations.get(id);
export const newestFirst = () => [...conversations.values()].sort((a, b) => b.updated - a.updated);

export function keep(conversation) {
  conversations.set(conversation.id, conversation);
  drawList(shownId);
  const saved = store.save(conversation);
  if (!saved) toast("This browser's storage is full. Export your conversations, then delete some.", { problem: true });
  return saved;
}

export function drawList(id) {
  shownId = id;
  byId("conversations").replaceChildren(...newestFirst().map(entry));
}

function entry(conversation) {
  const title = conversation.messages[0].content.trim().slice(0, 100);
  const ariaCurrent = conversation.id === shownId ? "true" : null;
  const link = element("a", { href: `#chat/${conversation.id}`, dir: "auto", ariaCurrent }, title);
  return element("li", {}, link, iconButton("delete", `Delete “${title}”`, () => remove(conversation)));
}

function replace(id, conversation) {
  if (conversation) conversations.set(id, conversation);
  else conversations.delete(id);
  drawList(shownId);
  changes.dispatchEvent(new CustomEvent("change", { detail: id }));
}

function remove(conversation) {
  store.remove(conversation.id);
  replace(conversation.id, null);
  byId("new-chat").focus(); // the button that was pressed has gone
  toast("Conversation deleted", { undo: () => keep(conversation) });
}

byId("export").onclick = () => {
  const href = URL.createObjectURL(new Blob([store.toFile(newestFirst())], { type: "application/json" }));
  element("a", { href, download: `nextok-${new Date().toISOString().slice(0, 10)}.json` }).click();
  URL.revokeObjectURL(href);
};

byId("import").onclick = () => byId("import-file").click();
byId("import-file").onchange = async ({ target }) => {
  try {
    const { readable, unreadable } = store.fromFile(await target.files[0].text());
    const newer = readable.filter(({ id, updated }) => !find(id) || find(id).updated < updated);
    for (const conversation of newer) replace(conversation.id, conversation);
    const summary = `Imported ${newer.length}; already here: ${readable.length - newer.length}; unreadable: ${unreadable}.`;
    if (newer.every(keep)) toast(summary, { problem: unreadable > 0 });
  } catch (error) {
    toast(error.message, { problem: true });
  }
  target.value = "";
};

const { readable, unreadable } = store.load();
for (const conversation of readable) conversations.set(conversation.id, conversation);
if (unreadable) toast(`Saved conversations that this version cannot read: ${unreadable}. Export includes them.`, { problem: true });
store.watch(replace);
