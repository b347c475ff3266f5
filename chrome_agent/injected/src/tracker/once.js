// A second client of this page finds the first one's tracker, and wraps nothing.

const presence = new window.CustomEvent(`${channel}:present`, { cancelable: true });
if (!window.performance.dispatchEvent(presence)) exitBundle();

const cancelEvent = Function.prototype.call.bind(Event.prototype.preventDefault);
window.performance.addEventListener(`${channel}:present`, cancelEvent);
