// Listboxes, comboboxes and autocompletes: the widget, the list that belongs to it, and what it shows.
({ Problem, attached, closest, contains, describe, focused, hitAt, isDrawn, isInert, matches, optionRows, parentOf, queryAll, shadowOf, shown, textOf }) => {
  const COMBO = "[role=combobox],[aria-haspopup=listbox],[aria-autocomplete=list],[aria-autocomplete=both],input.ui-autocomplete-input";
  const WIDGET = `${COMBO},[role=listbox]`;
  const LIST = "[role=listbox],[role=menu],[role=tree],[role=grid],ul.ui-autocomplete";
  const OPTION = "[role=option],[role^=menuitem],[role=treeitem],[role=row],li.ui-menu-item";
  const TEXT = "textarea,input:is(:not([type]),[type=text],[type=search],[type=email],[type=url],[type=tel])";
  const FIELD = `${WIDGET},select,textarea,input:not([type=hidden],[aria-hidden=true])`;
  const NOT_VALUE = `${LIST},[role=option],label,legend,script,style,svg,select`;
  const LIVE = "[aria-live],[role=status],[role=alert],[role=log]";
  const WRAPPER_LEVELS = 3;

  // Per widget: the lists that were showing before it was opened, and the one that proved to be its own.
  const earlier = new WeakMap();
  const owned = new WeakMap();
  // Per widget: the text that could be seen before it was opened.
  const seenBefore = new WeakMap();
  // The widgets and the lists that no role announces.
  const bare = new WeakSet();
  const inferred = new WeakSet();
  const { appearedList, bareDropdown, hangingList, rowsIn, textHolders, wordsOf } = optionRows;
  const isPopup = (widget) => bare.has(widget) || matches(widget, COMBO);

  const squash = (text) => text.replace(/\s+/g, " ").trim();
  const visible = (element) => isDrawn(element) && !isInert(element);
  const children = (node) => {
    const slotted = node instanceof HTMLSlotElement ? node.assignedNodes({ flatten: true }) : [];
    return slotted.length ? slotted : [...(shadowOf(node) ?? node).childNodes];
  };

  function within(top, selector, found = []) {
    for (const child of children(top)) {
      if (!(child instanceof Element)) continue;
      if (matches(child, selector)) found.push(child);
      within(child, selector, found);
    }
    return found;
  }

  function widgetOf(element) {
    const control = element.control ?? element;
    if (matches(control, "select")) return null;
    if (matches(control, WIDGET)) return control;
    if (matches(control, TEXT)) return closest(control, "[role=combobox]") ?? (control.list ? control : null);
    if (matches(control, "input,button,a,body")) return null;
    const inside = within(control, WIDGET);
    const combos = inside.filter((each) => matches(each, COMBO) && !inside.some((other) => other !== each && contains(other, each)));
    const [only, another] = combos.length ? combos : inside;
    return another ? null : (only ?? (control.id ? queryAll(WIDGET).find((each) => each.ariaLabelledByElements?.includes(control)) : null));
  }

  // A search box that is part of the list, and so of no use until that is open.
  function inList(input, widget) {
    for (let each = parentOf(input); each && each !== widget; each = parentOf(each)) {
      if (!/absolute|fixed/.test(getComputedStyle(each).position)) continue;
      if (!isDrawn(each) || each.getBoundingClientRect().height > widget.getBoundingClientRect().height + 8) return true;
    }
    return false;
  }

  const inputOf = (widget) =>
    matches(widget, TEXT) ? widget : within(widget, TEXT).find((each) => shown(each) && each.ariaHidden !== "true" && !inList(each, widget));

  function searchBoxOf(widget, list) {
    const usable = (each) => each && matches(each, TEXT) && each !== inputOf(widget) && !each.readOnly && visible(each);
    for (let each = list, level = 0; each && level < WRAPPER_LEVELS; each = parentOf(each), level++) {
      if (contains(each, widget) && each !== widget) break;
      const box = within(each, TEXT).find(usable);
      if (box && (box === focused() || contains(widget, box) || /absolute|fixed/.test(getComputedStyle(each).position))) return box;
    }
    return null;
  }

  // The element to click. A widget may lay its value over its own input, or have a chip's button at its centre.
  function faceOf(widget) {
    if (dummy(widget)) return parentOf(widget);
    const { x, y, width, height } = widget.getBoundingClientRect();
    const hit = hitAt(x + width / 2, y + height / 2);
    if (!hit) return widget;
    if (contains(widget, hit)) {
      const chip = [hit, parentOf(hit)].some((each) => each !== widget && contains(widget, each) && (removes(each) || [...each.children].some(removes)));
      return (chip && within(widget, "*").findLast((each) => /arrow|caret|chevron|dropdown|indicator/.test(wordsOf(each)) && visible(each))) || widget;
    }
    let face = widget;
    while (face !== wrapperOf(widget) && !contains(face, hit)) face = parentOf(face);
    return contains(face, hit) && face.getBoundingClientRect().height <= height + 32 ? face : widget;
  }

  const removes = (each) =>
    shown(each) && (/(^| )(remove|delete|close|deselect)( |$)/.test(wordsOf(each)) ||
      (matches(each, "button,[role=button]") && /remove|delete|deselect|×/i.test(`${each.ariaLabel} ${each.title} ${each.textContent}`)));

  // An input that is there only to hold focus.
  const dummy = (element) => matches(element, "input[inputmode=none]");

  function linked(widget) {
    const ends = [widget, inputOf(widget)].filter(Boolean).flatMap((each) => {
      const ids = `${each.getAttribute("aria-controls") ?? ""} ${each.getAttribute("aria-owns") ?? ""}`.split(/\s+/);
      const active = each.ariaActiveDescendantElement;
      const byId = ids.filter(Boolean).map((id) => each.getRootNode().getElementById(id) ?? document.getElementById(id));
      return [...(each.ariaControlsElements ?? []), ...byId, active && closest(active, LIST)];
    });
    const lists = ends.filter(Boolean).map((end) => (matches(end, LIST) ? end : (within(end, LIST)[0] ?? end)));
    return [...lists, ...within(widget, LIST)];
  }

  // Some lists leave their options without a role.
  function optionsIn(list) {
    const marked = within(list, OPTION);
    if (inferred.has(list) && !marked.some(visible)) return rowsIn(list);
    return marked.length || !matches(list, LIST) ? marked : within(list, "li");
  }

  const showing = (list) => optionsIn(list).some(visible);

  function listOf(widget) {
    if (!isPopup(widget)) return widget;
    const links = linked(widget);
    let list = links.find(showing);
    if (!list && !links.some((each) => matches(each, LIST))) {
      const open = queryAll(LIST).filter(showing);
      const popups = open.filter((each) => matches(each, "[role=listbox],ul.ui-autocomplete"));
      const active = widget.ariaExpanded === "true" || matches(widget, ".ui-autocomplete-input:focus");
      list = open.find((each) => each === owned.get(widget))
        ?? (earlier.has(widget) ? open.findLast((each) => !earlier.get(widget).has(each)) : null)
        ?? (active && popups.length === 1 && !closest(popups[0], "form,main") ? popups[0] : null);
    }
    const known = owned.get(widget);
    if (!list && (!known || inferred.has(known))) {
      // The list that a widget names may be a stand-in for screen readers, beside the one that is drawn.
      list = known?.isConnected && inferred.has(known) && showing(known) ? known
        : seenBefore.has(widget) ? appearedList(widget, seenBefore.get(widget), known) : hangingList(widget);
      if (list) inferred.add(list);
    }
    if (list) owned.set(widget, list);
    return list;
  }

  function isSelected(element) {
    const box = element.querySelector("input[type=checkbox],input[type=radio]");
    if (element.ariaChecked) return element.ariaChecked === "true";
    if (element.ariaSelected === "true" || box?.checked || element.classList.contains("checked")) return true;
    // A class that is only `selected` often follows the keyboard's cursor instead.
    return !element.ariaSelected && /[-_](selected|checked)( |$)/.test(element.getAttribute("class") ?? "");
  }

  function takesSeveral(widget, list, all) {
    if (list?.ariaMultiSelectable === "true") return true;
    if (!isPopup(widget)) return false;
    if (all.some((each) => each.querySelector("input[type=checkbox]"))) return true;
    const around = [widget, parentOf(widget), ...widget.children].filter((each) => each && !matches(each, "body,form,main"));
    return around.some((each) => /(^| )(multiple( |$)|multi( (?!select)|$))/.test(wordsOf(each)) || Object.values(each.dataset ?? {}).includes("multiple"));
  }

  // Hidden text has no line breaks, so an option keeps the label that it had while it could be seen.
  const lastSeen = new WeakMap();

  function option(element) {
    const raw = element.textContent;
    if (visible(element)) lastSeen.set(element, { raw, text: textOf(element) });
    const text = lastSeen.get(element)?.raw === raw ? lastSeen.get(element).text : raw;
    const label = squash(element.ariaLabel || text);
    return {
      label,
      // An option may add a line of description to its name.
      short: squash(text.trim().split("\n")[0]) || label,
      value: element.getAttribute("data-value") ?? element.getAttribute("value"),
      selected: isSelected(element),
      disabled: closest(element, "[aria-disabled=true],.ui-state-disabled") !== null || /(^| )disabled( |$)/.test(wordsOf(element)),
    };
  }

  const kindOf = (holder) => holder.getAttribute("class") || (parentOf(holder)?.classList[0] ? `${parentOf(holder).classList[0]} > ${holder.localName}` : "");

  // A live region holds the value only if it is inside `widget`. Beside it, it is a message.
  function texts(top, widget, found = []) {
    for (const child of children(top)) {
      if (child instanceof Element) {
        const message = matches(child, LIVE) && !contains(widget, child);
        if (!matches(child, NOT_VALUE) && !inferred.has(child) && !message) texts(child, widget, found);
      } else if (child instanceof Text && squash(child.data)) {
        const holder = top instanceof HTMLSlotElement ? parentOf(top) : top;
        if (shown(holder) && isDrawn(holder)) found.push({ text: squash(child.data), kind: kindOf(holder) });
      }
    }
    return found;
  }

  // Chips, and the value of a select that is typed into, sit beside the input.
  function wrapperOf(widget) {
    let wrapper = widget;
    for (let level = 0; level < WRAPPER_LEVELS; level++) {
      const outer = parentOf(wrapper);
      if (!outer || matches(outer, "body,form,main,dialog,fieldset")) break;
      const stranger = (each) => !contains(widget, each) && !contains(each, widget) && !matches(each, LIST) && shown(each);
      if (within(outer, FIELD).some(stranger)) break;
      wrapper = outer;
    }
    return wrapper;
  }

  const successor = (widget) => (widget.isConnected ? widget : widget.id && document.getElementById(widget.id));

  const steps = {
    find(element, named) {
      let widget = widgetOf(attached(element));
      // A role may be only on a part that is hidden until the dropdown around it is opened.
      if (!widget || (widget !== element && !shown(widget)) || (!matches(widget, COMBO) && !showing(widget))) {
        const outer = bareDropdown(element, named) ?? (widget?.ariaExpanded ? widget : null);
        if (outer) bare.add((widget = outer));
      }
      if (!widget) return null;
      const [input, popup] = [inputOf(widget), isPopup(widget)];
      if (popup && shown(widget)) widget.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
      const suggestions = [...(input?.list?.options ?? [])];
      return {
        ...describe(widget),
        popup,
        input: popup && input && !input.readOnly && !dummy(input) ? describe(input) : null,
        face: describe(faceOf(widget)),
        bare: bare.has(widget),
        in_dialog: Boolean(closest(widget, "dialog,[role=dialog],[role=alertdialog],[aria-modal=true]")),
        suggestions: input?.list && suggestions.map(({ value, label, disabled }) => ({ value, label: label || value, disabled })),
      };
    },

    check(widget) {
      if (closest(widget, ":disabled:not(fieldset),[aria-disabled=true]") || inputOf(widget)?.matches(":disabled")) throw new Problem("disabled");
      if (widget.ariaReadOnly === "true" && !dummy(widget)) throw new Problem("readonly");
      if (!shown(widget)) throw new Problem("hidden");
      if (bare.has(widget) && /(^| )disabled( |$)/.test(wordsOf(widget))) throw new Problem("disabled");
      if (isInert(widget) && closest(widget, "[inert]")) throw new Problem("inert");
      earlier.delete(widget);
      seenBefore.delete(widget);
      const own = listOf(widget);
      earlier.set(widget, new Set(queryAll(LIST).filter((each) => each !== own && showing(each))));
      if (isPopup(widget)) seenBefore.set(widget, new Set([...textHolders()].filter((each) => !own || !contains(own, each))));
    },

    // Null if the widget is gone.
    state(element) {
      const widget = successor(element);
      if (!widget) return null;
      const list = listOf(widget);
      const known = list ?? (owned.get(widget)?.isConnected ? owned.get(widget) : null);
      const input = isPopup(widget) ? inputOf(widget) : null;
      const all = known ? optionsIn(known) : [];
      const pieces = isPopup(widget) ? texts(input ? wrapperOf(widget) : widget, widget) : [];
      const search = list && isPopup(widget) && searchBoxOf(widget, list);
      return {
        open: Boolean(list) && showing(list),
        expanded: widget.ariaExpanded === "true",
        multiple: takesSeveral(widget, known, all),
        inferred: inferred.has(known),
        search: search ? describe(search) : null,
        options: list ? all.filter(visible).map(option) : [],
        marked: all.map(option).filter((each) => each.selected).map((each) => each.label),
        text: input ? input.value : pieces.map((piece) => piece.text).join(" "),
        pieces,
        beside: isPopup(widget) && !input ? texts(wrapperOf(widget), widget) : [],
      };
    },

    // The option at this place in the last state, if it still has that label.
    option(widget, at, label) {
      const list = listOf(successor(widget) || widget);
      const all = list ? optionsIn(list).filter(visible) : [];
      const found = [all[at], ...all].find((each) => each && option(each).label === label);
      return found ? describe(found) : null;
    },

    // A long list may draw only the options in view. Returns whether it moved.
    turn(widget, fromTop) {
      const list = listOf(successor(widget) || widget);
      const last = list && optionsIn(list).findLast(visible);
      const scrolls = (each) => each.scrollHeight > each.clientHeight + 1 && each !== last && /auto|scroll|hidden/.test(getComputedStyle(each).overflowY);
      let pane = last;
      while (pane && !scrolls(pane) && pane !== parentOf(list)) pane = parentOf(pane);
      if (!pane || !scrolls(pane) || pane === document.body) return false;
      const before = pane.scrollTop;
      const below = last.getBoundingClientRect().top - pane.getBoundingClientRect().top;
      pane.scrollTo({ top: fromTop ? 0 : before + below, behavior: "instant" });
      return pane.scrollTop !== before;
    },

    // The button that takes a chip away.
    remover(widget, label) {
      const labelled = (each) => texts(parentOf(each), widget).filter(({ text }) => text.length > 1 || text === label).map(({ text }) => text).join() === label;
      // An icon that ends a chip needs no name.
      const endsChip = (each) => matches(each, "i,svg,button") && !each.nextSibling?.textContent.trim() && !each.nextElementSibling &&
        !each.textContent.trim() && parentOf(each) !== widget && isDrawn(each) && getComputedStyle(each).cursor === "pointer";
      const parts = within(wrapperOf(widget), "*").filter((each) => !contains(owned.get(widget), each) || owned.get(widget) === widget);
      const button = parts.find((each) => removes(each) && labelled(each)) ?? parts.find((each) => contains(widget, each) && endsChip(each) && labelled(each));
      return button ? describe(button) : null;
    },

    ownCover(input) {
      const { x, y, width, height } = input.getBoundingClientRect();
      const wrapper = wrapperOf(input);
      return wrapper !== input && contains(wrapper, hitAt(x + width / 2, y + height / 2));
    },

    leave: (widget) => (contains(widget, focused()) ? focused() : (inputOf(widget) ?? widget)).blur(),
  };
  return (element, step, ...args) => steps[step](element, ...args);
};
