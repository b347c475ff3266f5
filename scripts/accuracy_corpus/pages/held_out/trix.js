import "trix";
import "trix/dist/trix.css";
import { $, expose, root } from "../common/app.js";

root.innerHTML = `<input id="body" type="hidden" value="Draft"><trix-editor input="body" aria-label="Body"></trix-editor>`;
expose("text", () => $("trix-editor").editor.getDocument().toString().trim());
expose("bold", () => $("#body").value.includes("<strong>"));
