// On a phone the screen may show only a part of the layout viewport. This is that part's corner.
() => () => [visualViewport.offsetLeft, visualViewport.offsetTop];
