"""What has been seen of a widget and done to it, and so what its display says is chosen. No I/O."""

from typing import TYPE_CHECKING

from chrome_agent.errors import Failure
from chrome_agent.snapshot.node import tight
from chrome_agent.verdict import choices
from chrome_agent.verdict.choices import By
from chrome_agent.verdict.values import ControlValue

if TYPE_CHECKING:
    from chrome_agent.injected import results


def check_count(wanted: list[str], *, multiple: bool) -> None:
    if len(wanted) != 1 and not multiple:
        raise Failure("not_actionable", "This list takes exactly one choice.", "Give one value.")


def spelled(names: list[str], *, single: bool) -> ControlValue:
    """As the caller gave them: one value, or a list."""
    return "".join(names) if single and len(names) <= 1 else names


class SelectionState:
    """A `state` is the answer of that step in injected/src/widgets/choices.js."""

    def __init__(self, wanted: str | list[str], by: By, *, popup: bool, takes_text: bool) -> None:
        self.single = isinstance(wanted, str)
        self.wanted = [wanted] if isinstance(wanted, str) else list(dict.fromkeys(wanted))
        self.by = by
        self._popup, self._takes_text = popup, takes_text
        # Every option met, by label; and the caller's word for those asked for.
        self.seen: dict[str, results.ChoiceOption] = {}
        self.requested_by_label: dict[str, str] = {}
        self.initial_text: str | None = None
        self.initially_open = False
        self.multiple = False
        # What we typed last, and whether we have clicked an option.
        self.typed: str | None = None
        self.clicked = False

    def observe(self, state: "results.ChoiceState") -> None:
        if self.initial_text is None:
            self.initial_text, self.initially_open = state["text"], state["open"]
        self.seen.update({option["label"]: option for option in state["options"]})
        self.multiple |= state["multiple"]

    def index_of(self, state: "results.ChoiceState", word: str) -> int | None:
        return choices.match(state["options"], word, self.by)

    def claim(self, state: "results.ChoiceState", word: str) -> int | None:
        """The place of the option that `word` means, which goes by that word from now on."""
        if (at := self.index_of(state, word)) is not None:
            self.requested_by_label[state["options"][at]["label"]] = word
        return at

    def check_count(self) -> None:
        if self.seen:
            check_count(self.wanted, multiple=self.multiple)

    def current_value(self, state: "results.ChoiceState") -> ControlValue:
        """What is chosen. An option that was asked for goes by the caller's word for it."""
        words = {tight(word): word for word in self.wanted} if self.by != "value" else {}

        def name(label: str) -> str:
            if self.requested_by_label and label in self.seen:
                return self.requested_by_label.get(label, label)
            return self.requested_by_label.get(label, words.get(tight(label), label))

        names = list(map(name, self.displayed_labels(state) if self._popup else state["marked"]))
        names = [word for word in self.wanted if word in names] + [n for n in names if n not in self.wanted]
        return spelled(names, single=self.single)

    def displayed_labels(self, state: "results.ChoiceState") -> list[str]:
        """The labels that a closed widget displays, or failing that its text."""
        text: str = state["text"]
        labels = {word: word for word in self.wanted if not self.requested_by_label or self._takes_text}
        for key in ("short", "label"):
            labels |= {option[key]: label for label, option in self.seen.items()}
        whole = {tight(each["value"]): label for label, each in self.seen.items() if each["value"]}
        whole |= {tight(name): label for name, label in labels.items()}
        if not text:
            return _chips(state["pieces"], whole)
        if tight(text) in whole:
            return [whole[tight(text)]]
        if self._takes_text and (text == self.typed or not self.clicked):
            return [text]
        if not self.clicked:
            return list(state["marked"]) if self.multiple and state["open"] else [text]
        if found := choices.mentioned(text, labels):
            return list(dict.fromkeys(labels[name] for name in found))
        if self.multiple and state["marked"]:
            return list(state["marked"])
        # "Norway (+47)" may be displayed as "+47".
        owners = [label for label in self.seen if tight(text) in tight(label)]
        return owners if len(owners) == 1 and text != self.initial_text else [text]


def _chips(pieces: "list[results.ChoiceText]", labels: dict[str, str]) -> list[str]:
    """The pieces of text that are a known label, and those that are styled like one of them."""
    chips = [piece for piece in pieces if tight(piece["text"]) in labels]
    kinds = {chip["kind"] for chip in chips if chip["kind"]}
    chips += [piece for piece in pieces if piece["kind"] in kinds and piece not in chips]
    texts: list[str] = [chip["text"] for chip in chips]
    return list(dict.fromkeys(labels.get(tight(text), text) for text in texts))
