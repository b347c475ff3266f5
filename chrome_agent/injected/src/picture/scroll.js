() => (left, top) => scrollBy({ left, top, behavior: "instant" });
