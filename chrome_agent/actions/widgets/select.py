"""Choosing an option, in whatever kind of list the target is."""

from chrome_agent.actions.action import Action
from chrome_agent.actions.fields import Field, SetValueGesture, field_at
from chrome_agent.actions.widgets.combobox.choose import SelectCustomOption
from chrome_agent.actions.widgets.combobox.selection import as_control_value, check_count
from chrome_agent.actions.widgets.text_field import Fill
from chrome_agent.page import targets
from chrome_agent.page.command_context import PageCommandContext
from chrome_agent.page.frame import Element
from chrome_agent.page.targets import Target
from chrome_agent.verdict.choices import By, require_option
from chrome_agent.verdict.values import ControlValue


async def select_gesture(
    page_context: PageCommandContext, target: Target, requested: str | list[str], by: By
) -> SetValueGesture:
    element = await targets.locate(page_context, target, "select")
    field = await field_at(element)
    if field.kind == "select":
        return SelectNativeOption(field, requested, by)
    if gesture := await custom_select_gesture(element, field, requested, by):
        return gesture
    raise field.wrong_kind_error("select")


async def custom_select_gesture(
    element: Element, field: Field, requested: str | list[str], by: By, *, allow_free_text: bool = False
) -> SetValueGesture | None:
    """The gesture for a list widget other than <select>, or None. `allow_free_text` accepts text with no option."""
    found = await element.probe.find_widget(named_only=allow_free_text and field.kind != "other")
    # In a form, a slider or a grid cell with nothing but the looks of a dropdown is filled.
    if found is None or (found["bare"] and allow_free_text and field.variant):
        return None
    suggestions = found.get("suggestions")
    if suggestions is None:
        widget = element.document.element(found)._replace(matches=element.matches)
        return SelectCustomOption(widget, found, requested, by, allow_free_text=allow_free_text)
    if allow_free_text or not isinstance(requested, str):
        return None
    # Choosing from a <datalist> only enters the option's value.
    return Fill(field, suggestions[require_option(suggestions, requested, by)]["value"])


class SelectNativeOption(SetValueGesture):
    """For a native <select>."""

    message_prefix = "Selected in"

    def __init__(self, field: Field, requested: str | list[str], by: By = None) -> None:
        self.element, self.secret = field.element, field.secret
        self._requested_names = [requested] if isinstance(requested, str) else requested
        self._single = isinstance(requested, str)
        self._by = by
        self._requested_by_option: dict[tuple[str, str], str] = {}
        self._indexes: list[int] = []

    async def prepare(self, action: Action) -> bool:
        listed = await self.element.probe.options()
        options = listed["options"]
        check_count(self._requested_names, multiple=listed["multiple"])
        picked = {require_option(options, each, self._by): each for each in self._requested_names}
        self._indexes = sorted(picked)
        self._requested_by_option = {
            (options[index]["value"], options[index]["label"]): each for index, each in picked.items()
        }
        self.requested = as_control_value([picked[index] for index in self._indexes], single=self._single)
        chosen = [index for index, option in enumerate(options) if option["selected"]]
        self.before = self._to_control_value(
            [(options[index]["value"], options[index]["label"]) for index in chosen]
        )
        if chosen == self._indexes:
            action.input.already_satisfied = True
            action.read_back = self.compare(self.before)
        return chosen != self._indexes

    async def dispatch(self, action: Action) -> None:
        await self.element.probe.select_options(self._indexes)

    async def current_value(self) -> ControlValue | None:
        state = await self.element.probe.state()
        return state and self._to_control_value(list(zip(state["values"], state["labels"], strict=True)))

    def _to_control_value(self, chosen: list[tuple[str, str]]) -> ControlValue:
        """A requested option is named as the caller named it, and any other by its label."""
        requested_names = set(self._requested_by_option.values())
        names = [
            self._requested_by_option.get(
                (value, label), f"{label} ({value})" if label in requested_names else label
            )
            for value, label in chosen
        ]
        return as_control_value(names, single=self._single)
