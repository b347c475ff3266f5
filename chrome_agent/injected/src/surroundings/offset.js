// Milliseconds from the browser's present to a time. A time with no offset is read in the page's time zone.
() => (/** @type {string} */ time) => Date.parse(time) - Date.now();
