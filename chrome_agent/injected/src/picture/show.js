// Brings as much of an element on screen as will fit.
({ attached, parentOf }) => (element) => {
  const boxed = attached(element).getClientRects().length ? element : parentOf(element);
  if (getComputedStyle(element).display !== "none") boxed?.scrollIntoViewIfNeeded?.();
};
