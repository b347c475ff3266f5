import htmx from "htmx.org";

htmx.config.includeIndicatorStyles = false;
const root = document.getElementById("root");
root.innerHTML = `<button id=load hx-get="/part?ms=200&body=Loaded" hx-target=#out>Load</button>
  <button id=fail hx-post="/part?ms=100&status=500" hx-target=#out>Fail</button>
  <input id=query aria-label=Query name=body hx-get=/find hx-trigger="keyup changed delay:200ms" hx-target=#out><p id=out>Empty</p>`;
htmx.process(root);
