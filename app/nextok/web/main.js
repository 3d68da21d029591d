// Connects to the server, and shows the view that the address names.

import { showChat } from "./chat/chat.js";
import { byId, element } from "./dom.js";
import { showExplore } from "./explore/explore.js";
import { call } from "./server.js";

const root = document.documentElement;
const model = byId("model");

root.dataset.theme = localStorage.getItem("nextok.theme") ?? "";
byId("theme").onclick = () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const theme = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  root.dataset.theme = theme === system ? "" : theme; // switching back follows the system again
  localStorage.setItem("nextok.theme", root.dataset.theme);
};

function route(canChat) {
  const [named, conversation] = location.hash.slice(1).split("/");
  const views = canChat ? ["chat", "explore"] : ["explore", "chat"];
  const shown = views.includes(named) ? named : views[0];
  for (const view of views) {
    byId(view).hidden = view !== shown;
    byId(`${view}-tab`).ariaCurrent = view === shown ? "page" : null;
  }
  if (shown === "chat") showChat(conversation, canChat);
  else showExplore();
}

async function connect() {
  let models, tokenizer;
  try {
    models = await call("v1/models");
    tokenizer = await call("tokenizer_info");
  } catch (error) {
    byId("offline-reason").textContent = error.message;
    byId("offline").hidden = false;
    return;
  }
  const { id, tasks } = models.data[0];
  if (!tasks.includes("generate")) {
    const note = element("p", {}, `${id} can ${tasks.join(" and ")} texts through the API, but cannot write any.`);
    byId("offline").replaceChildren(element("h1", {}, "This model does not chat"), note);
    byId("offline").hidden = false;
    return;
  }
  const chosen = localStorage.getItem("nextok.model");
  model.replaceChildren(...models.data.map(({ id }) => element("option", { value: id, selected: id === chosen }, id)));
  model.hidden = false;
  byId("offline").hidden = true;
  const canChat = tokenizer.chat_template !== null;
  window.onhashchange = () => route(canChat);
  route(canChat);
}

model.onchange = () => localStorage.setItem("nextok.model", model.value);
byId("reconnect").onclick = connect;
connect();
