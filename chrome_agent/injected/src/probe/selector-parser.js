// The syntax of Playwright's selectors. Nothing here touches the page. Bad syntax throws a SyntaxError.

/**
 * @typedef {{kind: "part" | "exact", text: string} | {kind: "regex", pattern: RegExp}} TextTest
 * @typedef {{name: "visible"} | {name: "scope"} | {name: "has-text" | "text", test: TextTest}
 *   | {name: "not" | "is" | "has", list: Compound[][]} | {name: "nth-match", list: Compound[][], index: number}} Pseudo
 * @typedef {{combinator: string, css: string, pseudos: Pseudo[]}} Compound `combinator` joins it to the one before.
 * @typedef {{name: string, operator: string, value: string | RegExp, ignoreCase: boolean}} RoleAttribute
 * @typedef {{engine: "css", list: Compound[][]} | {engine: "xpath", path: string} | {engine: "text", test: TextTest}
 *   | {engine: "attribute", name: string, value: string} | {engine: "role", role: string, attributes: RoleAttribute[]}
 *   | {engine: "nth", index: number} | {engine: "visible", visible: boolean}} SelectorStep
 */

const ENGINE_PREFIX = /^\s*(css|xpath|text|role|nth|visible|id|data-testid|data-test-id|data-test)\s*=/;
const XPATH_START = /^\s*\(*(\/\/|\.\.|\.\/|\/html\b)/;
const QUOTED_STRING = /^("(\\[^]|[^"\\])*"|'(\\[^]|[^'\\])*')$/;
const SELECTOR_TOKEN = /\\[\da-f]{1,6} ?|\\[^]|"(?:\\[^]|[^"\\])*"|'(?:\\[^]|[^'\\])*'|\/\*[^]*?\*\/|:+[\w-]+|>>|[^]/gi;
const ADDED_PSEUDO = /^:(visible|has-text|text|text-is|text-matches|nth-match)$/;
const ROLE_ATTRIBUTE =
  /\s*\[\s*([\w-]+)\s*(?:([*^$~|]?=)\s*("(?:\\[^]|[^"\\])*"|'(?:\\[^]|[^'\\])*'|\/(?:\\[^]|[^/\\])+\/[a-z]*|[^\]]*?)\s*((?<=["'\s])[is])?\s*)?\]/gy;
const ROLE_ATTRIBUTE_NAMES = /^(name|checked|disabled|expanded|include-hidden|level|pressed|selected)$/;
// How a macro writes a parameter's punctuation into a selector, so that it cannot become syntax.
const PARAMETER_ESCAPE = /\\(0[\da-f]{5}) ?/g;

/** @param {string} text */
const selectorTokens = (text) => [...(text.match(SELECTOR_TOKEN) ?? [])];
/** @param {string} hex */
const characterOf = (hex) => String.fromCodePoint(Math.min(parseInt(hex, 16), 0x10ffff));
/** @param {string} text */
const decodeParameters = (text) => text.replace(PARAMETER_ESCAPE, (_, hex) => characterOf(hex));

/** @param {string} text A string in quotes with CSS escapes, or bare text. */
function unquoted(text) {
  if (!QUOTED_STRING.test(text)) return decodeParameters(text);
  return text.slice(1, -1).replace(/\\(?:([\da-f]{1,6}) ?|([^]))/gi, (_, hex, other) => other ?? characterOf(hex));
}

/** @param {string} selector False for all plain CSS. */
export function isPlaywrightSelector(selector) {
  if (ENGINE_PREFIX.test(selector) || XPATH_START.test(selector) || QUOTED_STRING.test(selector.trim())) return true;
  return /[:>]/.test(selector) && selectorTokens(selector).some((token) => token === ">>" || ADDED_PSEUDO.test(token));
}

/**
 * The steps between `>>`, and the index of the one whose matches are the result if a `*` marks one.
 * @param {string} selector
 */
export function parseSelector(selector) {
  /** @type {SelectorStep[]} */
  const steps = [];
  let capture = -1;
  for (let rest = selector, more = true; more; ) {
    if (/^\s*\*[\w-]+=/.test(rest)) [capture, rest] = [steps.length, rest.replace("*", "")];
    // An apostrophe in bare text opens no string.
    const tokens = /^\s*text\s*=\s*[^\s"']/.test(rest) ? rest.split(/(>>)/) : selectorTokens(rest);
    const end = tokens.indexOf(">>");
    more = end >= 0;
    steps.push(parseStep((more ? tokens.slice(0, end) : tokens).join("").trim()));
    rest = tokens.slice(end + 1).join("");
    if (more && rest.startsWith(">")) throw new SyntaxError(">>>");
  }
  return { steps, capture };
}

/**
 * @param {string} text
 * @returns {SelectorStep}
 */
function parseStep(text) {
  const prefix = ENGINE_PREFIX.exec(text);
  const engine = prefix?.[1] ?? (XPATH_START.test(text) ? "xpath" : QUOTED_STRING.test(text) ? "text" : "css");
  const body = text.slice(prefix?.[0].length).trim();
  if (!body) throw new SyntaxError("empty step");
  switch (engine) {
    case "css":
      return { engine, list: parseCssList(selectorTokens(body)) };
    case "xpath":
      return { engine, path: decodeXPath(body) };
    case "text": {
      const pattern = regexLiteral(body);
      const kind = QUOTED_STRING.test(body) ? "exact" : "part";
      return { engine, test: pattern ? { kind: "regex", pattern } : { kind, text: unquoted(body) } };
    }
    case "role":
      return parseRole(body);
    case "nth":
      return { engine, index: wholeNumber(body) };
    case "visible":
      if (body !== "true" && body !== "false") throw new SyntaxError(body);
      return { engine, visible: body === "true" };
    default:
      return { engine: "attribute", name: engine, value: unquoted(body) };
  }
}

/** @param {string} text */
function wholeNumber(text) {
  const digits = decodeParameters(text).trim();
  if (!/^-?\d+$/.test(digits)) throw new SyntaxError(text);
  return Number(digits);
}

/**
 * @param {string} source
 * @param {string} flags `g` and `y` are dropped, since they make a test depend on the one before.
 */
function compileRegex(source, flags) {
  const literal = (/** @type {string} */ hex) => characterOf(hex).replace(/[$()*+./?[\\\]^{|}]/, "\\$&");
  return new RegExp(source.replace(PARAMETER_ESCAPE, (_, hex) => literal(hex)), flags.replace(/[gy]/g, ""));
}

/** @param {string} text */
function regexLiteral(text) {
  const parts = /^\/([^]+)\/([dgimsuvy]*)$/.exec(text);
  return parts && compileRegex(parts[1], parts[2]);
}

/** @param {string} path XPath has no escapes, so a string with a parameter in it is written anew. */
function decodeXPath(path) {
  return path.replace(/"[^"]*"|'[^']*'|\\00003(\d) ?/g, (token, digit) => {
    if (digit) return digit;
    const text = decodeParameters(token.slice(1, -1));
    return text.includes('"') ? `concat("${text.replaceAll('"', `", '"', "`)}")` : `"${text}"`;
  });
}

