// The settings form. A field left empty is left out, so that the model's own default applies.

import { byId } from "../dom.js";

const form = byId("settings");
const fields = [...form.elements].filter((field) => field.name);
const SUMMARIES = {
  system: () => "system prompt",
  temperature: (value) => `temperature ${value}`,
  top_p: (value) => `top-p ${value}`,
  max_tokens: (value) => `up to ${value} tokens`,
  seed: (value) => `seed ${value}`,
};

export function readSettings() {
  const given = fields.filter((field) => field.value.trim() && field.validity.valid);
  return Object.fromEntries(given.map((field) => [field.name, field.type === "number" ? field.valueAsNumber : field.value]));
}

export function showSettings(settings) {
  for (const field of fields) field.value = settings[field.name] ?? "";
  summarise();
}

/** Whether every field is valid. If not, the form opens and points at the one that is wrong. */
export function checkSettings() {
  if (!form.checkValidity()) form.togglePopover(true);
  return form.reportValidity();
}

function summarise() {
  const parts = Object.entries(readSettings()).map(([name, value]) => SUMMARIES[name](value));
  byId("settings-summary").textContent = parts.join(" · ");
}

form.addEventListener("input", summarise);
form.onsubmit = (event) => {
  event.preventDefault();
  form.hidePopover();
};
