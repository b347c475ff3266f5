// Listboxes, comboboxes and autocompletes: the widget, the list that belongs to it, and what it shows.
({ Problem, attached, closest, contains, describe, hitAt, matches, parentOf, queryAll, shadowOf, shown, textOf }) => {
  const COMBO = "[role=combobox],[aria-haspopup=listbox],[aria-autocomplete=list],[aria-autocomplete=both],input.ui-autocomplete-input";
  const WIDGET = `${COMBO},[role=listbox]`;
  const LIST = "[role=listbox],[role=menu],[role=tree],[role=grid],ul.ui-autocomplete";
  const OPTION = "[role=option],[role^=menuitem],[role=treeitem],[role=row],li.ui-menu-item";
  const TEXT = "textarea,input:is(:not([type]),[type=text],[type=search],[type=email],[type=url],[type=tel])";
  const FIELD = `${WIDGET},select,textarea,input:not([type=hidden],[aria-hidden=true])`;
  const NOT_VALUE = `${LIST},label,legend,[aria-live],[role=status],[role=alert],[role=log],script,style,svg,select`;
  const WRAPPER_LEVELS = 3;

  // Per widget: the lists that were showing before it was opened, and the one that proved to be its own.
  const earlier = new WeakMap();
  const owned = new WeakMap();

  const squash = (text) => text.replace(/\s+/g, " ").trim();
  const visible = (element) => shown(element) && !closest(element, "[inert]");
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

  const inputOf = (widget) => (matches(widget, TEXT) ? widget : within(widget, TEXT).find((each) => shown(each) && each.ariaHidden !== "true"));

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
    return marked.length || !matches(list, LIST) ? marked : within(list, "li");
  }

  const showing = (list) => optionsIn(list).some(visible);

  function listOf(widget) {
    if (!matches(widget, COMBO)) return widget;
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
    if (list) owned.set(widget, list);
    return list;
  }

  function option(element) {
    const text = visible(element) ? textOf(element) : element.textContent;
    const label = squash(element.ariaLabel || text);
    return {
      label,
      // An option may add a line of description to its name.
      short: squash(text.trim().split("\n")[0]) || label,
      value: element.getAttribute("data-value") ?? element.getAttribute("value"),
      selected: (element.ariaSelected ?? element.ariaChecked) === "true" || element.ariaChecked === "true",
      disabled: closest(element, "[aria-disabled=true],.ui-state-disabled") !== null,
    };
  }

  function texts(top, found = []) {
    for (const child of children(top)) {
      if (child instanceof Element) {
        if (!matches(child, NOT_VALUE)) texts(child, found);
      } else if (child instanceof Text && squash(child.data)) {
        const holder = top instanceof HTMLSlotElement ? parentOf(top) : top;
        if (shown(holder)) found.push({ text: squash(child.data), kind: holder.getAttribute("class") ?? "" });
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
    find(element) {
      const widget = widgetOf(attached(element));
      if (!widget) return null;
      const [input, popup] = [inputOf(widget), matches(widget, COMBO)];
      const suggestions = [...(input?.list?.options ?? [])];
      return {
        ...describe(widget),
        popup,
        input: popup && input && !input.readOnly && !dummy(input) ? describe(input) : null,
        face: describe(dummy(widget) ? parentOf(widget) : widget),
        suggestions: input?.list && suggestions.map(({ value, label, disabled }) => ({ value, label: label || value, disabled })),
      };
    },

    check(widget) {
      if (closest(widget, ":disabled:not(fieldset),[aria-disabled=true]") || inputOf(widget)?.matches(":disabled")) throw new Problem("disabled");
      if (widget.ariaReadOnly === "true" && !dummy(widget)) throw new Problem("readonly");
      if (!shown(widget)) throw new Problem("hidden");
      earlier.delete(widget);
      const own = listOf(widget);
      earlier.set(widget, new Set(queryAll(LIST).filter((each) => each !== own && showing(each))));
    },

    // Null if the widget is gone.
    state(element) {
      const widget = successor(element);
      if (!widget) return null;
      const list = listOf(widget);
      const known = list ?? (owned.get(widget)?.isConnected ? owned.get(widget) : null);
      const input = matches(widget, COMBO) ? inputOf(widget) : null;
      const all = known ? optionsIn(known) : [];
      const pieces = matches(widget, COMBO) ? texts(input ? wrapperOf(widget) : widget) : [];
      return {
        open: Boolean(list) && showing(list),
        expanded: widget.ariaExpanded === "true",
        multiple: known?.ariaMultiSelectable === "true",
        options: list ? all.filter(visible).map(option) : [],
        marked: all.map(option).filter((each) => each.selected).map((each) => each.label),
        text: input ? input.value : pieces.map((piece) => piece.text).join(" "),
        pieces,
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
      const scrolls = (each) => each.scrollHeight > each.clientHeight + 1 && /auto|scroll/.test(getComputedStyle(each).overflowY);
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
      const removes = (each) => shown(each) && /remove|delete|×/i.test(`${each.ariaLabel} ${each.title} ${each.textContent}`);
      const labelled = (each) => texts(parentOf(each)).filter(({ text }) => text.length > 1 || text === label).map(({ text }) => text).join() === label;
      const button = within(wrapperOf(widget), "button,[role=button]").find((each) => removes(each) && labelled(each));
      return button ? describe(button) : null;
    },

    ownCover(input) {
      const { x, y, width, height } = input.getBoundingClientRect();
      const wrapper = wrapperOf(input);
      return wrapper !== input && contains(wrapper, hitAt(x + width / 2, y + height / 2));
    },

    leave: (widget) => (inputOf(widget) ?? widget).blur(),
  };
  return (element, step, ...args) => steps[step](element, ...args);
};
