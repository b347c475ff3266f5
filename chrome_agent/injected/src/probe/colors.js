// Computed colours as sRGB, whatever colour space a style sheet wrote them in.

/** @typedef {[number, number, number]} Rgb */

const MIN_ALPHA = 0.04;
/** @type {Map<string, Rgb | null>} */
const converted = new Map();

/**
 * Null for a colour that is all but transparent, and for what is no colour, such as `none`.
 * @param {string} css A computed value.
 * @returns {Rgb | null}
 */
export function toRgb(css) {
  const legacy = /^rgba?\(([\d.]+), ([\d.]+), ([\d.]+)(?:, ([\d.]+))?\)$/.exec(css);
  if (legacy) {
    const [red, green, blue, alpha] = legacy.slice(1).map((each) => Number(each ?? 1));
    return alpha < MIN_ALPHA ? null : [red, green, blue];
  }
  if (!/^(ok)?l(ab|ch)\(|^color\(/.test(css)) return null;
  if (!converted.has(css)) converted.set(css, paint(css));
  return converted.get(css) ?? null;
}

/**
 * @param {string} css
 * @returns {Rgb | null}
 */
function paint(css) {
  const context = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  if (!context) return null;
  context.fillStyle = css;
  context.fillRect(0, 0, 1, 1);
  const [red, green, blue, alpha] = context.getImageData(0, 0, 1, 1).data;
  return alpha / 255 < MIN_ALPHA ? null : [red, green, blue];
}

/**
 * The colours that a style paints: its background, and any border or inset bar.
 * @param {CSSStyleDeclaration} style
 * @returns {{background: Rgb | null, border: Rgb | null}}
 */
export function boxColors(style) {
  const firstColor = (/** @type {string} */ value) => toRgb(/(rgba?|(ok)?l(ab|ch)|color)\([^()]*\)/.exec(value)?.[0] ?? "");
  const side = ["left", "right", "top", "bottom"].find((each) => style.getPropertyValue(`border-${each}-width`) !== "0px");
  const inset = style.boxShadow.includes("inset") ? firstColor(style.boxShadow) : null;
  return {
    background: toRgb(style.backgroundColor) ?? (style.backgroundImage.includes("gradient") ? firstColor(style.backgroundImage) : null),
    border: side ? toRgb(style.getPropertyValue(`border-${side}-color`)) : inset,
  };
}

/** @param {Rgb | null} rgb */
export const isTinted = (rgb) => rgb !== null && Math.max(...rgb) - Math.min(...rgb) >= 8;
