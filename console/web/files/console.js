// Enhances the console's plain HTML. Pages ask for behaviour with attributes:
//
//   form[method=post]     is sent in the background; a refusal shows beside it. data-plain opts out.
//   [data-target=CSS]     on a form, its button or a link: the response fills that element.
//                         Without one, each element of a response replaces the one with its id.
//   form[data-auto]       is sent whenever it changes. form[data-reset] is emptied after success.
//   [data-dialog], [data-drawer]  on a link: its fragment opens over the page. [data-close] closes that.
//   [data-open=ID]        opens a dialog that the page already holds.
//   [data-load=URL]       is filled once it is in view, and again every data-every seconds until it holds a [data-final].
//   a[data-more]          gives way to its fragment once it is in view: the next page of a list. data-more=click waits for that.
//   [data-stream=URL]     follows server-sent events, while the tab shows.
//   [data-keep]           keeps its content when the element around it is replaced.
//   [data-copy=CSS]       copies that element's text.
//   input[type=range]     keeps the <output> of its label up to date.

const find = (selector, within = document) => within.querySelector(selector);

let toastTimer;

export function toast(message) {
  if (!message) return;
  const box = find("#toasts");
  box.togglePopover(false); // shown anew, it lies above any dialog
  box.togglePopover(true);
  box.textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => box.togglePopover(false), 3000 + 40 * message.length);
}

export async function copy(text) {
  if (navigator.clipboard) {
    await navigator.clipboard.writeText(text);
  } else { // which only localhost and HTTPS have
    document.addEventListener("copy", (event) => {
      event.clipboardData.setData("text/plain", text);
      event.preventDefault();
    }, { once: true });
    document.execCommand("copy");
  }
  toast(document.body.dataset.copied);
}

// Fragments

export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  localize(template.content);
  return template.content;
}

// morph makes an element like another, and keeps what the reader did to it: focus, typing, selection, open details.
function morph(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeName !== fresh.nodeName) return old.replaceWith(fresh);
  if (old.nodeType !== Node.ELEMENT_NODE) return void (old.nodeValue = fresh.nodeValue);
  const rechosen = old.hasAttribute("selected") !== fresh.hasAttribute("selected");
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open") continue;
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
    else if (old.getAttribute(name) !== fresh.getAttribute(name)) old.setAttribute(name, fresh.getAttribute(name));
  }
  if (!fresh.hasAttribute("data-keep")) morphChildren(old, fresh);
  if (rechosen) old.selected = fresh.hasAttribute("selected");
}

const idOf = (node) => node.getAttribute?.("id") ?? "";

function morphChildren(parent, fresh) {
  const named = new Map([...parent.children].filter(idOf).map((child) => [idOf(child), child]));
  const wanted = new Set([...fresh.children].map(idOf));
  for (const [id, child] of named) if (!wanted.has(id)) child.remove();
  let next = parent.firstChild;
  for (const child of [...fresh.childNodes]) {
    const old = idOf(child) ? named.get(idOf(child)) : next?.nodeName === child.nodeName && !idOf(next) && next;
    if (old && old === next) next = next.nextSibling;
    else parent.insertBefore(old || child, next);
    if (old) morph(old, child);
  }
  while (next) {
    const spare = next;
    next = next.nextSibling;
    spare.remove();
  }
}

// place puts an element where the page has one with its id.
export function place(fresh) {
  const old = document.getElementById(idOf(fresh));
  if (old) morph(old, fresh);
}

export function swap(html, target) {
  const fragment = parse(html);
  if (target) morphChildren(target, fragment);
  else [...fragment.children].forEach(place);
  enhance();
}

function localize(within) {
  const now = new Date();
  for (const time of within.querySelectorAll("time[datetime]")) {
    const then = new Date(time.dateTime), language = document.documentElement.lang;
    const day = then.toDateString() === now.toDateString() ? {} : { month: "short", day: "numeric" };
    if (then.getFullYear() !== now.getFullYear()) day.year = "numeric";
    time.textContent = then.toLocaleString(language, { ...day, hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
    time.title = then.toLocaleString(language);
  }
}

// Requests

// request returns a response that succeeded, or throws a refusal: {message, field, confirm}.
export async function request(url, options = {}) {
  const offline = { message: document.body.dataset.offline };
  const response = await fetch(url, { ...options, headers: { "X-Console": "1", ...options.headers } }).catch(() => { throw offline; });
  if (response.ok) return response;
  const refusal = await response.json().catch(() => offline);
  // A page that only reads goes to the login. One with a form stays, so that what was typed is not lost.
  if (response.status === 401 && !options.method) location.reload();
  throw refusal.error ?? refusal;
}

export async function load(url, target) {
  swap(await (await request(url)).text(), target);
}

function confirmed({ message, confirm }) {
  const dialog = find("#confirm");
  find("p", dialog).textContent = message;
  find("[value=yes]", dialog).textContent = confirm;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true }));
}

