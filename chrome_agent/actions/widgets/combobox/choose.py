"""The steps by which a widget comes to hold exactly what was asked for."""

from contextlib import suppress
from typing import TYPE_CHECKING

from chrome_agent.actions.action import Action
from chrome_agent.actions.fields import SetValueGesture
from chrome_agent.actions.settle import settle_step
from chrome_agent.actions.widgets.combobox.driver import ComboboxDriver, SelectionAborted
from chrome_agent.actions.widgets.combobox.selection import SelectionState
from chrome_agent.errors import Failure
from chrome_agent.page.frame import Element
from chrome_agent.snapshot.node import tight
from chrome_agent.verdict import choices
from chrome_agent.verdict.choices import By
from chrome_agent.verdict.values import ControlValue

if TYPE_CHECKING:
    from chrome_agent.injected import results

_PREFIX = 3


class SelectCustomOption(SetValueGesture):
    """With `or_text`, text that no option matches is left in an input that will have it."""

    verb = "Selected in"
    _driver: ComboboxDriver

    def __init__(
        self,
        element: Element,
        found: "results.ChoiceWidget",
        wanted: str | list[str],
        by: By,
        *,
        or_text: bool = False,
    ) -> None:
        self.element, self._found, self._or_text = element, found, or_text
        self._selection = SelectionState(wanted, by, popup=found["popup"], takes_text=bool(found["input"]))
        self.requested = wanted if isinstance(wanted, str) else self._selection.wanted
        self._text_is_only_typed = False

    async def prepare(self, action: Action) -> bool:
        tally = self._selection
        widget = self._driver = ComboboxDriver(action, self.element, self._found, tally)
        await self.element.probe.check_widget()
        state = await widget.state()
        if state["open"] and not widget.input:
            tally.check_count()
            for word in tally.wanted:
                tally.claim(state, word)
        self.before = tally.current_value(state)
        # Text in an input may only have been typed, so it proves no choice.
        if not widget.input and self.before == self.requested and (state["open"] or tally.by != "value"):
            action.input.already_satisfied = True
            action.read_back = self.compare(self.before)
            return False
        return (state["open"] and widget.popup) or await widget.prepare_open()

    async def dispatch(self, action: Action) -> None:
        try:
            await self._choose()
        except SelectionAborted:
            return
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
        widget, tally = self._driver, self._selection
        await widget.send_opening_click()
        if not widget.input:
            tally.check_count()
            # Nothing is chosen unless everything can be.
            for word in tally.wanted:
                await self._locate(word)
        for word in tally.wanted:
            await self._select(word)
        if tally.multiple:
            await self._deselect_others()
        state = await widget.state()
        if widget.popup and state["open"]:
            # A list that ignored the click leaves our own typing in the input, which would pass for a choice.
            self._text_is_only_typed = tally.clicked and state["text"] == tally.typed
            await widget.close()

    async def _select(self, word: str) -> None:
        widget, tally = self._driver, self._selection
        state = await widget.state()
        chips = state["pieces"] if widget.input and (tally.multiple or not tally.single) else []
        if label := next((chip["text"] for chip in chips if tight(chip["text"]) == tight(word)), None):
            # A click would take it away again.
            tally.requested_by_label[label] = word
            return
        try:
            at, option = await self._locate(word)
        except Failure as failure:
            if failure.code != "not_found" or not (self._or_text and widget.input):
                raise
            await widget.type(word)
            await widget.blur()
            return
        if not (tally.multiple and option["selected"]):
            await widget.click(at, option)

    async def _deselect_others(self) -> None:
        """Take away what was not asked for. In some lists a plain click replaces the choice, so put that back."""
        widget, tally = self._driver, self._selection
        if widget.input:
            # A list may leave out what is chosen, and then only its chip can undo it.
            for label in tally.displayed_labels(await widget.state()):
                if label not in tally.requested_by_label:
                    await widget.remove_chip(label)
            if tally.current_value(await widget.state()) == self.requested:
                return
        tried: set[str] = set()
        while wrong := [
            (at, option)
            for at, option in enumerate((await widget.open())["options"])
            if option["selected"] != (option["label"] in tally.requested_by_label)
            and option["label"] not in tried
        ]:
            at, option = wrong[0]
            tried.add(option["label"])
            await widget.click(at, option, "ControlOrMeta")

    async def _locate(self, word: str) -> "tuple[int, results.ChoiceOption]":
        widget, tally = self._driver, self._selection

        def offers(state: "results.ChoiceState") -> bool:
            return tally.index_of(state, word) is not None

        state = await (widget.state() if widget.input else widget.open())
        if widget.input:
            # A search may not find its own label ("Oslo, Norway"), but finds how it starts.
            for query in dict.fromkeys((word, word[:_PREFIX], word[:1])):
                if offers(state) or (len(query) == 1 < len(word) and tally.seen):
                    break
                await widget.type(query)
                state = await widget.wait_for_state(offers)
                if self._or_text and not state["open"]:
                    break
        if not offers(state) and state["open"]:
            state = await widget.scroll_until(offers) or state
        if (at := tally.claim(state, word)) is None:
            raise choices.missing(word, list(tally.seen))
        return at, state["options"][at]

    async def _restore(self, action: Action) -> None:
        widget, tally = self._driver, self._selection
        if tally.typed is not None:
            await widget.type(tally.initial_text or "")
        if widget.popup and not tally.initially_open:
            await widget.close()
            await settle_step(action)
