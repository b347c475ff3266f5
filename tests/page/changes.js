// change(seed) makes one random change to the page and says what it was.
const roots = [];
const shadowModes = ["open", "closed"];
let serial = 0;

function change(seed) {
  const random = () => (seed = (seed * 48271) % 2147483647 || 1) / 2147483647;
  const pick = (list) => list[Math.floor(random() * list.length)];
  const all = (selector) => [document.body, ...roots.filter((root) => root.isConnected)].flatMap((root) => [...root.querySelectorAll(selector)]);
  const word = () => pick(["red", "green", "blue", "Save", "two words"]) + ++serial;
  const boxes = "div,section,li,p,span,b,label,td,button,a,h2,form,details,fieldset";
  const any = () => pick(all(":not(script,option,slot,dialog)")) ?? document.body;
  const place = () => pick([document.body, ...all(boxes), ...roots.filter((root) => root.isConnected)]);
  const id = () => (any().id ||= `e${++serial}`);
  const markup = () =>
    pick([
      `<div>${word()}</div>`, `<p>${word()} <b>${word()}</b> <span><i>${word()}</i></span></p>`, `<button>${word()}</button>`,
      `<a href=/${serial}><span>${word()}</span></a>`, `<ul><li>${word()}<li>${word()}</ul>`, `<h2>${word()}</h2>`,
      `<label>${word()} <input></label>`, `<input type=checkbox>`, `<input type=radio name=r aria-label=${word()}>`,
      `<select><option>${word()}<option>${word()}</select>`, `<textarea>${word()}</textarea>`, `<div></div>`, `<span></span>`,
      `<table><tr><th>${word()}<td>${word()}</table>`, `<details><summary>${word()}</summary><p>${word()}</details>`,
      `<fieldset><legend>${word()}</legend><input required></fieldset>`, `<img alt="${word()}">`, `<input type=password value=${serial}>`,
      `<div role=alert>${word()}</div>`, `<section class=secret><p class=sun>${word()}</section>`, `<div contenteditable>${word()}</div>`,
    ]);
  const put = (node, parent = place()) => parent.insertBefore(node, pick([...parent.childNodes, null]));
  const toggle = (name, value) => {
    const element = any();
    return element.hasAttribute(name) ? element.removeAttribute(name) : element.setAttribute(name, value);
  };
  const undo = (name) => pick(all(`[${name}]`))?.removeAttribute(name);
  const insert = () => put(document.createRange().createContextualFragment(markup()));

  const changes = {
    insert, insertMore: insert, insertAgain: insert,
    insertText: () => put(new Text(word())),
    remove: () => pick(all(":not(script,dialog,#gate,slot)"))?.remove(),
    move() {
      const [node, parent] = [any(), place()];
      try { if (node !== document.body) put(node, parent); } catch {}
    },
    text: () => { const element = pick(all("p,b,span,h2,td,button,a,legend,summary,option")); if (element) element.textContent = word(); },
    data: () => { const text = pick(all(boxes).flatMap((each) => [...each.childNodes]).filter((each) => each.nodeType === 3)); if (text) text.data = pick([word(), word(), ""]); },
    class: () => any().classList.toggle(pick(["gone", "ghost", "loud", "hand", "fold", "noted", "row"])),
    unclass: () => undo("class"),
    theme: () => document.body.classList.toggle("dark"),
    style: () => (any().style.display = pick(["none", "", "contents", "inline", "block"])),
    hidden: () => toggle("hidden", ""),
    unhide: () => undo(pick(["hidden", "aria-hidden", "inert", "style"])),
    aria: () => toggle(...pick([["aria-hidden", "true"], ["aria-label", word()], ["aria-expanded", "true"], ["aria-disabled", "true"], ["aria-invalid", "true"], ["title", word()]])),
    role: () => toggle("role", pick(["button", "none", "tab", "region", "heading", "list", "status"])),
    state: () => toggle(pick(["disabled", "open", "inert", "required", "tabindex"]), "0"),
    labelledby: () => toggle("aria-labelledby", id()),
    label: () => put(Object.assign(document.createElement("label"), { textContent: word(), htmlFor: (pick(all("input,select")) ?? any()).id ||= `e${++serial}` })),
    modal: () => (modal.open ? modal.close() : random() < 0.3 && modal.showModal()),
    shadow() {
      const host = put(document.createElement("div"));
      host.innerHTML = markup();
      roots.push(host.attachShadow({ mode: pick(shadowModes) }));
      roots.at(-1).innerHTML = `${markup()}<slot></slot>`;
    },
    value: () => { const field = pick(all("input:not([type]),input[type=password],textarea")); if (field) field.value = pick([word(), ""]); },
    check: () => { const box = pick(all("[type=checkbox],[type=radio]")); if (box) box.checked = !box.checked; },
    choose: () => { const select = pick(all("select")); if (select) select.selectedIndex = 1 - select.selectedIndex; },
    focus: () => pick(all("input,button,a,select"))?.focus(),
    title: () => (document.title = word()),
  };
  random();
  const name = pick(Object.keys(changes));
  changes[name]();
  return name;
}
