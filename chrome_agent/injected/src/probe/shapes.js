// Points on an element that does not fill its box: a line, a curve, a ring, or anything cut by `clip-path`.

const MAX_SHAPES = 12;
const ALONG = [0.5, 0.25, 0.75, 0.375, 0.625, 0.125, 0.875, 0.44, 0.56, 0.31, 0.69, 0.19, 0.81, 0.06, 0.94];
const GRID = 12;

/** @param {Element} element */
function shapesOf(element) {
  if (!(element instanceof SVGElement)) return [];
  const all = [element, ...element.querySelectorAll("path,line,polyline,polygon,circle,ellipse,rect")];
  return all.filter((each) => each instanceof SVGGeometryElement).slice(0, MAX_SHAPES);
}

/**
 * The box of a level or upright line. Chrome leaves the stroke out, which gives it no area.
 * @param {Element} element
 */
export function strokeRects(element) {
  if (!(element instanceof SVGElement)) return [];
  const { x, y, width, height } = element.getBoundingClientRect();
  if (width > 0 === height > 0) return [];
  const strokes = shapesOf(element).map((shape) => getComputedStyle(shape)).filter(({ stroke }) => stroke !== "none");
  if (!strokes.length) return [];
  const thick = Math.max(1, ...strokes.map(({ strokeWidth }) => parseFloat(strokeWidth)));
  return [width ? new DOMRect(x, y - thick / 2, width, thick) : new DOMRect(x - thick / 2, y, thick, height)];
}

/**
 * Points of the screen that may be painted by `element`: along its outlines, then all over its box.
 * @param {Element} element
 * @param {DOMRect} box
 */
export function* shapeSpots(element, box) {
  const { offsetLeft, offsetTop, width, height } = /** @type {VisualViewport} */ (visualViewport);
  const [left, right] = [Math.max(box.left - 1, offsetLeft), Math.min(box.right + 1, offsetLeft + width)];
  const [top, bottom] = [Math.max(box.top - 1, offsetTop), Math.min(box.bottom + 1, offsetTop + height)];
  if (right <= left || bottom <= top) return;
  for (const shape of shapesOf(element)) {
    const matrix = shape.checkVisibility() && shape.getScreenCTM();
    const length = matrix ? shape.getTotalLength() : 0;
    if (!matrix || !length) continue;
    for (const share of ALONG) {
      const { x, y } = shape.getPointAtLength(length * share).matrixTransform(matrix);
      // Whole pixels, since a rounded pointer position could fall off a thin line.
      if (x >= left && x < right && y >= top && y < bottom) yield { x: Math.round(x), y: Math.round(y) };
    }
  }
  for (let row = 0.5; row < GRID; row++) {
    for (let column = 0.5; column < GRID; column++) {
      yield { x: Math.round(left + ((right - left) * column) / GRID), y: Math.round(top + ((bottom - top) * row) / GRID) };
    }
  }
}
