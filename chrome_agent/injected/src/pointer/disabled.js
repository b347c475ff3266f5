({ closest }) => (element) =>
  Boolean(closest(element.control ?? element, "button,input,select,textarea,option")?.matches(":disabled"))
  || closest(element, "[aria-disabled]")?.ariaDisabled === "true";
