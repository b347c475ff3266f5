// Changes the frame's local or session storage as asked, then says what it holds.
() =>
  /**
   * @param {boolean} session
   * @param {"get" | "set" | "clear"} action
   * @param {string | null} key
   * @param {string} value
   */
  (session, action, key, value) => {
    try {
      const area = session ? sessionStorage : localStorage;
      const before = area.length;
      if (action === "set") area.setItem(key ?? "", value);
      else if (action === "clear" && key !== null) area.removeItem(key);
      else if (action === "clear") area.clear();
      const keys = key === null ? Array.from({ length: area.length }, (_, at) => area.key(at) ?? "") : [key];
      const items = keys.sort().flatMap((each) => {
        const stored = area.getItem(each);
        return stored === null ? [] : [[each.toWellFormed(), stored.toWellFormed()]];
      });
      return { origin, items, removed: before - area.length };
    } catch (error) {
      return { origin, items: [], removed: 0, error: /** @type {Error} */ (error).name };
    }
  };
