"""The errors for the problem codes that the probe returns."""

from chrome_agent.errors import Code, Failure

_INSPECT_HINT = "Run inspect and use a uid from the new snapshot."
_INPUT_FORMAT_EXAMPLES = {
    "date": "2030-02-28",
    "time": "13:45",
    "datetime-local": "2030-02-28T13:45",
    "month": "2030-02",
    "week": "2030-W09",
    "range": "42",
    "color": "#336699",
}
# Features add the codes of their on-demand scripts. `{}` stands for the probe's detail.
PROBLEMS: dict[str, tuple[Code, str, str]] = {
    "detached": ("stale", "The element is no longer in the page.", _INSPECT_HINT),
    "bad_selector": (
        "bad_request",
        "{!r} is not a valid selector.",
        'Give CSS, XPath, text=, role=, data-testid=, :has-text("…"), :visible or >>; or use name.',
    ),
    "disabled": ("not_actionable", "The target is disabled.", "Inspect the page for what enables it."),
    "readonly": ("not_actionable", "The field is read-only.", "Look for the control that sets it."),
    "behind_modal": (
        "not_actionable",
        "The target is behind a modal dialog: {!r}",
        "Close the dialog first.",
    ),
    "inert": (
        "not_actionable",
        "The target is in a part of the page that is inert, and takes no input.",
        "Inspect the page: a dialog or an earlier step may want an answer first.",
    ),
    "empty": ("not_actionable", "The document is empty.", "Run reload or goto."),
    "hidden": ("not_actionable", "The target is hidden.", "Inspect the page for what reveals it."),
    "no_focus": (
        "not_actionable",
        "The target cannot take focus, or the page moved focus away. Nothing was typed.",
        "Inspect the page: something else may want an answer first.",
    ),
    "native_option": (
        "not_actionable",
        "An option of a native <select> cannot be clicked.",
        "Use select on the list, with the option as value.",
    ),
}


class DocumentGone(Failure):
    """The document was replaced or closed while it was being used."""

    def __init__(self) -> None:
        super().__init__("stale", "The page navigated while the command was running.", _INSPECT_HINT)


def problem_error(problem: str, detail: str) -> Failure:
    if problem == "bad_value":
        return Failure(
            "bad_request",
            f"A {detail} input cannot read that value.",
            f"Write it like {_INPUT_FORMAT_EXAMPLES[detail]}.",
        )
    code, error, hint = PROBLEMS[problem]
    return Failure(code, error.format(detail), hint)


def stale_error(uid: str) -> Failure:
    return Failure(
        "stale",
        f"{uid} is not in the page: its node or its document is gone, or it is from another page.",
        _INSPECT_HINT,
    )
