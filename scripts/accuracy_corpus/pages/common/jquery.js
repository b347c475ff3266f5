// Plugins look for it on the window as they load.
import jQuery from "jquery";

window.jQuery = jQuery;
export default jQuery;
