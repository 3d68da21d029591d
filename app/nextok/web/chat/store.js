// Conversations in localStorage, one to a key, so that two tabs overwrite nothing of each other's.

const VERSION = 1;
const PREFIX = "nextok.conversation.";

const isText = (value) => typeof value === "string";
const isMessage = (message) =>
  ["user", "assistant"].includes(message?.role) && isText(message.content) && isText(message.reasoning ?? "");
const isConversation = (value) =>
  value?.version === VERSION &&
  isText(value.id) &&
  /^\w+$/.test(value.id) &&
  Number.isFinite(value.updated) &&
  value.settings instanceof Object &&
  Array.isArray(value.messages) &&
  value.messages.length > 0 &&
  value.messages.every(isMessage);

function parse(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

const storedKeys = () => Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));

export function newConversation(settings) {
  const id = crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);
  return { version: VERSION, id, updated: Date.now(), settings, messages: [] };
}

/** What is damaged, or in a later format, is counted and left as it is. */
export function load() {
  const stored = storedKeys().map((key) => parse(localStorage.getItem(key)));
  const readable = stored.filter(isConversation);
  return { readable, unreadable: stored.length - readable.length };
}

/** Whether there was room. */
export function save(conversation) {
  try {
    localStorage.setItem(PREFIX + conversation.id, JSON.stringify(conversation));
    return true;
  } catch {
    return false;
  }
}

export const remove = (id) => localStorage.removeItem(PREFIX + id);

/** Calls `listener(id, conversation)` when another tab saves one, or `listener(id, null)` when it deletes one. */
export function watch(listener) {
  addEventListener("storage", ({ key, newValue }) => {
    const value = parse(newValue);
    if (key?.startsWith(PREFIX)) listener(key.slice(PREFIX.length), isConversation(value) ? value : null);
  });
}

/** `conversations` may hold some that there was no room to save. Unreadable ones go along unchanged. */
export function toFile(conversations) {
  const unreadable = storedKeys().map((key) => parse(localStorage.getItem(key))).filter((value) => !isConversation(value));
  return JSON.stringify({ version: VERSION, conversations: [...conversations, ...unreadable] }, null, 2);
}

export function fromFile(text) {
  const file = parse(text);
  if (file?.version > VERSION) throw new Error("That file comes from a later version of nextok.");
  if (file?.version !== VERSION || !Array.isArray(file.conversations)) throw new Error("That file is not an export of this page.");
  const readable = file.conversations.filter(isConversation);
  return { readable, unreadable: file.conversations.length - readable.length };
}
