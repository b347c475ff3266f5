// Whatever comes from a page or a caller is only ever set as text.
const EVERY_MS = 1500;
const token = new URLSearchParams(location.search).get("token");
const byId = (id) => document.getElementById(id);
const call = (path, query, method = "GET") =>
  fetch(`${path}?${new URLSearchParams(query)}`, { method, headers: { Authorization: `Bearer ${token}` } });

function put(root, selector, text, tone) {
  const element = selector ? root.querySelector(selector) : root;
  if (element.textContent !== (text ?? "")) element.textContent = text ?? "";
  if (tone) element.dataset.tone = tone;
  return element;
}

// Elements are kept from one look to the next, so that focus, selection and pictures survive it.
function reconcile(list, template, items, keyOf, draw) {
  const old = new Map([...list.children].map((element) => [element.key, element]));
  const keys = new Set(items.map(keyOf));
  for (const [key, element] of old) if (!keys.has(key)) element.remove();
  items.forEach((item, at) => {
    const element = old.get(keyOf(item)) ?? byId(template).content.firstElementChild.cloneNode(true);
    element.key = keyOf(item);
    draw(element, item);
    if (list.children[at] !== element) list.insertBefore(element, list.children[at] ?? null);
  });
}

const joined = (...parts) => parts.filter(Boolean).join(" · ");
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const megabytes = (bytes) => `${Math.round(bytes / 1e6)} MB`;
const short = (url) => url?.replace(/^https?:\/\//, "");

function span(seconds) {
  if (seconds < 60) return "<1 min";
  if (seconds < 7200) return `${Math.floor(seconds / 60)} min`;
  return seconds < 172800 ? `${Math.floor(seconds / 3600)} h` : `${Math.floor(seconds / 86400)} d`;
}

function drawBrowser(element, browser, now) {
  const { name, running, paused } = browser;
  put(element, "h3", name);
  put(element, ".badge", ...(paused ? ["paused", "doubt"] : running ? ["running", "good"] : ["stopped", "plain"]));
  put(element, ".facts", joined(
    browser.since ? `up ${span(now - browser.since)}` : `used ${span(now - browser.last_used)} ago`,
    browser.memory_bytes && `${megabytes(browser.memory_bytes)} memory`,
    !browser.attached && `${megabytes(browser.disk_bytes)} disk`,
    ...["attached", "headed", "private", "ephemeral"].filter((mark) => browser[mark]),
    browser.cloned_from && `clone of ${browser.cloned_from}`,
    browser.problem,
  ));
  const pause = put(element, ".pause", paused ? "Resume" : "Pause");
  pause.ariaLabel = `${pause.textContent} ${name}`;
  // The button has become its opposite by the second click of a double click.
  pause.onclick = (event) => event.detail < 2 && act(pause, paused ? "resume" : "pause", name);
  const close = put(element, ".close", browser.attached ? "Detach" : "Close");
  close.ariaLabel = `${close.textContent} ${name}`;
  close.hidden = !running;
  const cost = browser.attached ? "It stays running." : `Its pages${browser.ephemeral ? " and its profile" : ""} are lost.`;
  close.onclick = () => confirm(`${close.ariaLabel}? ${cost}`) && act(close, "close", name);
  reconcile(element.querySelector(".tabs"), "tab", browser.tabs, (tab) => tab.id, (figure, tab) => {
    figure.shows = tab.pictured && { browser: name, tab: tab.id };
    put(figure, ".badge", tab.page);
    put(figure, ".title", tab.title || "Untitled");
    put(figure, ".url", short(tab.url));
    figure.querySelector("img").alt = `Page ${tab.page ?? "with no name"}`;
    const picture = figure.querySelector(".picture");
    picture.ariaLabel = `Enlarge ${name}/${tab.page ?? "page with no name"}`;
    picture.disabled = !tab.pictured;
    picture.onclick = () => enlarge(figure, joined(`${name}/${tab.page ?? ""}`, tab.title));
  });
}

let enlarged = null;

function enlarge(figure, title) {
  enlarged = figure;
  put(byId("enlarged-title"), "", title);
  byId("enlarged").querySelector("img").src = figure.querySelector("img").src || "data:,";
  byId("enlarged").showModal();
}

function toneOf({ ok, verdict, verdict_reason: reason, next, serving, message }) {
  if (reason === "paused") return "doubt";
  if (!ok || next === "stop" || serving) return "bad";
  if (!verdict) return "plain";
  if (verdict === "navigated" && !message) return "moved";
  return next === "proceed" ? "good" : "doubt";
}

function badgeOf({ ok, code, verdict, verdict_reason: reason, serving, http_status: status, message, reply }) {
  if (reason === "paused" || reply?.paused) return "paused";
  if (serving && ok) return serving === "error" && status ? `HTTP ${status}` : serving;
  return code ?? (verdict === "changed" && message ? reason : verdict) ?? (ok ? "ok" : "failed");
}

function drawExchange(element, { request, reply, ...entry }) {
  const parts = request ? { Request: request, Reply: reply } : { "Log entry": entry };
  element.replaceChildren(...Object.entries(parts).flatMap(([title, value]) => [
    put(document.createElement("h4"), "", title),
    put(document.createElement("pre"), "", JSON.stringify(value, null, 2)),
  ]));
}

function drawEntry(element, entry) {
  const moment = new Date(entry.ts * 1000);
  const today = moment.toDateString() === new Date().toDateString();
  element.dataset.tone = toneOf(entry);
  put(element, "b", entry.cmd);
  put(element, ".what span", joined(entry.target, short(entry.url)));
  put(element, ".badge", badgeOf(entry));
  put(element, ".cause", entry.message);
  put(element, ".where", joined(
    today ? moment.toLocaleTimeString([], { hourCycle: "h23" }) : moment.toLocaleString([], { hourCycle: "h23" }),
    entry.page ? `${entry.browser}/${entry.page}` : entry.browser,
    entry.step_of && `in ${entry.step_of}`,
    entry.task && `task ${entry.task}`,
  ));
  put(element, ".why", joined(entry.late && "late", entry.next ? `${entry.verdict_reason} → ${entry.next}` : `${entry.ms} ms`));
  element.querySelector("summary").title = joined(`${entry.ms} ms`, `from ${entry.front}`);
  const details = element.querySelector("details");
  const drawOpen = () => {
    const text = JSON.stringify(entry);
    if (details.open && details.drawn !== text) drawExchange(details.querySelector(".exchange"), JSON.parse((details.drawn = text)));
  };
  details.ontoggle = drawOpen;
  drawOpen();
}

function drawMacro(element, { name, error, runs, held, site, steps, description }) {
  put(element, "b", name);
  const record = runs ? [`held ${held} of ${runs}`, held === runs ? "good" : "doubt"] : ["not run", "plain"];
  put(element, ".badge", ...(error ? ["unreadable", "bad"] : record));
  put(element, "p", error ?? joined(site, counted(steps, "step"), description));
}

function drawNote(element, note, now) {
  put(element, "b", note.host);
  put(element, ".badge", `${span(now - note.changed)} old`);
  const text = element.querySelector("p");
  if (text.textContent === note.text) return;
  put(text, "", note.text);
  // The newest lines are the last. A new element has no layout until it is in the list.
  queueMicrotask(() => (text.scrollTop = text.scrollHeight));
}

function draw(state) {
  const browsers = state.browsers.toSorted((a, b) => b.running - a.running);
  const running = browsers.filter((browser) => browser.running);
  put(byId("home"), "", state.home);
  put(byId("browsers-count"), "", `${running.length} running · ${counted(running.flatMap((each) => each.tabs).length, "page")}`);
  reconcile(byId("browsers"), "browser", browsers, (each) => each.name, (element, each) => drawBrowser(element, each, state.now));
  reconcile(byId("macros"), "item", state.macros, (each) => each.name, drawMacro);
  reconcile(byId("notes"), "item", state.notes, (each) => each.host, (element, each) => drawNote(element, each, state.now));

  // A row keeps its key when a late outcome corrects it, and so stays open.
  const seen = new Map();
  const rows = state.entries.map((entry) => {
    const key = [entry.ts, entry.browser, entry.page, entry.cmd].join();
    seen.set(key, (seen.get(key) ?? 0) + 1);
    return [`${key} ${seen.get(key)}`, entry];
  });
  const narrowed = byId("filter").value.trim() || byId("problems").checked;
  byId("timeline").dataset.empty = state.log_message ?? (narrowed ? "Nothing matches." : "No commands yet.");
  byId("more").hidden = !state.more;
  reconcile(byId("timeline"), "entry", rows, ([key]) => key, (element, [, entry]) => drawEntry(element, entry));
}

function showLink(state, notice) {
  put(byId("link"), "", state, notice ? "bad" : "good");
  put(byId("notice"), "", notice).hidden = !notice;
}

let asked = 0;
let drawn = 0;

async function refresh() {
  const turn = ++asked;
  try {
    const response = await call("/state", { search: byId("filter").value, ...(byId("problems").checked && { problems: 1 }) });
    if (response.status === 401) return showLink("outdated", await response.text());
    if (!response.ok) throw new Error(response.statusText);
    const state = await response.json();
    // An answer that was overtaken is out of date.
    if (turn < drawn) return;
    drawn = turn;
    draw(state);
    showLink("live");
  } catch {
    showLink("disconnected", "The dashboard does not answer. If it has ended, run chrome-agent dashboard and open the address that it prints.");
  }
}

async function act(button, action, browser = "default") {
  button.disabled = true;
  try {
    const reply = await (await call("/act", { action, browser }, "POST")).json();
    await refresh();
    put(byId("message"), "", reply.message ?? reply.error, reply.ok ? "plain" : "bad");
  } catch {
    put(byId("message"), "", "The dashboard did not answer.", "bad");
  } finally {
    button.disabled = false;
  }
}

async function takePicture(figure) {
  const image = figure.querySelector("img");
  const response = await call("/thumbnail", figure.shows).catch(() => null);
  image.parentElement.classList.toggle("stale", response?.status !== 200);
  if (response?.status !== 200) return;
  const old = image.src;
  image.src = URL.createObjectURL(await response.blob());
  await image.decode();
  image.hidden = false;
  if (figure === enlarged) byId("enlarged").querySelector("img").src = image.src;
  URL.revokeObjectURL(old);
}

// One at a time and only those on screen, since each costs the agent's browser a frame.
async function takePictures() {
  for (const figure of document.querySelectorAll("figure")) {
    const { top, bottom } = figure.getBoundingClientRect();
    if (figure.shows && (enlarged ? figure === enlarged : bottom > 0 && top < innerHeight)) await takePicture(figure).catch(() => {});
  }
}

async function repeat(work) {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, EVERY_MS));
    if (!document.hidden) await work();
  }
}

let typing;
byId("filter").oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(refresh, 120);
};
byId("enlarged").onclose = () => (enlarged = null);
byId("enlarged").onclick = () => byId("enlarged").close();
byId("problems").onchange = refresh;
byId("clear").onclick = () => confirm("Delete the whole activity log?") && act(byId("clear"), "clear");
await refresh();
repeat(refresh);
await takePictures();
repeat(takePictures);
