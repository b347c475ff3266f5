"""Types that every layer shares."""

from typing import Any

import msgspec

Json = dict[str, Any]


class ReplyModel(msgspec.Struct, kw_only=True, omit_defaults=True):
    """A piece of a reply. Keys left at their default are not sent."""
