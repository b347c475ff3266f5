// The screen as the page sees it.
() => () => ({
  viewport: { width: innerWidth, height: innerHeight },
  screen: { width: screen.width, height: screen.height },
  dpr: Math.round(devicePixelRatio * 1e4) / 1e4,
  page_scale: Math.round(visualViewport.scale * 1e4) / 1e4,
  touch: navigator.maxTouchPoints > 0,
  coarse_pointer: matchMedia("(pointer: coarse)").matches,
  orientation: screen.orientation.type.split("-")[0],
});
