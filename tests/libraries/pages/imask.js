import IMask from "imask";

document.getElementById("root").innerHTML = "<label>Phone <input id=phone></label>";
IMask(document.getElementById("phone"), { mask: "(000) 000-0000" });
