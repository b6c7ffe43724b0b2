// The conversation and its list. The server renders all that they show; this puts it in place.
import { copy, enhance, load, parse, place, toast } from "./console.js";

const find = (selector) => document.querySelector(selector);
const chat = find(".chat"), timeline = find("#timeline");

// Entries

// sort moves only those that are out of place, since moving one loses its selection.
function sort() {
  const wanted = [...timeline.children].sort((a, b) => a.dataset.order < b.dataset.order ? -1 : 1);
  wanted.forEach((entry, i) => timeline.children[i] === entry || timeline.insertBefore(entry, timeline.children[i]));
}

function receive(event) {
  event.preventDefault();
  for (const fresh of [...parse(event.detail).children]) {
    if (fresh.matches(".entry") && !document.getElementById(fresh.id)) timeline.append(fresh);
    else place(fresh);
  }
  document.title = find("#title").textContent + " · Clawgate";
  enhance();
}

function copyEntry(entry) {
  const words = entry.querySelector("[data-words]");
  if (words) copy(words.dataset.words || words.innerText).catch(({ message }) => toast(message));
}

function copyOnLongPress() {
  let timer;
  timeline.addEventListener("pointerdown", ({ pointerType, target }) => {
    const entry = pointerType === "touch" && !target.closest("a, button, summary") && target.closest(".entry");
    if (entry) timer = setTimeout(copyEntry, 550, entry);
  });
  for (const end of ["pointerup", "pointercancel"]) timeline.addEventListener(end, () => clearTimeout(timer));
}

// holdStill keeps what was pressed under the pointer while it opens, since the conversation otherwise grows upwards.
function holdStill(summary) {
  const scroller = find(".scroller"), top = summary.getBoundingClientRect().top;
  const resized = new ResizeObserver(() => scroller.scrollBy(0, summary.getBoundingClientRect().top - top));
  resized.observe(summary.parentElement);
  setTimeout(() => resized.disconnect(), 600);
}

// The approval's keys

// A key or a click counts only once the request has shown for a moment, so that one meant for a message, or for the request before, decides nothing.
const armAfter = 700;
let latest, shown;

function arm(request) {
  const buttons = request.querySelectorAll(".response button");
  for (const button of buttons) button.disabled = true;
  setTimeout(() => {
    for (const button of buttons) button.disabled = false;
    request.querySelector("[data-keys]")?.setAttribute("data-armed", "");
  }, armAfter);
}

function noticeApproval() {
  const fresh = find("#panel .request"), form = find("#panel [data-keys]");
  if (fresh && fresh !== latest) arm(fresh);
  latest = fresh;
  if (form === shown) return;
  const input = find("#composer textarea"), request = form?.closest(".request");
  shown = form;
  const idle = document.activeElement === document.body || document.activeElement === input && !input.value;
  if (idle) (request ?? (matchMedia("(pointer: coarse)").matches ? null : input))?.focus();
}

function decideByKey(event) {
  const choice = { y: "approve", enter: "approve", n: "reject", escape: "reject" }[event.key?.toLowerCase()];
  const onPanel = event.target === document.body || event.target.matches("#panel .request") || event.target.closest("#panel") && event.key !== "Enter";
  if (!shown || !onPanel || event.defaultPrevented || event.repeat || event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
  if (find("dialog[open], #list:popover-open, #sidebar:popover-open")) return;
  if (!choice || !("armed" in shown.dataset)) {
    if (/^\S$/.test(event.key)) find("#composer textarea").focus(); // a message has begun, and its later letters are no decisions
    return;
  }
  event.preventDefault();
  shown.requestSubmit(shown.querySelector(`[value=${choice}]`));
}

// The list

let listing = Promise.resolve(), listingWaits = false;

// relist asks for as many rows of each group as show now. Requests go one at a time, so that the last one wins.
function relist() {
  if (listingWaits) return;
  listingWaits = true;
  listing = listing.then(() => {
    listingWaits = false;
    const query = new URLSearchParams(new FormData(find("#filter")));
    query.set("current", chat.dataset.current);
    for (const group of document.querySelectorAll("[data-rows]")) query.set(group.dataset.rows, group.querySelectorAll(".thread").length);
    return load("/chat/list?" + query);
  }).catch(() => {}); // the stream shows that the gateway is away
}

function rememberFolds() {
  const folded = new Set(JSON.parse(localStorage.getItem("folded") ?? "[]"));
  const restore = () => folded.forEach((id) => document.getElementById(id)?.removeAttribute("open"));
  find("#list").addEventListener("toggle", ({ target }) => {
    if (!target.id.startsWith("group-")) return;
    target.open ? folded.delete(target.id) : folded.add(target.id);
    localStorage.setItem("folded", JSON.stringify([...folded]));
  }, true);
  restore();
}

if (chat) {
  chat.addEventListener("swap", receive);
  chat.addEventListener("signal", () => find("#filter [name=others]:checked").value || relist());
  find("#filter").addEventListener("input", relist);
  find("#filter").addEventListener("submit", (event) => event.preventDefault());
  document.addEventListener("keydown", decideByKey);
  document.addEventListener("enhance", noticeApproval);
  rememberFolds();
  noticeApproval();
}
if (timeline) {
  document.addEventListener("enhance", sort);
  timeline.addEventListener("click", ({ target }) => target.closest("[data-copy-entry]") && copyEntry(target.closest(".entry")));
  timeline.addEventListener("click", ({ target }) => target.closest("summary") && holdStill(target.closest("summary")));
  copyOnLongPress();
}
