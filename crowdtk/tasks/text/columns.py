"""The records of free text."""

from crowdtk.tasks.interface.columns import Columns

COLUMNS = Columns(said={"label": str}, scored={"label": str, "confidence": float})
