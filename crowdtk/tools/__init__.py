"""Annotation tools' exports: how each is recognised, and the modules that read and write it."""

from typing import Any

from crowdtk.format import Format
from crowdtk.tasks import CHOICES, CLASSES, RATINGS, SPANS
from crowdtk.tools import signs

_ANY_TEXT = (CLASSES, CHOICES, RATINGS, SPANS)
_WRITERS = "crowdtk.tools.writers"


def _tool(name: str, *claims: Any, **writing: Any) -> Format:
    module = name.replace("-", "_")
    writing |= {"writer": f"{_WRITERS}.{module}"} if writing else {}
    return Format(name, f"{__name__}.{module}", *claims, **writing)


# In the order in which they get to claim a file.
FORMATS = (
    _tool(
        "label-studio",
        signs.label_studio,
        signs.label_studio_storage,
        writes=_ANY_TEXT,
        keeps_gold=True,
    ),
    Format(
        "label-studio-predictions",
        f"{__name__}.label_studio",
        writes=_ANY_TEXT,
        writer=f"{_WRITERS}.label_studio_predictions",
    ),
    _tool("prodigy", signs.prodigy, writes=_ANY_TEXT),
    _tool("argilla", signs.argilla),
    _tool("doccano", signs.doccano, writes=_ANY_TEXT),
    _tool("brat", signs.brat, signs.brat_folder, writes=(SPANS,)),
    _tool("inception", signs.inception, signs.inception_folder),
    _tool("potato", signs.potato, signs.potato_folder),
    _tool("sagemaker", signs.sagemaker, signs.sagemaker_folder),
    _tool("mturk", signs.mturk),
    _tool("toloka", signs.toloka),
    _tool("crowdflower", signs.crowdflower),
    _tool("mace", signs.mace),
)
