// A file input: finding it, and what it held when the page was told.
({ Problem, attached, describe, enter, matches, shadowOf }) => {
  const FILE = "input[type=file]";
  let heard = null;
  let told = false;
  let listening = null;

  const names = (input) => [...input.files].map((file) => file.webkitRelativePath || file.name);

  function inputsIn(element) {
    const roots = [element, shadowOf(element)].filter(Boolean);
    return roots.flatMap((root) => [...root.querySelectorAll(FILE)]);
  }

  function traits(input) {
    if (matches(input, ":disabled")) throw new Problem("disabled");
    return { ...describe(input), multiple: input.multiple, folder: input.webkitdirectory };
  }

  const steps = {
    // `clickable`: it is no file input, but may open one's chooser.
    find(element) {
      attached(element);
      const control = element.control ?? element;
      if (matches(control, FILE)) return traits(control);
      if (matches(control, "select,textarea,input:not([type=button],[type=image],[type=submit],[readonly])")) {
        return { clickable: false };
      }
      const inside = inputsIn(element);
      return inside.length === 1 ? traits(inside[0]) : { clickable: true };
    },

    traits,

    // `input` comes before `change`, and the window hears it before any handler on the way.
    listen(input) {
      listening?.abort();
      listening = new AbortController();
      [heard, told] = [null, false];
      const hear = (event) => {
        if (!event.isTrusted) return;
        told = true;
        enter(event.type);
        if (event.type !== "cancel" && input.files.length) heard ??= names(input);
      };
      const options = { capture: true, signal: listening.signal };
      for (const type of ["input", "change", "cancel"]) for (const place of [window, input]) place.addEventListener(type, hear, options);
      // Held here, since nothing else need hold an input that is not in the page.
      listening.input = input;
      return names(input);
    },

    told: () => told,

    // Choosing the same files again raises no event.
    held(wanted) {
      const found = heard ?? names(listening.input);
      if (found.length === wanted) listening.abort();
      return found;
    },
  };
  return (...args) => (args[0] instanceof Node ? steps[args[1]](args[0]) : steps[args[0]](args[1]));
};
