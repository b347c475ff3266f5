"""Working a widget: opening it, typing in it, clicking its options and closing it."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from chrome_agent.actions import input_events, keys
from chrome_agent.actions.action import Action
from chrome_agent.actions.fields import focus
from chrome_agent.actions.gestures.pointer import Click
from chrome_agent.actions.settle import settle_step
from chrome_agent.actions.widgets.combobox.selection import SelectionState
from chrome_agent.errors import Failure
from chrome_agent.page import probe_errors
from chrome_agent.page.frame import Element

if TYPE_CHECKING:
    from chrome_agent.injected import results

# How long a list may take to come after the input's own work has ended, and when that work is not followed.
_PATIENCE = 0.4
_BLIND_PATIENCE = 2.0
_PAGES = 300


class SelectionAborted(Exception):
    """A click did not reach its target, or the widget is gone. The evidence says which."""


class ComboboxDriver:
    """Whatever it sees and does goes into the tally."""

    def __init__(
        self, action: Action, element: Element, found: "results.ChoiceWidget", tally: SelectionState
    ) -> None:
        self._action, self._element, self._selection = action, element, tally
        self.popup: bool = found["popup"]
        self.input = element.document.element(found["input"]) if found["input"] else None
        # What is clicked to open it.
        self._trigger = self.input or element.document.element(found["face"])
        self._opener: Click | None = None

    async def state(self) -> "results.ChoiceState":
        state = await self._element.probe.widget_state()
        if state is None:
            # A menu that has done its work may take its button with it.
            raise SelectionAborted if self._selection.clicked else probe_errors.stale(self._element.uid)
        self._selection.observe(state)
        return state

    async def wait_for_state(self, holds: Callable[["results.ChoiceState"], object]) -> "results.ChoiceState":
        """The state, once it holds or has been waited for long enough."""
        followed = self._action.verdicts_on and not self._action.work.overdue
        limit = time.monotonic() + (_PATIENCE if followed else _BLIND_PATIENCE)
        while not holds(state := await self.state()) and time.monotonic() < limit:
            await self._action.page.wait_for_event(0.03)
        return state

    async def prepare_open(self) -> bool:
        """Prepare the click that `begin` opens it with, if it needs one. False if nothing is to be sent."""
        opener = Click(self._trigger)
        sending = await opener.prepare(self._action)
        if opener.aim.receiver and opener.aim.receiver.modal:
            raise probe_errors.failure("behind_modal", opener.aim.receiver.text)
        if self.popup and not await self._only_focusable(opener):
            self._opener = opener
            return sending
        self._action.input.delivery = self._action.input.interceptor = None
        return True

    async def send_opening_click(self) -> None:
        if self._opener:
            await self._opener.dispatch(self._action)
            self._check_delivery()
            await self._opened()

    async def open(self) -> "results.ChoiceState":
        """Not by a second click, when the first has had no effect."""
        state = await self.state()
        if state["open"] or not self.popup or (self._opener and not self._selection.clicked):
            return state
        await self._press(Click(self._trigger))
        return await self._opened()

    async def close(self) -> None:
        """Only while it is open: otherwise the key would go to a dialog around it."""
        if (await self.state())["open"]:
            await input_events.press(self._action.page, keys.chord("Escape"))

    async def type(self, text: str) -> None:
        assert self.input
        action = self._action
        await focus(action, self.input, "all", False)
        if text:
            await input_events.insert(action.page, text)
        else:
            await input_events.press(action.page, keys.chord("Delete"))
        await self._element.document.probe.release_input_guard()
        self._selection.typed = text
        await settle_step(action)

    async def blur(self) -> None:
        await self._element.probe.blur_widget()

    async def click(self, at: int, option: "results.ChoiceOption", *modifiers: str) -> None:
        found = await self._element.probe.widget_option(at, option["label"])
        if found is None:
            raise Failure("stale", "The list changed while it was being used.", "Run select again.")
        self._selection.clicked = True
        held = tuple(map(keys.modifier, modifiers))
        await self._press(Click(self._element.document.element(found), modifiers=held))
        await settle_step(self._action)

    async def remove_chip(self, label: str) -> None:
        if found := await self._element.probe.chip_remove_button(label):
            await self._press(Click(self._element.document.element(found)))
            await settle_step(self._action)

    async def scroll_until(
        self, holds: Callable[["results.ChoiceState"], object]
    ) -> "results.ChoiceState | None":
        """Scroll a list that draws only what is in view, from its top, until its state holds."""
        last = None
        for page in range(_PAGES):
            if not await self._element.probe.scroll_widget_list(to_top=page == 0):
                if page:
                    break
                continue
            await self._element.document.probe.wait_for_frames(3)
            state = await self.state()
            if holds(state):
                return state
            if state["options"] == last:
                break
            last = state["options"]
        return None

    async def _only_focusable(self, opener: Click) -> bool:
        """An input as narrow as its caret, or under its own placeholder, still takes focus."""
        if not self.input or opener.aim.delivery == "target_hit":
            return False
        return not opener.aim.receiver or bool(await self.input.probe.is_covered_by_own_widget())

    async def _opened(self) -> "results.ChoiceState":
        await settle_step(self._action)
        state = await self.state()
        if self.input and not state["expanded"]:
            return state
        return await self.wait_for_state(lambda state: state["open"])

    async def _press(self, click: Click) -> None:
        action = self._action
        if await click.prepare(action):
            await click.dispatch(action)
        elif action.input.delivery == "not_settled":
            # That verdict would say that nothing was sent.
            action.input.delivery = "off_target"
        self._check_delivery()

    def _check_delivery(self) -> None:
        sent = self._action.input
        if sent.delivery in ("intercepted", "off_target") or sent.event_missing:
            raise SelectionAborted
