"""Choosing an option, in whatever kind of list the target is."""

from chrome_agent.actions.action import Action
from chrome_agent.actions.fields import Field, SetValueGesture, field_at
from chrome_agent.actions.widgets.combobox.choose import SelectCustomOption
from chrome_agent.actions.widgets.combobox.selection import check_count, spelled
from chrome_agent.actions.widgets.text_field import Fill
from chrome_agent.page import targets
from chrome_agent.page.command_context import PageCommandContext
from chrome_agent.page.frame import Element
from chrome_agent.page.targets import Target
from chrome_agent.verdict.choices import By, pick
from chrome_agent.verdict.values import ControlValue


async def selection(
    page_context: PageCommandContext, target: Target, wanted: str | list[str], by: By
) -> SetValueGesture:
    element = await targets.resolve(page_context.frame, target)
    field = await field_at(element)
    if field.kind == "select":
        return SelectNativeOption(field, wanted, by)
    if gesture := await custom_selection(element, field, wanted, by):
        return gesture
    raise field.wrong_kind("select")


async def custom_selection(
    element: Element, field: Field, wanted: str | list[str], by: By, *, or_text: bool = False
) -> SetValueGesture | None:
    """The gesture for a list that is no <select>, if `element` is one. `or_text` allows text that it lacks."""
    found = await element.probe.find_widget()
    if found is None:
        return None
    suggestions = found.get("suggestions")
    if suggestions is None:
        widget = element.document.element(found)._replace(matches=element.matches)
        return SelectCustomOption(widget, found, wanted, by, or_text=or_text)
    if or_text or not isinstance(wanted, str):
        return None
    # Choosing from a <datalist> only enters the option's value.
    return Fill(field, suggestions[pick(suggestions, wanted, by)]["value"])


class SelectNativeOption(SetValueGesture):
    """For a native <select>."""

    verb = "Selected in"

    def __init__(self, field: Field, wanted: str | list[str], by: By = None) -> None:
        self.element = field.element
        self._wanted = [wanted] if isinstance(wanted, str) else wanted
        self._single = isinstance(wanted, str)
        self._by = by
        self._said: dict[tuple[str, str], str] = {}
        self._indexes: list[int] = []

    async def prepare(self, action: Action) -> bool:
        listed = await self.element.probe.options()
        options = listed["options"]
        check_count(self._wanted, multiple=listed["multiple"])
        picked = {pick(options, each, self._by): each for each in self._wanted}
        self._indexes = sorted(picked)
        self._said = {(options[at]["value"], options[at]["label"]): each for at, each in picked.items()}
        self.requested = spelled([picked[at] for at in self._indexes], single=self._single)
        chosen = [at for at, option in enumerate(options) if option["selected"]]
        self.before = self._named([(options[at]["value"], options[at]["label"]) for at in chosen])
        if chosen == self._indexes:
            action.input.already_satisfied = True
            action.read_back = self.compare(self.before)
        return chosen != self._indexes

    async def dispatch(self, action: Action) -> None:
        await self.element.probe.select_options(self._indexes)

    async def current_value(self) -> ControlValue | None:
        state = await self.element.probe.state()
        return state and self._named(list(zip(state["values"], state["labels"], strict=True)))

    def _named(self, chosen: list[tuple[str, str]]) -> ControlValue:
        """An option that was asked for goes by the caller's word for it, any other by its label."""
        asked = set(self._said.values())
        names = [
            self._said.get((value, label), f"{label} ({value})" if label in asked else label)
            for value, label in chosen
        ]
        return spelled(names, single=self._single)
