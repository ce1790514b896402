"""The records of ratings."""

from collections.abc import Collection

from crowdtk.data.columns import Rows
from crowdtk.numeric.arrays import Floats
from crowdtk.tasks.classes.columns import OneLabelColumns
from crowdtk.tasks.interface.columns import Columns
from crowdtk.tasks.ratings.data import RatingConsensus, RatingDataset

_MOST_GRADES = 30  # a scale with more is a slider


class RatingColumns(OneLabelColumns):
    def has_shares(self, dataset: RatingDataset) -> bool:
        return 0 < len(dataset.label_names) <= _MOST_GRADES

    def shares(self, consensus: RatingConsensus) -> Floats:
        from crowdtk.models.soft_labels import soft_labels

        return soft_labels(consensus.dataset.evidence, consensus.posterior.best)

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
