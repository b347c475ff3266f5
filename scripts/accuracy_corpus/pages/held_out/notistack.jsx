import { enqueueSnackbar, SnackbarProvider } from "notistack";
import { post, refuse, save } from "../common/app.js";
import { mount } from "../common/react.js";

const say = (variant, text) => () => enqueueSnackbar(text, { variant });
mount(() => (
  <SnackbarProvider>
    <button onClick={() => save().then(say("success", "Zapisano zmiany"))}>Save</button>
    <button onClick={() => save().then(say("info", "The report will be emailed to you"))}>Export</button>
    <button onClick={() => post("ok").then(refuse).then(say("error", "Brak uprawnień"))}>Publish</button>
    <button onClick={() => post("ok").then(refuse).then(say("warning", "Pick a row first"))}>Archive</button>
  </SnackbarProvider>
));
