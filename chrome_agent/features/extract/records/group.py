"""A group of similar records, which is a candidate for the page's main list."""

from dataclasses import dataclass, field

from chrome_agent.features.extract.records.model import OutlineNode, Record, elements_of, first_element_of
from chrome_agent.features.extract.records.tables import Columns

_SAMPLE_SIZE = 40


@dataclass(eq=False)
class RecordGroup:
    records: list[Record]
    columns: dict[OutlineNode, Columns] = field(default_factory=dict)
    # The nearest group whose records hold these.
    outer: "RecordGroup | None" = None
    adverts: int = 0
    score: float = 0

    @property
    def first_element(self) -> OutlineNode:
        return first_element_of(self.records[0])

    @property
    def sample(self) -> list[Record]:
        return self.records[:: len(self.records) // _SAMPLE_SIZE + 1]

    @property
    def chars(self) -> int:
        return sum(
            len(part) if isinstance(part, str) else part.chars for each in self.records for part in each
        )

    @property
    def pattern(self) -> str:
        """The elements of a record, written like CSS."""
        first_elements = [first_element_of(record) for record in self.sample]
        common = [
            name
            for name in self.first_element.classes.split()
            if all(name in each.classes.split() for each in first_elements)
        ]
        rest = [node.tag for node in elements_of(self.records[0])[1:4]]
        return " + ".join([".".join([self.first_element.tag, *common[:2]]), *rest])
