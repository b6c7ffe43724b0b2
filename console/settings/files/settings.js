// Couples the controls that only help to fill in another: sliders, the provider, and the list of models.

import { request } from "./console.js";

const preset = document.querySelector("#preset");

function showPreset() {
  const address = preset.form.elements.base_url.value;
  preset.value = [...preset.options].some((option) => option.value === address) ? address : "";
  document.querySelector("#advice").textContent = preset.selectedOptions[0].dataset.advice ?? "";
}

if (preset) showPreset();

let latestEdit;

// What an empty window or output cap means depends on the server, and on the window.
async function showDefaults(fields) {
  const body = latestEdit = new URLSearchParams(["base_url", "provider", "context_window"].map((name) => [name, fields[name].value]));
  const defaults = await request("/models/defaults", { method: "POST", body }).then((response) => response.json(), () => ({}));
  if (body !== latestEdit) return;
  for (const [name, usual] of Object.entries(defaults)) fields[name].placeholder = usual;
  followBox(fields.max_output_tokens);
}

function followBox(box) {
  box.previousElementSibling.value = box.value || box.placeholder;
}

document.addEventListener("input", ({ target }) => {
  const fields = target.form?.elements;
  if (target.matches(".slider [type=range]")) target.nextElementSibling.value = target.value;
  if (target.matches(".slider [type=number]")) followBox(target);
  if (target.id === "pick") fields.model.value = target.value;
  if (preset && target.name === "base_url") showPreset();
  if (target === preset && preset.value) {
    fields.base_url.value = preset.value;
    fields.api_key.value = ""; // one provider's key must not go to another
    const { dialect, window } = preset.selectedOptions[0].dataset;
    if (fields.provider) [fields.provider.value, fields.context_window.value] = [dialect, window];
    document.querySelector("#offer").replaceChildren();
    showPreset();
  }
  if (fields?.context_window && target.matches("#preset, [name=base_url], [name=provider], [name=context_window]")) showDefaults(fields);
  document.querySelector("#finding")?.replaceChildren(); // these were of other settings
  document.querySelector(".unlisted")?.remove();
});

// An MCP server is a program or an address, so what was typed for the other is not sent.
document.addEventListener("formdata", ({ target: form, formData }) => {
  const way = form.querySelector("#way")?.value;
  if (!way) return;
  for (const control of form.querySelectorAll(`[data-when]:not([data-when=${way}]) [name]`)) formData.delete(control.name);
});

// A field at fault must be in view.
new MutationObserver((changes) => {
  for (const { target } of changes) {
    const details = target.ariaInvalid && target.closest("details:not([open])");
    if (details) {
      details.open = true;
      target.focus();
    }
  }
}).observe(document.body, { subtree: true, attributeFilter: ["aria-invalid"] });
