// In the page's own world, where a polyfill lives. Lists the tools, or with a name calls that one.
async function (name, input) {
  const apis = [document.modelContext, navigator.modelContext, navigator.modelContextTesting].filter(Boolean);
  const tools = new Map();
  let readable = false;
  for (const api of new Set(apis)) {
    const list = api.getTools ?? api.listTools;
    if (typeof list !== "function") continue;
    readable = true;
    const listed = await list.call(api);
    for (const tool of listed.tools ?? listed) {
      // The tools of frames are listed too, and this document's own come first.
      const known = tools.get(tool.name);
      if (!known || (known.api === api && tool.window === window)) tools.set(tool.name, { api, tool });
    }
  }

  const native = (method) => /\{\s*\[native code\]\s*\}\s*$/.test(Function.prototype.toString.call(method));
  function parsed(value) {
    try {
      return typeof value === "string" && /^\s*[[{]/.test(value) ? JSON.parse(value) : value;
    } catch {
      return value;
    }
  }

  if (name === undefined) {
    const forms = [...document.querySelectorAll("form[toolname]:not([toolautosubmit])")];
    const described = [...tools.values()].map(({ api, tool }) => ({
      name: String(tool.name),
      description: String(tool.description ?? ""),
      input_schema: parsed(tool.inputSchema) || null,
      read_only: Boolean(tool.annotations?.readOnlyHint),
      polyfilled: !native(api.getTools ?? api.listTools),
      awaits_submit: forms.some((form) => form.getAttribute("toolname") === tool.name),
    }));
    return { present: apis.length > 0, readable, tools: described };
  }

  // Some versions take the input as JSON text and some as an object, and trying one after the other could
  // run the tool twice. So one that asks whether it is text gets text, and the rest an object that reads as it.
  function inputFor(method) {
    const text = JSON.stringify(input);
    const asksForText = /typeof\s+\w+\s*[!=]==?\s*.string.|.string.\s*[!=]==?\s*typeof/.test(method);
    return asksForText ? text : Object.defineProperty(input, Symbol.toPrimitive, { value: () => text });
  }

  function run({ api, tool }) {
    if (api.executeTool) return api.executeTool(api.getTools ? tool : name, inputFor(api.executeTool));
    if (api.callTool) return api.callTool.length > 1 ? api.callTool(name, input) : api.callTool({ name, arguments: input });
    return tool.execute(input);
  }

  try {
    if (!tools.has(name)) throw new Error("The page withdrew the tool.");
    return { result: parsed(await run(tools.get(name))) ?? null };
  } catch (error) {
    return { error: String(error?.message ?? error) };
  }
}
