"""Building HTML in which any plain string is text."""

from html import escape


class Html(str):
    """Markup that `tag` made. Any other string is text."""


def tag(name: str, /, *children: str | None, **attributes: str) -> Html:
    keys = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(value)}"' for key, value in attributes.items()
    )
    if name in ("img", "input", "meta"):
        return Html(f"<{name}{keys}>")
    inner = "".join(each if isinstance(each, Html) else escape(each) for each in children if each)
    return Html(f"<{name}{keys}>{inner}</{name}>")
