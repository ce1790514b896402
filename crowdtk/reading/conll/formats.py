"""The formats with a token on each line."""

from crowdtk.format import Format
from crowdtk.reading.conll import signs
from crowdtk.tasks import TOKENS

FORMATS = (
    Format("conllu", "crowdtk.reading.conll.universal", signs.is_conllu),
    Format(
        "conll",
        "crowdtk.reading.conll.crowd",
        signs.is_conll,
        writes=(TOKENS,),
        writer="crowdtk.writing.conll",
        suffixes=(".conll", ".iob", ".bio"),
    ),
)
