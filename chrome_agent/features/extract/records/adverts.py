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
        leader = first_element_of(record)
        if has_advert_name(leader):
            return True
        # In a table, or alone, the word is data.
        labels = (node for node in leader.walk() if 0 < node.chars < 16 and node.has_words)
        return (
            leader.tag != "tr"
            and 1 < leader.text_runs < 40
            and any(_ADVERT_LABEL.match(node.text()) for node in labels)
        )

    kept = [record for record in records if not is_advert(record)] if len(records) > 2 else records
    # On a site of classified adverts, they are the records.
    return RecordGroup(kept, adverts=len(records) - len(kept)) if len(kept) > 1 else RecordGroup(records)
