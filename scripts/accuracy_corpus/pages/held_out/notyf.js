import { Notyf } from "notyf";
import "notyf/notyf.min.css";
import { onClick, refuse, root, save } from "../common/app.js";

root.innerHTML = `<button id="save">저장</button> <button id="send">전송</button>`;
const notyf = new Notyf();
onClick("#save", () => save().then(() => notyf.success("저장되었습니다")));
onClick("#send", () => {
  refuse();
  notyf.error("권한이 없습니다");
});