/**
 * @param {string} body
 * @returns {SelectorStep}
 */
function parseRole(body) {
  const [role] = /^[\w-]*/.exec(body) ?? [""];
  const found = [...body.slice(role.length).matchAll(ROLE_ATTRIBUTE)];
  if (!role || role + found.map(([whole]) => whole).join("") !== body) throw new SyntaxError(body);
  const attributes = found.map(([, name, operator = "=", value = "true", flag]) => {
    if (!ROLE_ATTRIBUTE_NAMES.test(name)) throw new SyntaxError(name);
    return { name, operator, value: regexLiteral(value) ?? unquoted(value), ignoreCase: flag === "i" };
  });
  return { engine: "role", role: role.toLowerCase(), attributes };
}

/**
 * The index of the token that closes the bracket at `start`.
 * @param {string[]} tokens
 * @param {number} start
 */
function closingBracket(tokens, start) {
  for (let at = start, depth = 0; at < tokens.length; at++) {
    if (tokens[at] === "(" || tokens[at] === "[") depth++;
    else if ((tokens[at] === ")" || tokens[at] === "]") && !--depth) return at;
  }
  throw new SyntaxError("unclosed bracket");
}

/** @param {string[]} tokens */
function splitAtCommas(tokens) {
  /** @type {string[][]} */
  const parts = [[]];
  for (let at = 0; at < tokens.length; at++) {
    const end = tokens[at] === "(" || tokens[at] === "[" ? closingBracket(tokens, at) : at;
    if (tokens[at] === ",") parts.push([]);
    else parts[parts.length - 1].push(...tokens.slice(at, end + 1));
    at = end;
  }
  return parts;
}

