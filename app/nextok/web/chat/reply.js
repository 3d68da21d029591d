// Asking for a reply, and filling in its message as it arrives.

import { stream } from "../server.js";

/** A reply that never came is left out. The questions around it become one, since many templates insist on turns. */
function turns(history) {
  const messages = [];
  for (const { role, content, reasoning } of history.filter((message) => message.content)) {
    if (messages.at(-1)?.role === role) messages.at(-1).content += `\n\n${content}`;
    else messages.push({ role, content, reasoning_content: reasoning || undefined });
  }
  return messages;
}

/** Never throws: how the reply ended is in `reply.finish`. */
export async function receive(reply, history, { system, ...sampling }, signal, onGrowth) {
  const messages = turns(history);
  const body = {
    ...sampling,
    model: reply.model,
    messages: system ? [{ role: "system", content: system }, ...messages] : messages,
    stream: true,
    stream_options: { continuous_usage_stats: true }, // so that a stopped reply has its counts too
  };
  const sent = performance.now();
  let first = null;
  try {
    for await (const { choices, usage } of stream("v1/chat/completions", body, signal)) {
      const [{ delta, finish_reason }] = choices;
      reply.content += delta.content ?? "";
      reply.reasoning += delta.reasoning_content ?? "";
      reply.finish = finish_reason;
      if (!usage.completion_tokens) continue;
      const now = { seconds: (performance.now() - sent) / 1000, tokens: usage.completion_tokens };
      first ??= now;
      reply.stats = {
        tokens: now.tokens,
        tokens_per_second: now.tokens > first.tokens ? (now.tokens - first.tokens) / (now.seconds - first.seconds) : null,
        first_token_seconds: first.seconds,
        prompt_tokens: usage.prompt_tokens,
        cached_tokens: usage.prompt_tokens_details.cached_tokens,
      };
      onGrowth();
    }
  } catch (error) {
    Object.assign(reply, signal.aborted ? { finish: "stopped" } : { finish: "error", error: error.message });
  }
}
