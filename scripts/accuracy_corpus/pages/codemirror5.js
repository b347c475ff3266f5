import CodeMirror from "codemirror";
import "codemirror/addon/edit/closebrackets.js";
import "codemirror/lib/codemirror.css";
import "codemirror/mode/javascript/javascript.js";
import { expose, root } from "./common/app.js";

const editor = CodeMirror(root, { value: "old();", lineNumbers: true, autoCloseBrackets: true, screenReaderLabel: "Script" });
expose("code", () => editor.getValue());
