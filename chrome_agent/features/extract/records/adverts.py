"""Telling adverts from the records around them."""

import re

from chrome_agent.features.extract.records.group import RecordGroup
from chrome_agent.features.extract.records.model import OutlineNode, Record, first_element_of

_ADVERT_NAMES = frozenset(
    {"ad", "ads", "advert", "advertisement", "sponsored", "sponsor", "promoted", "adsbygoogle"}
)
_ADVERT_LABEL = re.compile(
    r"\W*(ad|advert|advertisement|sponsored|promoted|anzeige|publicité)\s*([:·•|]|$)", re.I
)


def has_advert_name(node: OutlineNode) -> bool:
    return bool(node.names & _ADVERT_NAMES)


def without_adverts(records: list[Record]) -> RecordGroup:
    def is_advert(record: Record) -> bool:
        first_element = first_element_of(record)
        if has_advert_name(first_element):
            return True
        # A word like "Sponsored" is data, not a label, in a table row or as the record's only text.
        labels = (node for node in first_element.walk() if 0 < node.chars < 16 and node.has_words)
        return (
            first_element.tag != "tr"
            and 1 < first_element.text_runs < 40
            and any(_ADVERT_LABEL.match(node.text()) for node in labels)
        )

    others = [record for record in records if not is_advert(record)] if len(records) > 2 else records
    # If nearly all are adverts, as on a site of classifieds, the adverts are the records.
    return (
        RecordGroup(others, adverts=len(records) - len(others)) if len(others) > 1 else RecordGroup(records)
    )
