"""The snapshot as an immutable tree. Unchanged branches are shared between versions of it."""

import re
from collections.abc import Iterator

import msgspec
import orjson

CONTROLS = frozenset(
    "button link textbox searchbox checkbox radio switch combobox listbox option slider spinbutton "  # noqa: SIM905
    "menuitem menuitemcheckbox menuitemradio tab treeitem".split()
)
ALERTS = frozenset({"alert", "alertdialog"})

# JSON leaves these raw, but terminals and line splitters act on them.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


class SnapshotNode(msgspec.Struct, eq=False, gc=False):
    """One line of a snapshot."""

    uid: str
    role: str
    name: str = ""
    value: str = ""
    flags: tuple[str, ...] = ()
    children: tuple["SnapshotNode", ...] = ()
    focused: bool = False
    url: str = ""
    near: str = ""
    # Differs when a secret value does, which `value` cannot show.
    fingerprint: int = 0
    # The name that a role + name target matches, where the line leaves it to its children.
    full_name: str = ""
    # uids of further nodes whose text this line holds.
    sources: tuple[str, ...] = ()
    size: int = 1

    def __post_init__(self) -> None:
        if self.children:
            self.size = 1 + sum([child.size for child in self.children])

    @property
    def content(self) -> tuple[object, ...]:
        """What counts as a change when it differs."""
        return (self.role, self.name, self.value, self.flags, self.fingerprint)

    def walk(self) -> Iterator["SnapshotNode"]:
        stack = [self]
        while stack:
            item = stack.pop()
            yield item
            stack.extend(reversed(item.children))

    def text(self) -> str:
        return " ".join(item.name for item in self.walk() if item.name)


def tight(text: str) -> str:
    """For comparing names, whatever their spacing and case."""
    return "".join(text.split()).casefold()


def quote(text: str) -> str:
    quoted = orjson.dumps(text).decode()
    return quoted if quoted.isprintable() else _UNSAFE.sub(lambda m: f"\\u{ord(m[0]):04x}", quoted)


def describe(item: SnapshotNode, *, urls: bool = False, focus: bool = True) -> str:
    """A line without its uid."""
    line = f"{item.role} {quote(item.name)}" if item.name else item.role
    if item.value:
        line += f" value={quote(item.value)}"
    if item.focused and focus:
        line += " focused"
    if item.flags:
        line += " " + " ".join(item.flags)
    if item.near:
        line += f" near={quote(item.near)}"
    if urls and item.url:
        line += f" url={quote(item.url)}"
    return line
