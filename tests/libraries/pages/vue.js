import { createApp, h, ref, Transition, watch } from "vue";
import "../styles/fade.css";

createApp({
  setup() {
    const [query, found, shown, note] = [ref(""), ref("Nothing yet"), ref(true), ref("Open")];
    let timer;
    watch(query, () => {
      clearTimeout(timer);
      timer = setTimeout(async () => (found.value = await (await fetch(`/find?ms=100&body=Found+${query.value}`)).text()), 250);
    });
    return () => [
      h("input", { id: "query", "aria-label": "Query", value: query.value, onInput: (event) => (query.value = event.target.value) }),
      h("p", found.value),
      h("button", { id: "hide", onClick: () => (shown.value = false) }, "Hide"),
      h(Transition, { onAfterLeave: () => (note.value = "Closed") }, () => shown.value && h("div", "Panel")),
      h("p", note.value),
    ];
  },
}).mount("#root");
