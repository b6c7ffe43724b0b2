// The input: typing, files, and what depends on the chosen agent.
import { load, toast } from "./console.js";

const find = (selector) => document.querySelector(selector);
const form = find("#composer"), input = form?.elements.text, picker = find("#files");
const maxUpload = 100 << 20;
const draftKey = "draft " + location.pathname;
let files = [];

// changed gives the message a new key. One that is sent again unchanged, after a broken connection, counts once.
function changed() {
  form.elements.key.value = crypto.getRandomValues(new BigUint64Array(2)).join("-");
  input.style.height = "auto";
  input.style.height = input.scrollHeight + "px";
  sessionStorage.setItem(draftKey, input.value.slice(0, 100_000));
}

export function write(text) {
  input.value = text;
  input.focus();
  changed();
}

function setFiles(wanted) {
  if (wanted.reduce((sum, file) => sum + file.size, 0) > maxUpload) toast(form.dataset.tooLarge);
  else files = wanted;
  const transfer = new DataTransfer(), tray = find("#attached");
  tray.replaceChildren(...files.map((file) => {
    transfer.items.add(file);
    const chip = Object.assign(document.createElement("button"), { type: "button", className: "file", title: tray.dataset.removeLabel });
    chip.append(Object.assign(document.createElement("bdi"), { className: "truncate", textContent: file.name }));
    chip.addEventListener("click", () => setFiles(files.filter((other) => other !== file)));
    return chip;
  }));
  picker.files = transfer.files;
  changed();
}

function takeFiles(event, transfer) {
  find(".chat").classList.remove("dropping");
  // An office program puts a picture of copied text beside the text.
  if (!transfer.files.length || event.type === "paste" && transfer.types.includes("text/html") && transfer.types.includes("text/plain")) return;
  event.preventDefault();
  setFiles([...files, ...transfer.files]);
}

// sent keeps whatever was typed while the message was on its way.
function sent({ detail: data }) {
  const text = data.get("text").replaceAll("\r\n", "\n");
  if (input.value.startsWith(text)) input.value = input.value.slice(text.length).trimStart();
  setFiles(files.slice(data.getAll("files").filter((file) => file.name).length));
  find(".scroller").scrollTop = 0;
}

// A conversation that has not begun has no stream of its own to tell it of another agent, or of a first model.
function refreshControls() {
  const query = new URLSearchParams({ agent: find("#agent")?.value ?? "", project: form.elements.project?.value ?? "" });
  find("#quick [name=agent]")?.setAttribute("value", query.get("agent"));
  return load("/chat/controls?" + query).catch(() => {});
}

if (form) {
  input.value ||= sessionStorage.getItem(draftKey) ?? "";
  changed();
  input.addEventListener("input", changed);
  input.addEventListener("keydown", (event) => {
    // Safari ends an input method's composition before its Enter arrives, and then marks that as 229.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
    event.preventDefault();
    if (input.value.trim() || files.length) form.requestSubmit(find("#send"));
  });
  form.addEventListener("sent", sent);
  picker.addEventListener("change", () => setFiles([...files, ...picker.files]));
  picker.addEventListener("cancel", () => setFiles(files));
  input.addEventListener("paste", (event) => takeFiles(event, event.clipboardData));
  document.addEventListener("drop", (event) => takeFiles(event, event.dataTransfer));
  document.addEventListener("dragleave", () => find(".chat").classList.remove("dropping"));
  document.addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    find(".chat").classList.add("dropping");
  });
  document.addEventListener("click", ({ target }) => {
    const prompt = target.closest("[data-prompt]"), pick = target.closest("[data-pick]");
    if (prompt) write(prompt.dataset.prompt || prompt.textContent);
    if (pick?.ariaDisabled) toast(pick.title);
    else if (pick) Object.assign(picker, { accept: pick.dataset.pick }).click();
  });
  if (find(".chat").dataset.current === "0") {
    find("#agent")?.addEventListener("change", refreshControls);
    setInterval(() => find("#hint").hidden || document.hidden || refreshControls(), 2000);
  }
}
