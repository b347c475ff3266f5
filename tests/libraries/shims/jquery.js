// jQuery UI's bundle looks for a global.
import jQuery from "jquery";

window.jQuery = jQuery;
