"""Relations: spans that may have several parts, attributes, and relations between them."""

from crowdtk.tasks.interface import Task
from crowdtk.tasks.spans import SPANS

RELATIONS = Task(
    "relations", "spans with relations", SPANS.methods, is_sequence=True, simpler=SPANS
)
