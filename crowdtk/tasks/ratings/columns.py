"""The records of ratings."""

from collections.abc import Collection

from crowdtk.data.columns import Rows
from crowdtk.tasks.classes.columns import OneLabelColumns
from crowdtk.tasks.interface.columns import Columns


class RatingColumns(OneLabelColumns):
    def flat(self, rows: Rows) -> Rows:
        return rows.with_ends("interval")

    def beside_others(self, fields: Collection[str]) -> dict[str, str]:
        if "value" not in fields:  # an annotator's answers
            return {"": "label"}
        scored = {"_label": "label", "_confidence": "confidence"}
        return {"": "value"} | (scored if "confidence" in fields else {})


COLUMNS: Columns = RatingColumns(
    said={"label": str},
    scored={"label": str, "value": float, "interval": [float], "confidence": float},
    table_columns=("interval_low", "interval_high"),
)
