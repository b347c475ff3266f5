import toastr from "toastr";
import "toastr/build/toastr.css";
import { onClick, refuse, root, save } from "./common/app.js";

root.innerHTML = `<button id="save">Kaydet</button> <button id="send">Gönder</button> <button id="move">Move</button>`;
toastr.options.progressBar = true;
onClick("#save", () => save().then(() => toastr.success("Kayıt tamamlandı")));
onClick("#send", () => {
  refuse();
  toastr.error("Alıcı bulunamadı");
});
onClick("#move", () => {
  refuse();
  toastr.warning("The folder is read-only");
});
