"""Splitting a date or a time among the segments of a field."""

import re
from collections.abc import Mapping, Sequence

from chrome_agent.errors import Failure

_ISO = re.compile(
    r"(?:(?P<year>\d{4})-(?P<month>\d\d?)(?:-(?P<day>\d\d?))?)?[T ]?"
    r"(?:(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d))?\s*(?P<period>[AP]M)?)?",
    re.I,
)
_EXAMPLES = {"year": "2030-02", "day": "-28", "hour": "T13:45"}


def split_date(text: str, units: Sequence[str]) -> dict[str, str]:
    """What to type in each segment. The text is ISO 8601, or has the segments' own order."""
    match = _ISO.fullmatch(text.strip())
    parts = {unit: part for unit, part in match.groupdict().items() if part} if match else {}
    if not parts and len(found := re.findall(r"\d+|[AP]M", text, re.I)) == len(units):
        parts = dict(zip(units, found, strict=True))
    if "hour" in parts and parts["hour"].isdigit():
        hour, period = int(parts["hour"]), parts.pop("period", "").upper()
        hour = hour % 12 + 12 * (period == "PM") if period else hour
        parts["hour"] = str(hour % 12 or 12) if "period" in units else str(hour)
        if "period" in units:
            parts["period"] = "PM" if hour >= 12 else "AM"
        if "second" in units:
            parts.setdefault("second", "0")
    if parts.keys() != set(units) or not all(
        part.isdigit() == (unit != "period") for unit, part in parts.items()
    ):
        example = "".join(part for unit, part in _EXAMPLES.items() if unit in units).lstrip("T-")
        raise Failure(
            "bad_request",
            f"The field has segments for {', '.join(units)}.",
            f"Write the value like {example}.",
        )
    return {unit: parts[unit].zfill(4 if unit == "year" else 2) for unit in units}


def same_date(typed: Mapping[str, str], shown: Mapping[str, str]) -> bool:
    return all(
        shown.get(unit, "").lstrip("0").upper() == part.lstrip("0") and shown.get(unit)
        for unit, part in typed.items()
    )
