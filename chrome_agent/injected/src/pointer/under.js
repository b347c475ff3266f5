// For a point whose topmost element is `hit`: the control that it is part of, and the canvas that shows there.
({ closest, describe, matches }) => {
  const CONTROLS = "a[href],button,summary,label,[role=button],[role=link],[role=tab],[role=menuitem],[role=option]," +
    "[role=checkbox],[role=radio],[role=switch]";
  // Charts and games often take their events on a clear layer above the canvas.
  function clear(element) {
    const { backgroundColor, backgroundImage } = getComputedStyle(element);
    return backgroundColor === "rgba(0, 0, 0, 0)" && backgroundImage === "none" && !element.textContent.trim()
      && !matches(element, "img,video,input,select,textarea,button,iframe");
  }
  return (hit, x, y) => {
    const stack = [hit, ...hit.getRootNode().elementsFromPoint(x, y)];
    const showing = stack.find((each) => each.localName === "canvas" || !clear(each));
    return {
      subject: describe(closest(hit, CONTROLS) ?? hit),
      canvas: showing?.localName === "canvas" ? describe(showing) : null,
    };
  };
};