/** @param {string[]} tokens */
const parseCssList = (tokens) => splitAtCommas(tokens).map(parseComplex);

/** @param {string[]} tokens */
function parseComplex(tokens) {
  /** @type {Compound[]} */
  const compounds = [];
  let combinator = " ";
  for (let at = 0; at < tokens.length; at++) {
    const token = tokens[at];
    if (/^[\s>+~]$/.test(token)) {
      if (token.trim() && combinator.trim()) throw new SyntaxError(token);
      combinator = token.trim() || combinator || " ";
      continue;
    }
    if (combinator) compounds.push({ combinator, css: "", pseudos: [] });
    combinator = "";
    const compound = compounds[compounds.length - 1];
    const takesArguments = token.startsWith(":") && tokens[at + 1] === "(";
    const end = takesArguments || token === "[" ? closingBracket(tokens, at) : at;
    const pseudo = parsePseudo(token, takesArguments ? tokens.slice(at + 2, end) : []);
    if (pseudo) compound.pseudos.push(pseudo);
    else compound.css += tokens.slice(at, end + 1).join("");
    at = end;
  }
  if (!compounds.length || combinator.trim()) throw new SyntaxError("incomplete selector");
  return compounds;
}

/**
 * Null for what the browser can match by itself.
 * @param {string} token
 * @param {string[]} inner The tokens of its arguments.
 * @returns {Pseudo | null}
 */
function parsePseudo(token, inner) {
  const parts = splitAtCommas(inner);
  const string = (index = 0) => {
    const text = parts[index]?.join("").trim() ?? "";
    if (!QUOTED_STRING.test(text)) throw new SyntaxError(`${token} takes a string`);
    return text;
  };
  switch (token) {
    case ":visible":
      return { name: "visible" };
    case ":scope":
      return { name: "scope" };
    case ":has-text":
      return { name: "has-text", test: { kind: "part", text: unquoted(string()) } };
    case ":text":
    case ":text-is":
      return { name: "text", test: { kind: token === ":text" ? "part" : "exact", text: unquoted(string()) } };
    case ":text-matches": {
      // `\s` and `\\s` are both written for white space.
      const source = string().slice(1, -1).replace(/\\([\\"'])/g, "$1");
      return { name: "text", test: { kind: "regex", pattern: compileRegex(source, parts[1] ? unquoted(string(1)) : "") } };
    }
    case ":nth-match": {
      const index = wholeNumber(parts.pop()?.join("") ?? "") - 1;
      if (index < 0 || !parts.length) throw new SyntaxError(token);
      return { name: "nth-match", list: parts.map(parseComplex), index };
    }
    case ":not":
    case ":has":
    case ":is":
    case ":where":
      if (!inner.some((each) => ADDED_PSEUDO.test(each))) return null;
      return { name: token === ":not" ? "not" : token === ":has" ? "has" : "is", list: parts.map(parseComplex) };
    default:
      return null;
  }
}
