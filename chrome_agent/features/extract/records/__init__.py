"""Finding the records that a page repeats. Pure, over an outline of the DOM or of the accessibility tree."""
