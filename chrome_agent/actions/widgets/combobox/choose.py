"""The gesture that makes a custom list widget hold exactly the requested options."""

import re
from contextlib import suppress
from copy import copy
from typing import TYPE_CHECKING

from chrome_agent.actions.action import Action
from chrome_agent.actions.fields import SetValueGesture
from chrome_agent.actions.settle import settle_step
from chrome_agent.actions.widgets.combobox.driver import ComboboxDriver, SelectionAborted
from chrome_agent.actions.widgets.combobox.selection import SelectionState
from chrome_agent.errors import Failure
from chrome_agent.page.frame import Element
from chrome_agent.verdict import choices
from chrome_agent.verdict.choices import By
from chrome_agent.verdict.values import ControlValue

if TYPE_CHECKING:
    from chrome_agent.injected import results

_SEARCH_PREFIX_LENGTH = 3


class SelectCustomOption(SetValueGesture):
    """With `allow_free_text`, text that matches no option is left in the widget's input."""

    message_prefix = "Selected in"
    _driver: ComboboxDriver

    def __init__(
        self,
        element: Element,
        found: "results.ChoiceWidget",
        requested: str | list[str],
        by: By,
        *,
        allow_free_text: bool = False,
    ) -> None:
        self.element, self._widget, self._allow_free_text = element, found, allow_free_text
        self._selection = SelectionState(requested, by, popup=found["popup"], takes_text=bool(found["input"]))
        self.requested = requested if isinstance(requested, str) else self._selection.requested
        self._text_is_only_typed = False

    async def prepare(self, action: Action) -> bool:
        selection = self._selection
        driver = self._driver = ComboboxDriver(action, self.element, self._widget, selection)
        await self.element.probe.check_widget()
        state = await driver.state()
        if state["open"] and not driver.input:
            selection.check_count()
            for name in selection.requested:
                selection.resolve_option(state, name)
        self.before = selection.current_value(state)
        # Text in an input may only have been typed, so it proves no choice.
        if not driver.input and self.before == self.requested and (state["open"] or selection.by != "value"):
            action.input.already_satisfied = True
            action.read_back = self.compare(self.before)
            return False
        return (state["open"] and driver.popup) or await driver.prepare_open()

    async def dispatch(self, action: Action) -> None:
        try:
            await self._choose()
        except SelectionAborted:
            # The cleanup's own clicks must not replace the evidence of what went wrong.
            evidence = copy(action.input)
            if self._selection.typed is not None or self._selection.seen_options:
                with suppress(SelectionAborted, Failure):
                    await self._restore(action)
            action.input = evidence
        except Failure as failure:
            if failure.code in ("not_found", "ambiguous", "not_actionable"):
                with suppress(SelectionAborted):
                    await self._restore(action)
                action.page_context.input_sent &= self._driver.popup or self._selection.clicked
            raise

    async def current_value(self) -> ControlValue | None:
        state = await self.element.probe.widget_state()
        if state is None or (self._text_is_only_typed and state["text"] == self._selection.typed):
            return None
        return self._selection.current_value(state)

    async def _choose(self) -> None:
        driver, selection = self._driver, self._selection
        await driver.send_opening_click()
        if not driver.input:
            selection.check_count()
        if len(selection.requested) > 1 and not (driver.input and self._allow_free_text):
            # Find every option first, so that a missing one leaves the selection untouched.
            for name in selection.requested:
                if not selection.chip_for(await driver.state(), name):
                    await self._find_option(name)
        for name in selection.requested:
            await self._select(name)
        await driver.clear_search()
        if driver.popup and not selection.multiple:
            # A widget that shows several chips takes several choices, whatever its markup says.
            selection.multiple = selection.shows_several(await driver.state())
        if selection.multiple:
            await self._deselect_others()
        state = await driver.state()
        if driver.popup and state["open"]:
            # A list that ignored the click leaves our own typing in the input, which would pass for a choice.
            self._text_is_only_typed = selection.clicked and state["text"] == selection.typed
            await driver.close()

    async def _select(self, name: str) -> None:
        driver, selection = self._driver, self._selection
        if label := selection.chip_for(await driver.state(), name):
            # The option already has a chip, and a click would deselect it.
            selection.requested_by_label[label] = name
            return
        try:
            index, option = await self._find_option(name)
        except Failure as failure:
            if failure.code != "not_found" or not (self._allow_free_text and driver.input):
                raise
            await driver.type(name)
            await driver.blur()
            return
        # Beside an input, a mark with no chip is only the keyboard's cursor, unless chips are folded into "+2".
        pieces = (await driver.state())["pieces"]
        marks_are_choices = not driver.input or any(re.search(r"\d", piece["text"]) for piece in pieces)
        if not (selection.multiple and option["selected"] and marks_are_choices):
            await driver.click(index, option)

    async def _deselect_others(self) -> None:
        """Deselect unrequested options, and reselect any that were lost because a plain click replaced them."""
        driver, selection = self._driver, self._selection
        if driver.input and selection.typed and (await driver.state())["text"] == selection.typed:
            await driver.type("")
        if driver.popup:
            # A list may hide selected options, which can then be deselected only through their chips.
            for label in selection.displayed_labels(await driver.state()):
                if label not in selection.requested_by_label:
                    await driver.remove_chip(label)
            if selection.current_value(await driver.state()) == self.requested:
                return
        tried: set[str] = set()
        while wrong := [
            (index, option)
            for index, option in enumerate((await driver.open())["options"])
            if option["selected"] != (option["label"] in selection.requested_by_label)
            and option["label"] not in tried
        ]:
            index, option = wrong[0]
            tried.add(option["label"])
            await driver.click(index, option, "ControlOrMeta")

    async def _find_option(self, name: str) -> "tuple[int, results.ChoiceOption]":
        driver, selection = self._driver, self._selection

        def has_option(state: "results.ChoiceState") -> bool:
            return selection.index_of(state, name) is not None

        state = await (driver.state() if driver.input else driver.open())
        if driver.input:
            # A search may fail on a whole label ("Oslo, Norway") and still match a prefix of it.
            for query in dict.fromkeys((name, name[:_SEARCH_PREFIX_LENGTH], name[:1])):
                if has_option(state) or (len(query) == 1 < len(name) and selection.seen_options):
                    break
                await driver.type(query)
                state = await driver.wait_for_state(has_option)
                if self._allow_free_text and not state["open"]:
                    break
        elif not has_option(state) and (state["search"] or driver.has_searched):
            for query in dict.fromkeys((name, name[:_SEARCH_PREFIX_LENGTH], "")):
                await driver.search(state, query)
                if has_option(state := await driver.wait_for_state(has_option)):
                    break
        if not has_option(state) and state["open"]:
            state = await driver.scroll_until(has_option) or state
        if (index := selection.resolve_option(state, name)) is None:
            raise choices.option_not_found(name, list(selection.seen_options))
        return index, state["options"][index]

    async def _restore(self, action: Action) -> None:
        driver, selection = self._driver, self._selection
        await driver.clear_search()
        if selection.typed is not None:
            await driver.type(selection.initial_text or "")
        if driver.popup and not selection.initially_open:
            await driver.close()
            await settle_step(action)
