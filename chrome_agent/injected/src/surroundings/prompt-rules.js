// Runs in the probe's world, and tells probe/prompts.js which prompts to leave to Chrome.
(/** @type {{person?: "watching" | "driving", passkeys?: boolean}} */ rules) => {
  Reflect.set(globalThis, "promptRules", { ...Reflect.get(globalThis, "promptRules"), ...rules });
};
