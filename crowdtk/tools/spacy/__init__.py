"""spaCy's training files, which are only written."""

from crowdtk.format import Format
from crowdtk.tasks import CHOICES, CLASSES, RATINGS, SPANS, TOKENS

FORMAT = Format(
    "spacy",
    "",
    writes=(CLASSES, CHOICES, RATINGS, TOKENS, SPANS),
    writer="crowdtk.tools.spacy.writer",
    suffixes=(".spacy",),
    library="spacy",
)