function showRefusal(form, { message, field }) {
  const control = field && find(`[name="${CSS.escape(field)}"]:not([type=hidden])`, form);
  if (!control && !find("input:not([type=hidden], .unseen), textarea", form) || !form.checkVisibility()) return toast(message);
  const error = Object.assign(document.createElement("p"), { className: "form-error", role: "alert", textContent: message });
  const label = control && control.closest(".field"), actions = find(":scope > .actions", form);
  if (label) label.append(error);
  else form.insertBefore(error, actions);
  if (control) {
    control.ariaInvalid = "true";
    control.focus();
  }
  error.scrollIntoView({ block: "nearest" });
}

const latest = new WeakMap(); // each form's request under way

async function submit(form, button) {
  const read = (name) => button?.getAttribute("form" + name) ?? form.getAttribute(name);
  const posts = read("method") === "post", url = new URL(read("action") ?? "", location.href);
  if (posts && latest.has(form)) return;
  const data = new FormData(form, button), target = button?.dataset.target ?? form.dataset.target;
  const send = () => {
    if (posts) return request(url, { method: "POST", body: read("enctype") === "multipart/form-data" ? data : new URLSearchParams(data) });
    url.search = new URLSearchParams(data);
    return request(url);
  };
  for (const error of form.querySelectorAll(".form-error")) error.remove();
  for (const control of form.querySelectorAll("[aria-invalid]")) control.ariaInvalid = null;
  latest.set(form, data);
  (button ?? form).setAttribute("aria-busy", "true");
  try {
    const response = await send().catch(async (refusal) => {
      if (!refusal.confirm) throw refusal;
      if (!await confirmed(refusal)) return void (form.matches("[data-auto]") && form.reset());
      data.set("confirmed", "yes");
      return send();
    });
    const html = await response?.text();
    if (!response || latest.get(form) !== data) return;
    form.dispatchEvent(new CustomEvent("sent", { bubbles: true, detail: data }));
    if (response.headers.has("X-Redirect")) return go(response.headers.get("X-Redirect"));
    if (form.matches("[data-reset]")) form.reset();
    if (posts && !target) form.closest("#dialog")?.close();
    if (response.status !== 204) swap(html, target && find(target));
    toast(decodeURIComponent(response.headers.get("X-Notice") ?? ""));
  } catch (refusal) {
    if (refusal instanceof Error) throw refusal;
    showRefusal(form, refusal);
    if (posts && form.hidden) form.reset();
  } finally {
    if (latest.get(form) === data) latest.delete(form);
    (button ?? form).removeAttribute("aria-busy");
  }
}

function go(address) {
  const to = new URL(address, location.href), samePage = to.pathname + to.search === location.pathname + location.search;
  if (!samePage) return location.assign(to);
  history.replaceState(null, "", to);
  location.reload();
}

async function openOver(dialog, url) {
  const html = await (await request(url)).text();
  dialog.replaceChildren(parse(html));
  if (!dialog.open) dialog.showModal();
  enhance();
}

const report = (refusal) => toast(refusal.message);

// Elements that load or follow something

const seen = new IntersectionObserver((entries) => {
  for (const { target: element, isIntersecting } of entries) {
    if (!isIntersecting) continue;
    seen.unobserve(element);
    element.matches("[data-more]") ? more(element).catch(report) : fill(element);
  }
}, { rootMargin: "200px" });

async function more(link) {
  if (link.ariaBusy) return;
  link.ariaBusy = "true";
  try {
    const html = await (await request(link.href)).text();
    (link.closest("tr") ?? link).replaceWith(parse(html));
    enhance();
  } finally {
    link.ariaBusy = null;
  }
}

