() => (to) => {
  if (to) scrollTo({ left: to[0], top: to[1], behavior: "instant" });
  return [scrollX, scrollY];
};
