"""The snapshot as an immutable tree. Unchanged branches are shared between versions of it."""

import re
from collections.abc import Iterator

import msgspec
import orjson

CONTROL_ROLES = frozenset(
    "button link textbox searchbox checkbox radio switch combobox listbox option slider spinbutton "  # noqa: SIM905
    "menuitem menuitemcheckbox menuitemradio tab treeitem".split()
)
ALERT_ROLES = frozenset({"alert", "alertdialog"})

# JSON leaves these characters unescaped, but terminals and line splitters act on them.
_UNSAFE_CHARACTERS = re.compile("[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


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
    # The name that a role + name target matches, when `name` is empty because the children show the text.
    full_name: str = ""
    # uids of further nodes whose text this line holds.
    sources: tuple[str, ...] = ()
    size: int = 1

    def __post_init__(self) -> None:
        if self.children:
            self.size = 1 + sum([child.size for child in self.children])

    @property
    def content(self) -> tuple[object, ...]:
        """The fields that the diff compares."""
        return (self.role, self.name, self.value, self.flags, self.fingerprint)

    def walk(self) -> Iterator["SnapshotNode"]:
        stack = [self]
        while stack:
            node = stack.pop()
            yield node
            stack.extend(reversed(node.children))

    def text(self) -> str:
        return " ".join(node.name for node in self.walk() if node.name)


def normalize_name(text: str) -> str:
    """`text` without whitespace or case, for comparing names."""
    return "".join(text.split()).casefold()


def quote(text: str) -> str:
    quoted = orjson.dumps(text).decode()
    return quoted if quoted.isprintable() else _UNSAFE_CHARACTERS.sub(lambda m: f"\\u{ord(m[0]):04x}", quoted)


def format_node(node: SnapshotNode, *, urls: bool = False, focus: bool = True) -> str:
    """A node's line, without its uid."""
    line = f"{node.role} {quote(node.name)}" if node.name else node.role
    if node.value:
        line += f" value={quote(node.value)}"
    if node.focused and focus:
        line += " focused"
    if node.flags:
        line += " " + " ".join(node.flags)
    if node.near:
        line += f" near={quote(node.near)}"
    if urls and node.url:
        line += f" url={quote(node.url)}"
    return line
