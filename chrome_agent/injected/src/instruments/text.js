// The text at a URL, asked for as the page would ask, so that origin rules apply.
() => async (url, limit) => {
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(10_000) });
    if (!response.ok) return { error: `HTTP ${response.status}` };
    const body = await response.blob();
    return body.size > limit ? { error: "it is too large" } : { text: await body.text() };
  } catch {
    return { error: "the request failed" };
  }
};
