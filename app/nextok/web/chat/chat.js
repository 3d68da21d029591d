// The Chat view: the open conversation, and what can be done to it.

import { byId, submitOnEnter, toast } from "../dom.js";
import * as library from "./library.js";
import { QuestionView, ReplyView } from "./messages.js";
import { receive } from "./reply.js";
import { checkSettings, readSettings, showSettings } from "./settings.js";
import { newConversation } from "./store.js";

const [draft, scroller, thread] = ["draft", "scroller", "thread"].map(byId);
const views = new WeakMap(); // by message, so that a reply goes on growing while another conversation is open
const running = new Map(); // an AbortController by conversation
let open = null;
let following = true;

export function showChat(id, canChat) {
  byId("can-chat").hidden = !canChat;
  byId("cannot-chat").hidden = canChat;
  byId("composer").inert = !canChat;
  byId("sidebar").togglePopover(false);
  const settings = open ? readSettings() : (library.newestFirst()[0]?.settings ?? {});
  show(library.find(id) ?? newConversation({ ...settings }));
  if (matchMedia("(pointer: fine)").matches) draft.focus();
}

function show(conversation) {
  open = conversation;
  following = true;
  showSettings(open.settings);
  draw();
}

function draw() {
  const nodes = open.messages.map((message) => viewOf(message).node);
  // Nodes that stay are not moved, since that would drop the focus and any selection.
  for (const node of [...thread.children]) if (!nodes.includes(node)) node.remove();
  thread.append(...nodes.slice(thread.children.length));
  byId("greeting").hidden = nodes.length > 0;
  const busy = running.has(open);
  if (!busy && document.activeElement === byId("stop")) draft.focus();
  byId("send").hidden = busy;
  byId("stop").hidden = !busy;
  byId("chat-tab").hash = nodes.length ? `chat/${open.id}` : "chat";
  if (!byId("chat").hidden) history.replaceState(null, "", byId("chat-tab").hash);
  library.drawList(open.id);
  follow();
}

function viewOf(message) {
  if (views.has(message)) return views.get(message);
  if (message.role === "user") views.set(message, new QuestionView(message, (text) => ask(before(message), text)));
  else newReplyView(message).finish();
  return views.get(message);
}

function newReplyView(reply) {
  views.set(reply, new ReplyView(reply, () => mayAsk() && answer(before(reply), reply)));
  return views.get(reply);
}

const before = (message) => open.messages.slice(0, open.messages.indexOf(message));

function mayAsk() {
  if (running.has(open)) toast("Stop the reply first, or wait for it.");
  return !running.has(open) && checkSettings();
}

/** Whether the text was sent. */
function ask(earlier, content) {
  if (!content.trim() || !mayAsk()) return false;
  answer([...earlier, { role: "user", content }]);
  return true;
}

/** Replace whatever follows `earlier` with a new reply. */
async function answer(earlier, regenerated = null) {
  const conversation = open;
  const previous = conversation.messages;
  const controller = new AbortController();
  const reply = { role: "assistant", content: "", reasoning: "", model: byId("model").value, finish: null };
  const view = newReplyView(reply);
  running.set(conversation, controller);
  Object.assign(conversation, { messages: [...earlier, reply], updated: Date.now() });
  library.keep(conversation);
  following = true;
  draw();
  if (document.activeElement === document.body) scroller.focus(); // the button that was pressed has gone

  await receive(reply, earlier, readSettings(), controller.signal, () => view.grow());
  view.finish();
  running.delete(conversation);
  if (!reply.stats && regenerated?.content) {
    conversation.messages = previous; // a reply is not given up for nothing
    if (reply.error) toast(reply.error, { problem: true });
  }
  if (library.find(conversation.id) === conversation) library.keep(conversation);
  if (conversation !== open) return;
  draw();
  byId("announcer").textContent = reply.content;
}

function follow() {
  if (following) scroller.scrollTop = scroller.scrollHeight;
}

// Only a move upwards lets go of the end: by the time of a scroll event, the text may have grown again.
let lastTop = 0;
scroller.onscroll = () => {
  const atEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 8;
  following = atEnd || (following && scroller.scrollTop >= lastTop);
  lastTop = scroller.scrollTop;
};
new ResizeObserver(() => running.has(open) && follow()).observe(thread);

submitOnEnter(draft);
byId("composer").onsubmit = (event) => {
  event.preventDefault();
  if (ask(open.messages, draft.value)) draft.value = "";
};
byId("stop").onclick = () => running.get(open)?.abort();
byId("talk").onkeydown = ({ key, defaultPrevented }) => {
  if (key === "Escape" && !defaultPrevented) byId("stop").click();
};
byId("conversations").onclick = ({ target }) => {
  if (target.closest("a")) byId("sidebar").togglePopover(false);
};
byId("new-chat").onclick = () => {
  history.pushState(null, "", "#chat");
  dispatchEvent(new Event("hashchange"));
};
byId("settings").addEventListener("input", () => {
  open.settings = readSettings();
  if (open.messages.length) library.keep(open);
});

library.changes.addEventListener("change", ({ detail: id }) => {
  for (const [conversation, controller] of running) if (conversation.id === id) controller.abort();
  if (open?.id === id) show(library.find(id) ?? newConversation(readSettings()));
});
// A tab may be closed without warning once it is hidden.
document.addEventListener("visibilitychange", () => {
  for (const conversation of running.keys()) library.keep(conversation);
});
