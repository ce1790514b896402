"""The records of choices."""

from crowdtk.data.columns import PROBABILITIES
from crowdtk.tasks.interface.columns import Columns

COLUMNS = Columns(
    said={"label": [str]},
    scored={"label": [str], "confidence": float, "probabilities": PROBABILITIES},
    table_names={"label": "choices"},
)
