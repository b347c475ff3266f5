import { exampleSetup } from "prosemirror-example-setup";
import { schema } from "prosemirror-schema-basic";
import { EditorState } from "prosemirror-state";
import { EditorView } from "prosemirror-view";
import "prosemirror-view/style/prosemirror.css";

const state = EditorState.create({ schema, plugins: exampleSetup({ schema, menuBar: false }) });
const view = new EditorView(document.getElementById("root"), { state });
window.model = () => view.state.doc.textBetween(0, view.state.doc.content.size, "\n", "\n");
