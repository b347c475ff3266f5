import jQuery from "../common/jquery.js";
import "fomantic-ui-css/semantic.css";
import "fomantic-ui-css/semantic.js";
import { COUNTRIES, keep, model, onClick, refuse, root, save } from "../common/app.js";

root.innerHTML = `
  <div id="country" class="ui selection dropdown">
    <input type="hidden"><i class="dropdown icon"></i><div class="default text">Country</div>
    <div class="menu">${COUNTRIES.map((name) => `<div class="item" data-value="${name}">${name}</div>`).join("")}</div>
  </div>
  <form class="ui form">
    <div class="field"><label for="title">Title</label><input id="title" name="title"></div>
    <div class="field"><div class="ui checkbox"><input id="public" type="checkbox"><label for="public">Public</label></div></div>
    <button class="ui button">Create</button><div class="ui error message"></div>
  </form>
  <div class="ui accordion">
    <div class="title"><i class="dropdown icon"></i>Danger zone</div>
    <div class="content"><button class="ui red button">Delete project</button></div>
  </div>
  <button id="sync" class="ui button">Sync</button>`;

jQuery("#country").dropdown({ onChange: keep("country") });
jQuery(".checkbox").checkbox({ onChecked: () => (model.public = true) });
jQuery(".accordion").accordion({ onOpening: () => (model.zone = true) });
jQuery(".form").form({
  fields: { title: "notEmpty" },
  onFailure() {
    refuse();
    return false;
  },
  onSuccess(event) {
    event.preventDefault();
    save().then(() => jQuery.toast({ class: "success", message: "Project created" }));
  },
});
onClick("#sync", () => {
  refuse();
  jQuery.toast({ class: "error", message: "Palvelin ei vastaa" });
});
