"""Working out which options are selected from what a list widget displays and what was done to it. No I/O."""

from typing import TYPE_CHECKING

from chrome_agent.errors import Failure
from chrome_agent.snapshot.node import normalize_name
from chrome_agent.verdict import choices
from chrome_agent.verdict.choices import By
from chrome_agent.verdict.values import ControlValue

if TYPE_CHECKING:
    from chrome_agent.injected import results


def check_count(requested: list[str], *, multiple: bool) -> None:
    if len(requested) != 1 and not multiple:
        raise Failure("not_actionable", "This list takes exactly one choice.", "Give one value.")


def as_control_value(names: list[str], *, single: bool) -> ControlValue:
    """The names in the shape that the caller used: one value, or a list."""
    return "".join(names) if single and len(names) <= 1 else names


class SelectionState:
    """The `state` that methods take is the result of `probe.widget_state()`."""

    def __init__(self, requested: str | list[str], by: By, *, popup: bool, takes_text: bool) -> None:
        self.single = isinstance(requested, str)
        self.requested = [requested] if isinstance(requested, str) else list(dict.fromkeys(requested))
        self.by = by
        self._popup, self._takes_text = popup, takes_text
        # By label: every option seen so far, and the caller's name for each requested one.
        self.seen_options: dict[str, results.ChoiceOption] = {}
        self.requested_by_label: dict[str, str] = {}
        self.initial_text: str | None = None
        self.initially_open = False
        self.multiple = self._inferred = False
        # What we typed last, and whether we have clicked an option.
        self.typed: str | None = None
        self.clicked = False

    def observe(self, state: "results.ChoiceState") -> None:
        if self.initial_text is None:
            self.initial_text, self.initially_open = state["text"], state["open"]
        self.seen_options.update({option["label"]: option for option in state["options"]})
        self.multiple |= state["multiple"]
        self._inferred |= state["inferred"]

    def chip_for(self, state: "results.ChoiceState", requested_name: str) -> str | None:
        """The text of the chip that shows this option as one of several chosen."""
        if self.single and not self.multiple:
            return None
        texts = (piece["text"] for piece in state["pieces"])
        return next((text for text in texts if normalize_name(text) == normalize_name(requested_name)), None)

    def shows_several(self, state: "results.ChoiceState") -> bool:
        requested = {normalize_name(label): label for label in self.requested_by_label}
        return len(_chips(state["pieces"], requested)) > 1

    def index_of(self, state: "results.ChoiceState", requested_name: str) -> int | None:
        return choices.find_option(state["options"], requested_name, self.by)

    def resolve_option(self, state: "results.ChoiceState", requested_name: str) -> int | None:
        """The index of the option that `requested_name` means. Later reports use that name for it."""
        if (index := self.index_of(state, requested_name)) is not None:
            self.requested_by_label[state["options"][index]["label"]] = requested_name
        return index

    def check_count(self) -> None:
        if self.seen_options and not self._inferred:
            check_count(self.requested, multiple=self.multiple)

    def current_value(self, state: "results.ChoiceState") -> ControlValue:
        """The selected options. A requested option is named as the caller named it."""
        requested_by_text = (
            {normalize_name(requested_name): requested_name for requested_name in self.requested}
            if self.by != "value"
            else {}
        )

        def name(label: str) -> str:
            if self.requested_by_label and label in self.seen_options:
                return self.requested_by_label.get(label, label)
            return self.requested_by_label.get(label, requested_by_text.get(normalize_name(label), label))

        names = list(map(name, self.displayed_labels(state) if self._popup else state["marked"]))
        names = [requested_name for requested_name in self.requested if requested_name in names] + [
            n for n in names if n not in self.requested
        ]
        return as_control_value(names, single=self.single)

    def displayed_labels(self, state: "results.ChoiceState") -> list[str]:
        """The labels that a closed widget displays, or failing that its text."""
        text: str = state["text"]
        labels = {
            requested_name: requested_name
            for requested_name in self.requested
            if not self.requested_by_label or self._takes_text
        }
        for key in ("short", "label"):
            labels |= {option[key]: label for label, option in self.seen_options.items()}
        label_by_text = {
            normalize_name(each["value"]): label for label, each in self.seen_options.items() if each["value"]
        }
        label_by_text |= {normalize_name(name): label for name, label in labels.items()}
        if not text:
            return _chips(state["pieces"], label_by_text)
        if self.multiple and not self._takes_text and (chips := _chips(state["pieces"], label_by_text)):
            return chips
        if normalize_name(text) in label_by_text:
            return [label_by_text[normalize_name(text)]]
        if self._takes_text and (text == self.typed or not self.clicked):
            return [text]
        if not self.clicked:
            return list(state["marked"]) if self.multiple and state["open"] else [text]
        if found := choices.labels_in_text(text, labels):
            return list(dict.fromkeys(labels[name] for name in found))
        if self.multiple and state["marked"]:
            return list(state["marked"])
        # A picker may keep its own caption, and list what is chosen next to it.
        if self.multiple and text == self.initial_text:
            return _chips(state["beside"], label_by_text)
        # "Norway (+47)" may be displayed as "+47".
        owners = [label for label in self.seen_options if normalize_name(text) in normalize_name(label)]
        return owners if len(owners) == 1 and text != self.initial_text else [text]


def _is_word(piece: "results.ChoiceText") -> bool:
    """The commas between values may be styled like them."""
    return any(map(str.isalnum, piece["text"]))


def _chips(pieces: "list[results.ChoiceText]", labels: dict[str, str]) -> list[str]:
    """The pieces of text that are a known label, and those that are styled like one of them."""
    chips = [piece for piece in pieces if normalize_name(piece["text"]) in labels]
    kinds = {chip["kind"] for chip in chips if chip["kind"]}
    chips += [piece for piece in pieces if piece["kind"] in kinds and piece not in chips and _is_word(piece)]
    texts: list[str] = [chip["text"] for chip in chips]
    return list(dict.fromkeys(labels.get(normalize_name(text), text) for text in texts))
