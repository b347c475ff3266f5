// Whether a next-page control can still be used.
({ closest, describe, queryAll, shown }) => (selector) => {
  const control = queryAll(selector).find(shown);
  if (!control) return null;
  return closest(control, ":disabled,[aria-disabled=true],.disabled") ? null : describe(control);
};
