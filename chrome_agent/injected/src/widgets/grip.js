// Where a drag takes hold of a range input, relative to its centre: pressing anywhere but the thumb moves it.
() => (input) => {
  const THUMB = 16;
  if (!(input instanceof HTMLInputElement) || input.type !== "range") return [0, 0];
  const [min, max] = [Number(input.min || 0), Number(input.max || 100)];
  const style = getComputedStyle(input);
  if (style.clip !== "auto" || style.clipPath !== "none") return [0, 0];
  const share = (max > min ? (input.valueAsNumber - min) / (max - min) : 0) - 0.5;
  const { width, height } = input.getBoundingClientRect();
  const along = (length) => share * (length - THUMB) * (style.direction === "rtl" ? -1 : 1);
  return style.writingMode.startsWith("horizontal") ? [along(width), 0] : [0, along(height)];
};
