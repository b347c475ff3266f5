import { basicSetup, EditorView } from "codemirror";

const view = new EditorView({ doc: "start", extensions: [basicSetup], parent: document.getElementById("root") });
window.model = () => view.state.doc.toString();
