"""Operating a list widget: opening it, typing in it, clicking its options and closing it."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from chrome_agent.actions import hit_test, input_events, keys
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

# How long to wait for a list after the input's own work has ended, and when that work is not tracked.
_LIST_TIMEOUT_S = 0.4
_UNTRACKED_LIST_TIMEOUT_S = 2.0
_MAX_SCROLL_PAGES = 300


class SelectionAborted(Exception):
    """A click did not reach its target, or the widget is gone. The evidence says which."""


class ComboboxDriver:
    """Records everything that it sees and does in the SelectionState."""

    def __init__(
        self, action: Action, element: Element, found: "results.ChoiceWidget", selection: SelectionState
    ) -> None:
        self._action, self._element, self._selection = action, element, selection
        self.popup: bool = found["popup"]
        self.input = element.document.element(found["input"]) if found["input"] else None
        # The element that is clicked to open the list.
        self._trigger = self.input or element.document.element(found["face"])
        self._opener: Click | None = None
        # Escape that the widget does not handle would close the dialog around it.
        self._may_escape = not (found["bare"] and found["in_dialog"])
        self._bare = found["bare"]
        self._search_box: Element | None = None

    @property
    def has_searched(self) -> bool:
        return self._search_box is not None

    async def state(self) -> "results.ChoiceState":
        state = await self._element.probe.widget_state()
        if state is None:
            # A menu may remove its own button once an option has been clicked.
            raise SelectionAborted if self._selection.clicked else probe_errors.stale_error(self._element.uid)
        self._selection.observe(state)
        return state

    async def wait_for_state(
        self, predicate: Callable[["results.ChoiceState"], object]
    ) -> "results.ChoiceState":
        """The first state that satisfies `predicate`, or the last one at the timeout."""
        work_tracked = self._action.verdicts_on and not self._action.work.overdue
        deadline = time.monotonic() + (_LIST_TIMEOUT_S if work_tracked else _UNTRACKED_LIST_TIMEOUT_S)
        while not predicate(state := await self.state()) and time.monotonic() < deadline:
            await self._action.page.wait_for_event(0.03)
        return state

    async def prepare_open(self) -> bool:
        """Prepare the click for `send_opening_click`, if one is needed. False if nothing is to be sent."""
        opener = Click(self._trigger)
        sending = await opener.prepare(self._action)
        if opener.hit.interceptor and opener.hit.interceptor.modal:
            raise probe_errors.problem_error("behind_modal", opener.hit.interceptor.text)
        if self.popup and not await self._only_focusable(opener):
            self._opener = opener
            return sending
        self._action.input.delivery = self._action.input.interceptor = None
        return True

    async def send_opening_click(self) -> None:
        if self._opener:
            await self._opener.dispatch(self._action)
            self._check_delivery()
            await self._wait_until_open()

    async def open(self) -> "results.ChoiceState":
        """Open the list, unless the opening click was already sent and had no effect."""
        state = await self.state()
        if state["open"] or not self.popup or (self._opener and not self._selection.clicked):
            return state
        await self._send_click(Click(self._trigger))
        return await self._wait_until_open()

    async def close(self) -> None:
        """Try each way only while the list is open. Otherwise Escape would go to a dialog around it."""
        ways = [self._press_escape] if self._may_escape else []
        for way in (*ways, self.blur, self._click_to_close):
            if not (await self.state())["open"]:
                return
            await way()
            await settle_step(self._action)
            await self.wait_for_state(lambda state: not state["open"])

    async def search(self, state: "results.ChoiceState", text: str) -> None:
        """Type into the search box that is part of the open list."""
        if state["search"]:
            self._search_box = self._element.document.element(state["search"])
        if self._search_box:
            await self._replace_text(self._search_box, text)

    async def clear_search(self) -> None:
        if self._search_box and (box := await self._search_box.probe.state()) and box["visible"]:
            await self._replace_text(self._search_box, "")
        self._search_box = None

    async def type(self, text: str) -> None:
        assert self.input
        await self._replace_text(self.input, text)
        self._selection.typed = text

    async def _press_escape(self) -> None:
        await input_events.press(self._action.page, keys.parse_chord("Escape"))

    async def _click_to_close(self) -> None:
        """A list may cover its own widget, and then the click would choose an option."""
        if (await hit_test.find_hit_point(self._trigger, enabled=False)).delivery == "target_hit":
            await self._send_click(Click(self._trigger))

    async def _replace_text(self, field: Element, text: str) -> None:
        action = self._action
        await focus(action, field, "all", False)
        if text:
            await input_events.insert_text(action.page, text)
        else:
            await input_events.press(action.page, keys.parse_chord("Delete"))
        await self._element.document.probe.release_input_guard()
        if field is self._search_box or self._bare:
            # Older widgets filter on `keyup`, which inserted text does not fire.
            await input_events.press(action.page, keys.parse_chord("ArrowRight"))
        await settle_step(action)

    async def blur(self) -> None:
        await self._element.probe.blur_widget()

    async def click(self, index: int, option: "results.ChoiceOption", *modifiers: str) -> None:
        found = await self._element.probe.widget_option(index, option["label"])
        if found is None:
            raise Failure("stale", "The list changed while it was being used.", "Run select again.")
        self._selection.clicked = True
        modifier_names = tuple(map(keys.parse_modifier, modifiers))
        await self._send_click(Click(self._element.document.element(found), modifiers=modifier_names))
        await settle_step(self._action)

    async def remove_chip(self, label: str) -> None:
        if found := await self._element.probe.chip_remove_button(label):
            await self._send_click(Click(self._element.document.element(found)))
            await settle_step(self._action)

    async def scroll_until(
        self, predicate: Callable[["results.ChoiceState"], object]
    ) -> "results.ChoiceState | None":
        """Scroll a list that draws only what is in view, from its top, until `predicate` holds."""
        last_options = None
        for page in range(_MAX_SCROLL_PAGES):
            if not await self._element.probe.scroll_widget_list(to_top=page == 0):
                if page:
                    break
                continue
            await self._element.document.probe.wait_for_frames(3)
            state = await self.state()
            if predicate(state):
                return state
            if state["options"] == last_options:
                break
            last_options = state["options"]
        return None

    async def _only_focusable(self, opener: Click) -> bool:
        """An input as narrow as its caret, or under its own placeholder, still takes focus."""
        if not self.input or opener.hit.delivery == "target_hit":
            return False
        return not opener.hit.interceptor or bool(await self.input.probe.is_covered_by_own_widget())

    async def _wait_until_open(self) -> "results.ChoiceState":
        await settle_step(self._action)
        state = await self.state()
        if self.input and not (state["expanded"] or self._bare):
            return state
        return await self.wait_for_state(lambda state: state["open"])

    async def _send_click(self, click: Click) -> None:
        action = self._action
        if await click.prepare(action):
            await click.dispatch(action)
        elif action.input.delivery == "not_settled":
            # `not_settled` would say that nothing was sent.
            action.input.delivery = "off_target"
        self._check_delivery()

    def _check_delivery(self) -> None:
        input_state = self._action.input
        if input_state.delivery in ("intercepted", "off_target") or input_state.event_missing:
            raise SelectionAborted
