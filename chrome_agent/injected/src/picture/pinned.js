// Whether what is at this point of the screen stays there as the page scrolls.
({ hitAt, parentOf }) => (x, y) => {
  for (let each = hitAt(x + visualViewport.offsetLeft, y + visualViewport.offsetTop); each; each = parentOf(each)) {
    if (each instanceof Element && getComputedStyle(each).position === "fixed") return true;
  }
  return false;
};
