// Requests to the server. Paths are relative, for proxies that add a prefix, and every error's message is fit to show.

import { askForKey, currentKey } from "./key.js";

const UNREACHABLE = "The server cannot be reached. Check that it is running.";
const CUT_OFF = "The connection to the server was lost before the reply ended.";

function explain(status, error) {
  const detail = error?.message ?? `status ${status}`;
  if (status === 401) return "This server needs an API key.";
  if (status === 429) return "The server is busy. Try again in a moment.";
  if (status >= 502 && status <= 504) return `The server is not ready (${detail}). Try again in a moment.`;
  if (status >= 500) return `The server failed (${detail}).`;
  if (error?.code === "context_length_exceeded") return `This is more text than fits (${detail}). Shorten it or start afresh.`;
  return `The server refused the request (${detail}).`;
}

const failWith = (message) => () => {
  throw new Error(message);
};

async function send(path, body, signal) {
  for (;;) {
    const key = currentKey();
    const headers = { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) };
    const options = { method: body ? "POST" : "GET", headers, body: JSON.stringify(body), signal };
    const response = await fetch(path, options).catch(failWith(UNREACHABLE));
    if (response.ok) return response;
    const content = await response.json().catch(() => null); // a proxy's errors are not JSON
    if (response.status === 401 && (await askForKey(key !== null))) continue;
    throw new Error(explain(response.status, content?.error));
  }
}

/** A GET, or a POST if there is a body. */
export async function call(path, body) {
  return (await send(path, body)).json().catch(failWith(CUT_OFF));
}

/** The chunks of a streamed reply. */
export async function* stream(path, body, signal) {
  const reader = (await send(path, body, signal)).body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (;;) {
    const { value, done } = await reader.read().catch(failWith(CUT_OFF));
    if (done) throw new Error(CUT_OFF);
    const lines = (unfinished + value).split("\n");
    unfinished = lines.pop();
    for (const line of lines) {
      if (line === "data: [DONE]") return;
      if (!line.startsWith("data: ")) continue;
      const chunk = JSON.parse(line.slice("data: ".length));
      if (chunk.error) throw new Error(explain(500, chunk.error));
      yield chunk;
    }
  }
}
