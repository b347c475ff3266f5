const $ = (selector, root = document) => root.querySelector(selector);

let shown = "";

async function ask(request) {
  const { name, connected, whyDown, stopped, tabs } = await chrome.runtime.sendMessage(request);
  $("#name").textContent = `live:${name}`;
  $("#stop").checked = stopped;
  $("#effect").textContent = stopped ? "Stopped until you switch this off." : "Takes every tab back at once.";
  const rows = tabs.map(({ id, title, url, owner, opened_by }) => ({ id, title, url, owner, opened_by }));
  // Redrawing an unchanged list would take the keyboard focus away.
  const now = JSON.stringify([connected, whyDown, stopped, rows]);
  if (now === shown) return;
  shown = now;
  $("#summary").textContent = summary(connected, whyDown, stopped, rows.length);
  $("#tabs").replaceChildren(...rows.map(row));
}

function summary(connected, whyDown, stopped, count) {
  if (stopped) return "No agent can see or use this browser.";
  if (!connected) return `Not connected. ${whyDown} In a terminal, run: chrome-agent live install`;
  if (!count) return "Ready. No agent is using a tab.";
  return count === 1 ? "An agent is using 1 tab." : `Agents are using ${count} tabs.`;
}

function row({ id, title, url, owner, opened_by }) {
  const item = $("#row").content.cloneNode(true);
  $("strong", item).textContent = title || "Untitled";
  $(".place", item).textContent = url.replace(/^https?:\/\//, "");
  const whose = opened_by === "user" ? "Your tab" : "Opened by the agent";
  $(".holder", item).textContent = owner === "default" ? whose : `${whose} · ${owner}`;
  $("button", item).addEventListener("click", () => ask({ reveal: id }));
  return item;
}

$("#stop").addEventListener("change", (event) => ask({ stop: event.target.checked }));
setInterval(() => ask({}), 1000);
ask({});
