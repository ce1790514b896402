"""The formats with a token on each line."""

from crowdtk.format import Format
from crowdtk.reading.sources import detection
from crowdtk.tasks import TOKENS

FORMATS = (
    Format("conllu", "crowdtk.reading.conll.universal", detection.is_conllu),
    Format(
        "conll",
        "crowdtk.reading.conll.crowd",
        detection.is_conll,
        writes=(TOKENS,),
        writer="crowdtk.writing.conll",
        suffixes=(".conll", ".iob", ".bio"),
    ),
)