async function fill(element) {
  if (!element.isConnected) return;
  const { load: url, every } = element.dataset;
  if (!every || !document.hidden) {
    await load(url, element).catch(({ message }) => {
      if (!every) element.replaceChildren(Object.assign(document.createElement("p"), { className: "note danger", textContent: message }));
    });
  }
  if (every && !find("[data-final]", element)) setTimeout(fill, every * 1000, element);
}

const streams = new Map(); // by element

// follow keeps a stream open for each element that wants one. A browser allows a host six connections, so hidden tabs let go.
function follow() {
  for (const [element, source] of streams) {
    if (document.hidden || !element.isConnected || element.dataset.stream !== source.address) {
      source.close();
      streams.delete(element);
    }
  }
  if (document.hidden) return;
  for (const element of document.querySelectorAll("[data-stream]")) {
    if (streams.has(element)) continue;
    const source = Object.assign(new EventSource(element.dataset.stream), { address: element.dataset.stream });
    streams.set(element, source);
    source.addEventListener("swap", ({ data }) => {
      const html = JSON.parse(data);
      if (element.dispatchEvent(new CustomEvent("swap", { bubbles: true, cancelable: true, detail: html }))) swap(html);
    });
    source.addEventListener("signal", ({ data }) => element.dispatchEvent(new CustomEvent("signal", { detail: JSON.parse(data) })));
    source.addEventListener("go", ({ data }) => go(JSON.parse(data)));
    source.onopen = () => document.body.classList.remove("offline");
    source.onerror = () => {
      document.body.classList.add("offline");
      if (source.readyState !== EventSource.CLOSED) return;
      setTimeout(async () => { // a browser gives up after any error page, such as a proxy's
        await request("/account").catch(() => {});
        if (streams.get(element) === source) streams.delete(element);
        follow();
      }, 2000);
    };
  }
}

const watched = new WeakMap(); // the address that each element was last watched for

export function enhance() {
  for (const element of document.querySelectorAll("[data-load], a[data-more='']")) {
    const address = element.dataset.load ?? element.href;
    if (watched.get(element) !== address) seen.observe(element);
    watched.set(element, address);
  }
  follow();
  document.dispatchEvent(new Event("enhance"));
}

// Events

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || form.matches("[data-plain], [method=dialog]") || !form.matches("[method=post], [data-target]")) return;
  event.preventDefault();
  submit(form, event.submitter);
});

document.addEventListener("click", (event) => {
  const near = (selector) => event.target.closest(selector);
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (!menu.contains(event.target) || near("a, button")) menu.open = false;
  }
  if (event.target.matches(".drawer") && event.offsetX < 0) event.target.close();
  if (event.target.matches("[data-auto] [type=file]")) event.target.value = ""; // so that the same file can be chosen again
  near("[data-close]")?.closest("dialog").close();
  if (near("[data-open]")) document.getElementById(near("[data-open]").dataset.open).showModal();
  if (near("[data-copy]")) copy(find(near("[data-copy]").dataset.copy).textContent).catch(report);

  const link = near("a:is([data-dialog], [data-drawer], [data-target], [data-more])");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (link.matches("[data-more]")) more(link).catch(report);
  else if (link.dataset.target) load(link.href, find(link.dataset.target)).catch(report);
  else openOver(find(link.matches("[data-drawer]") ? "#drawer" : "#dialog"), link.href).catch(report);
});

document.addEventListener("keydown", (event) => {
  const menu = event.key === "Escape" && find(".menu[open]");
  if (!menu) return;
  event.preventDefault();
  menu.open = false;
  find("summary", menu).focus();
});

let typing;

document.addEventListener("input", ({ target }) => {
  const output = target.type === "range" && target.closest("label")?.querySelector("output");
  if (output) output.value = target.value;
  if (!target.form?.matches("[data-auto]")) return;
  clearTimeout(typing);
  typing = setTimeout(() => target.form.requestSubmit(), target.matches("select, [type=checkbox], [type=radio], [type=file]") ? 0 : 250);
});

for (const dialog of document.querySelectorAll("#dialog, #drawer")) {
  dialog.addEventListener("close", () => {
    if (!dialog.open) dialog.replaceChildren();
    follow();
  });
}

document.addEventListener("visibilitychange", follow);
localize(document);
toast(find("#toasts").dataset.notice);
enhance();
