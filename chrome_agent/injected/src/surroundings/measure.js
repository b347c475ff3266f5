// The surroundings as the page sees them. Runs in the page's own world, which has the shifted clock.
() => ({
  timezone: Intl.DateTimeFormat().resolvedOptions().timeZone,
  locale: navigator.language,
  color_scheme: matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light",
  reduced_motion: matchMedia("(prefers-reduced-motion: reduce)").matches,
  user_agent: navigator.userAgent,
  time: new Date().toISOString(),
  online: navigator.onLine,
});
