import "bulma/css/bulma.css";
import { $, BUGS, dark, model, onClick, post, refuse, root, save } from "./common/app.js";

document.documentElement.dataset.theme = dark ? "dark" : "light";
const button = (id, text) => `<button id="${id}" class="button">${text}</button>`;
root.innerHTML = `
  <div id="notice"></div>
  <div class="field">
    <label class="label" for="user">Username</label><input id="user" class="input"><p id="help" class="help"></p>
  </div>
  <div class="field"><label class="label" for="note">Note</label><input id="note" class="input"></div>
  <div class="select"><select aria-label="Plan"><option>Free</option><option>Team</option></select></div>
  <div class="buttons">
    ${button("save", "Save")} ${button("reserve", "Reserve")} ${button("rename", "Rename")} ${button("sync", "Sync")}
    ${button("export", "Export")} ${button("bugs", "Show bugs")} ${button("copy", "Copy link")}
    ${button("draft", "Keep draft")}
  </div>
  <ul id="list"></ul>`;

const notify = (kind, text) => ($("#notice").innerHTML = `<div class="notification ${kind}">${text}</div>`);
const list = (html) => $("#list").insertAdjacentHTML("beforeend", `<li>${html}</li>`);

$("select").addEventListener("change", ({ target }) => (model.plan = target.value));
$("#user").addEventListener("change", ({ target }) => {
  const taken = target.value === "admin";
  model[taken ? "refused" : "user"] = taken || target.value;
  $("#help").className = `help ${taken ? "is-danger" : "is-success"}`;
  $("#help").textContent = taken ? "Это имя уже занято" : "Имя свободно";
});
$("#note").addEventListener("keydown", ({ key, target }) => {
  if (key !== "Enter") return;
  model.note = target.value;
  list(target.value);
  target.value = "";
});
onClick("#save", () => save().then(() => notify("is-success", "Your changes are live.")));
onClick("#reserve", () => {
  refuse();
  notify("is-warning", "Only two rooms are left, so nothing was reserved.");
});
// These pages report a refusal as plain text, so only the response tells it from a success.
for (const [id, route] of Object.entries({ rename: "graphql-errors", sync: "not-ok", export: "server-error" })) {
  onClick(`#${id}`, async () => {
    await post(route);
    refuse();
    list("Request finished.");
  });
}
onClick("#bugs", () => {
  model.bugs = true;
  for (const title of BUGS) list(`<a href="#bug">${title}</a> <span class="tag is-danger">bug</span>`);
});
onClick("#copy", () => navigator.clipboard.writeText(location.href).then(() => (model.copied = true)));
onClick("#draft", () => {
  localStorage.setItem("draft", String(Date.now()));
  model.draft = true;
});
