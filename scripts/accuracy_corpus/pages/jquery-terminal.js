import installTerminal from "jquery.terminal";
import "jquery.terminal/css/jquery.terminal.css";
import { model, refuse, root } from "./common/app.js";
import jQuery from "./common/jquery.js";

installTerminal(window, jQuery);
const commands = {
  deploy(name) {
    model.deployed = name;
    this.echo(`Deployed ${name}`);
  },
};
function onCommandNotFound(line, terminal) {
  refuse();
  terminal.error(`Command '${line}' not found`);
}
jQuery(root).terminal(commands, { greetings: "Console", height: 300, onCommandNotFound });
