import "uikit/dist/css/uikit.css";
import UIkit from "uikit";
import { $, expose, model, onClick, refuse, root, save } from "./common/app.js";

root.innerHTML = `
  <ul uk-tab><li><a href="#">Profile</a></li><li id="security"><a href="#">Security</a></li></ul>
  <div class="uk-switcher"><div>Your public details.</div><div>Passwords and keys.</div></div>
  <ul uk-accordion><li id="shipping">
    <a class="uk-accordion-title" href>Shipping</a><div class="uk-accordion-content">Two to four days.</div>
  </li></ul>
  <button id="more-button" class="uk-button uk-button-default" type="button">More</button>
  <div id="more" uk-dropdown="mode: click"><ul class="uk-nav uk-dropdown-nav">
    <li><a href="#">Archive</a></li><li><a class="uk-text-danger" href="#">Delete</a></li>
  </ul></div>
  <button class="uk-button uk-button-default" uk-toggle="target: #details" type="button">Details</button>
  <div id="details" uk-modal><div class="uk-modal-dialog uk-modal-body">
    <h2 class="uk-modal-title">Order 1042</h2><p>Shipped on Monday.</p>
    <button class="uk-button uk-modal-close" type="button">Close</button>
  </div></div>
  <button id="save" class="uk-button uk-button-primary">Enregistrer</button>
  <button id="pay" class="uk-button uk-button-primary">Payer</button>
  <button id="send" class="uk-button uk-button-primary">Send</button>`;

expose("tab", () => $("#security").matches(".uk-active"));
expose("shipping", () => $("#shipping").matches(".uk-open"));
expose("menu", () => UIkit.dropdown("#more").isToggled());
expose("details", () => UIkit.modal("#details").isToggled());
onClick("#save", () => save().then(() => UIkit.notification("Modifications enregistrées", { status: "success" })));
onClick("#pay", () => {
  refuse();
  UIkit.notification("Votre carte a expiré", { status: "danger" });
});
onClick("#send", () => {
  model.asked = true;
  UIkit.modal.confirm("This message has no subject. Send it anyway?").then(save, () => {});
});
