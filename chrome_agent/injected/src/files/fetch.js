// A response of the page's own origin, handed over a piece at a time.
() => {
  const PIECE = 1 << 20;
  let reader = null;
  let controller = null;

  const base64 = (blob) =>
    new Promise((done, fail) => {
      const file = new FileReader();
      file.onload = () => done(file.result.slice(file.result.indexOf(",") + 1));
      file.onerror = fail;
      file.readAsDataURL(blob);
    });

  const steps = {
    resolve(address) {
      const url = URL.parse(address, document.baseURI);
      return url && { url: url.href, own: url.origin === origin || url.protocol === "data:" };
    },

    // Null when the page may not fetch it, or nothing answers.
    async open(url) {
      controller = new AbortController();
      const options = { credentials: "include", mode: "same-origin", signal: controller.signal };
      const response = await fetch(url, options).catch(() => null);
      reader = response?.body?.getReader();
      return response && { status: response.status, url: response.url, headers: Object.fromEntries(response.headers) };
    },

    // A piece ends once it has more than `enough` bytes.
    async read(enough) {
      const chunks = [];
      let done = !reader;
      try {
        for (let size = 0, value; !done && size <= Math.min(enough, PIECE); size += value?.length ?? 0) {
          ({ done, value } = await reader.read());
          if (value) chunks.push(value);
        }
      } catch {
        return null;
      }
      const piece = new Blob(chunks);
      return { done, data: piece.size ? await base64(piece) : "" };
    },

    close: () => controller?.abort(),
  };
  return (step, ...args) => steps[step](...args);
};
