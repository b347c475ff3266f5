import Sortable from "sortablejs";

const root = document.getElementById("root");
root.innerHTML = ["One", "Two", "Three"].map((name) => `<h2 id=${name}>${name}</h2>`).join("");
Sortable.create(root, { animation: 150, forceFallback: location.hash === "#pointer" });
