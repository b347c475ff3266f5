import Quill from "quill";
import "quill/dist/quill.core.css";

const quill = new Quill("#root", { placeholder: "Write here" });
window.model = () => quill.getText().trimEnd();
