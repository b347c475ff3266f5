import "../shims/jquery.js";
import "jquery-ui/dist/jquery-ui.js";
import "jquery-ui/dist/themes/base/jquery-ui.css";

const $ = window.jQuery;
$("#root").html(`<label>Language <input id=language></label><label>Day <input id=day></label>
  <button id=open>Open</button><div id=box title=Notice>Read this</div>
  <div id=folds><h3>First</h3><div>One</div><h3>Second</h3><div>Two</div></div><p id=model></p>`);
$("#language").autocomplete({ source: ["Python", "Perl", "Rust"], select: (_, { item }) => void $("#model").text(`Chose ${item.value}`) });
$("#day").datepicker({ defaultDate: new Date(2030, 1, 1), dateFormat: "yy-mm-dd" });
$("#box").dialog({ autoOpen: false, modal: true, show: "fade" });
$("#open").on("click", () => $("#box").dialog("open"));
$("#folds").accordion();
