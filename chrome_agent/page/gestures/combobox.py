"""Choosing in a listbox, combobox or autocomplete that a page has built itself, the way a person would."""

import time
from collections.abc import Callable
from contextlib import suppress

from chrome_agent.cdp.connection import Json
from chrome_agent.errors import Failure
from chrome_agent.page import problems
from chrome_agent.page.actions import devices, keys
from chrome_agent.page.actions.action import Action
from chrome_agent.page.document import Element
from chrome_agent.page.gestures.fields import Setting
from chrome_agent.page.gestures.fill import focus
from chrome_agent.page.gestures.pointer import Click
from chrome_agent.verdict import choices
from chrome_agent.verdict.choices import By, tight
from chrome_agent.verdict.values import Held

SCRIPT = "widgets/choices"
# How long a list may take to come after the input's own work has ended, and when that work is not followed.
_PATIENCE = 0.4
_BLIND_PATIENCE = 2.0
_PAGES = 300
_PREFIX = 3


class _Stopped(Exception):
    """A click did not reach its target, or the widget is gone. The evidence says which."""


class Choose(Setting):
    """With `or_text`, text that no option matches is left in an input that will have it."""

    verb = "Selected in"

    def __init__(
        self, element: Element, found: Json, wanted: str | list[str], by: By, *, or_text: bool = False
    ) -> None:
        self.element = element
        self._popup: bool = found["popup"]
        self._input = element.document.element(found["input"]) if found["input"] and self._popup else None
        # What is clicked to open it.
        self._face = self._input or element.document.element(found["face"])
        self._single = isinstance(wanted, str)
        self._wanted = [wanted] if isinstance(wanted, str) else list(dict.fromkeys(wanted))
        self._by, self._or_text = by, or_text
        self.requested = wanted if isinstance(wanted, str) else self._wanted
        # Every option met, by label; and the caller's word for those asked for.
        self._seen: dict[str, Json] = {}
        self._said: dict[str, str] = {}
        self._first: Json = {}
        self._opener: Click | None = None
        self._typed: str | None = None
        self._multiple = self._clicked = self._in_doubt = False

    async def prepare(self, action: Action) -> bool:
        await self.element.call(SCRIPT, "check")
        self._first = state = await self._state()
        if state["open"] and not self._input:
            self._check_count()
            for word in self._wanted:
                if (at := choices.match(state["options"], word, self._by)) is not None:
                    self._said[state["options"][at]["label"]] = word
        self.before = self._reading(state)
        # Text in an input may only have been typed, so it proves no choice.
        if not self._input and self.before == self.requested and (state["open"] or self._by != "value"):
            action.evidence.already_satisfied = True
            self.record(action, self.before)
            return False
        if state["open"] and self._popup:
            return True
        opener = Click(self._face)
        sending = await opener.prepare(action)
        if opener.aim.receiver and opener.aim.receiver.modal:
            raise problems.failure("behind_modal", opener.aim.receiver.text)
        if not self._popup:
            action.evidence.delivery = action.evidence.receiver = None
            return True
        if (
            self._input
            and opener.aim.delivery != "target_hit"
            and not await self._covered_from_outside(opener)
        ):
            # An input as narrow as its caret, or under its own placeholder, still takes focus.
            action.evidence.delivery = action.evidence.receiver = None
            return True
        self._opener = opener
        return sending

    async def dispatch(self, action: Action) -> None:
        try:
            await self._choose(action)
        except _Stopped:
            return
        except Failure as failure:
            if failure.code in ("not_found", "ambiguous", "not_actionable"):
                with suppress(_Stopped):
                    await self._back_out(action)
                action.turn.sent &= self._popup or self._clicked
            raise

    async def held(self) -> Held | None:
        state = await self.element.call(SCRIPT, "state")
        if state is None or (self._in_doubt and state["text"] == self._typed):
            return None
        return self._reading(state)

    async def _covered_from_outside(self, opener: Click) -> bool:
        assert self._input
        return bool(opener.aim.receiver) and not await self._input.call(SCRIPT, "ownCover")

    async def _choose(self, action: Action) -> None:
        if self._opener:
            await self._opener.dispatch(action)
            self._check_delivery(action)
            await self._opened(action)
        if not self._input:
            self._check_count()
            # Nothing is chosen unless everything can be.
            for word in self._wanted:
                await self._locate(action, word)
        for word in self._wanted:
            await self._turn_on(action, word)
        if self._multiple:
            await self._tidy_selection(action)
        state = await self._state()
        if self._popup and state["open"]:
            # A list that ignored the click leaves our own typing in the input, which would pass for a choice.
            self._in_doubt = self._clicked and state["text"] == self._typed
            await self._close(action)

    def _check_count(self) -> None:
        if len(self._wanted) != 1 and not self._multiple and self._seen:
            raise Failure("not_actionable", "This list takes exactly one choice.", "Give one value.")

    async def _turn_on(self, action: Action, word: str) -> None:
        state = await self._state()
        chips = state["pieces"] if self._input and (self._multiple or not self._single) else []
        if label := next((chip["text"] for chip in chips if tight(chip["text"]) == tight(word)), None):
            # A click would take it away again.
            self._said[label] = word
            return
        try:
            at, option = await self._locate(action, word)
        except Failure as failure:
            if failure.code != "not_found" or not (self._or_text and self._input):
                raise
            await self._type(action, word)
            await self.element.call(SCRIPT, "leave")
            return
        if not (self._multiple and option["selected"]):
            await self._click(action, at, option)

    async def _tidy_selection(self, action: Action) -> None:
        """Take away what was not asked for. In some lists a plain click replaces the choice, so put that back."""
        if self._input:
            # A list may leave out what is chosen, and then only its chip can undo it.
            for label in self._shown(await self._state()):
                if label not in self._said and (found := await self.element.call(SCRIPT, "remover", label)):
                    await self._press_on(action, Click(self.element.document.element(found)))
                    await action.settle()
            if self._reading(await self._state()) == self.requested:
                return
        tried: set[str] = set()
        while True:
            options = (await self._open(action))["options"]
            wrong = [
                at
                for at, each in enumerate(options)
                if each["selected"] != (each["label"] in self._said) and each["label"] not in tried
            ]
            if not wrong:
                return
            tried.add(options[wrong[0]]["label"])
            await self._click(action, wrong[0], options[wrong[0]], ("ControlOrMeta",))

    async def _locate(self, action: Action, word: str) -> tuple[int, Json]:
        def place(state: Json) -> int | None:
            return choices.match(state["options"], word, self._by)

        state = await self._state() if self._input else await self._open(action)
        if self._input:
            # A search may not find its own label ("Oslo, Norway"), but finds how it starts.
            for query in dict.fromkeys((word, word[:_PREFIX], word[:1])):
                if place(state) is not None or (len(query) == 1 < len(word) and self._seen):
                    break
                await self._type(action, query)
                state = await self._until(action, lambda state: place(state) is not None)
                if self._or_text and not state["open"]:
                    break
        if place(state) is None and state["open"]:
            state = await self._leaf_through(action, place) or state
        if (at := place(state)) is None:
            raise choices.missing(word, list(self._seen))
        self._said[state["options"][at]["label"]] = word
        return at, state["options"][at]

    async def _leaf_through(self, action: Action, place: Callable[[Json], int | None]) -> Json | None:
        last = None
        for page in range(_PAGES):
            if not await self.element.call(SCRIPT, "turn", page == 0):
                if page:
                    break
                continue
            await self.element.document.call("frames", 3)
            state = await self._state()
            if place(state) is not None:
                return state
            if state["options"] == last:
                break
            last = state["options"]
        return None

    async def _open(self, action: Action) -> Json:
        state = await self._state()
        if state["open"] or not self._popup or (self._opener and not self._clicked):
            return state
        await self._press_on(action, Click(self._face))
        return await self._opened(action)

    async def _opened(self, action: Action) -> Json:
        await action.settle()
        state = await self._state()
        if self._input and not state["expanded"]:
            return state
        return await self._until(action, lambda state: state["open"])

    async def _click(self, action: Action, at: int, option: Json, modifiers: tuple[str, ...] = ()) -> None:
        found = await self.element.call(SCRIPT, "option", at, option["label"])
        if found is None:
            raise Failure("stale", "The list changed while it was being used.", "Run select again.")
        self._clicked = True
        held = tuple(map(keys.modifier, modifiers))
        await self._press_on(action, Click(self.element.document.element(found), modifiers=held))
        await action.settle()

    async def _press_on(self, action: Action, click: Click) -> None:
        if await click.prepare(action):
            await click.dispatch(action)
        elif action.evidence.delivery == "not_settled":
            # That verdict would say that nothing was sent.
            action.evidence.delivery = "off_target"
        self._check_delivery(action)

    def _check_delivery(self, action: Action) -> None:
        if action.evidence.delivery in ("intercepted", "off_target") or action.evidence.unheard:
            raise _Stopped

    async def _type(self, action: Action, text: str) -> None:
        assert self._input
        await focus(action, self._input, "all", False)
        await (
            devices.insert(action.page, text) if text else devices.press(action.page, keys.chord("Delete"))
        )
        await self.element.document.call("unguard")
        self._typed = text
        await action.settle()

    async def _close(self, action: Action) -> None:
        """Only while it is open: otherwise the key would go to a dialog around it."""
        if (await self._state())["open"]:
            await devices.press(action.page, keys.chord("Escape"))

    async def _back_out(self, action: Action) -> None:
        if self._input and self._typed is not None:
            await self._type(action, self._first["text"])
        if self._popup and not self._first["open"]:
            await self._close(action)
            await action.settle()

    async def _until(self, action: Action, holds: Callable[[Json], object]) -> Json:
        followed = action.evidence.reporting and not action.evidence.overdue
        limit = time.monotonic() + (_PATIENCE if followed else _BLIND_PATIENCE)
        while not holds(state := await self._state()) and time.monotonic() < limit:
            await action.page.pause(0.03)
        return state

    async def _state(self) -> Json:
        state: Json | None = await self.element.call(SCRIPT, "state")
        if state is None:
            # A menu that has done its work may take its button with it.
            if self._clicked:
                raise _Stopped
            raise problems.stale(self.element.uid)
        self._seen.update({option["label"]: option for option in state["options"]})
        self._multiple |= state["multiple"]
        return state

    def _reading(self, state: Json) -> Held:
        """What is chosen. An option that was asked for goes by the caller's word for it."""
        words = {tight(word): word for word in self._wanted} if self._by != "value" else {}
        chosen = self._shown(state) if self._popup else state["marked"]
        names = [
            self._said.get(
                label, label if self._said and label in self._seen else words.get(tight(label), label)
            )
            for label in chosen
        ]
        names = [word for word in self._wanted if word in names] + [n for n in names if n not in self._wanted]
        return "".join(names) if self._single and len(names) <= 1 else names

    def _shown(self, state: Json) -> list[str]:
        """The labels that a closed widget displays, or failing that its text."""
        text: str = state["text"]
        labels = {word: word for word in self._wanted if not self._said or self._input}
        for key in ("short", "label"):
            labels |= {option[key]: label for label, option in self._seen.items()}
        whole = {tight(name): label for name, label in labels.items()}
        whole = {tight(each["value"]): label for label, each in self._seen.items() if each["value"]} | whole
        if text and tight(text) in whole:
            return [whole[tight(text)]]
        if self._input and text and (text == self._typed or not self._clicked):
            return [text]
        if not text:
            chips = [piece for piece in state["pieces"] if tight(piece["text"]) in whole]
            kinds = {chip["kind"] for chip in chips if chip["kind"]}
            chips += [piece for piece in state["pieces"] if piece["kind"] in kinds and piece not in chips]
            return list(dict.fromkeys(whole.get(tight(chip["text"]), chip["text"]) for chip in chips))
        if not self._clicked:
            return list(state["marked"]) if self._multiple and state["open"] else [text]
        if found := choices.mentioned(text, labels):
            return list(dict.fromkeys(labels[name] for name in found))
        if self._multiple and state["marked"]:
            return list(state["marked"])
        # "Norway (+47)" may be displayed as "+47".
        owners = [label for label in self._seen if tight(text) in tight(label)]
        return owners if len(owners) == 1 and text != self._first["text"] else [text]
