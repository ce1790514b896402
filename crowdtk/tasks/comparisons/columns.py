"""The records of comparisons, and of a leaderboard."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from crowdtk.data.answers import Answer
from crowdtk.data.columns import FieldType, ObjectColumn, Rows
from crowdtk.data.consensus import DECIMALS
from crowdtk.numeric.arrays import Ints
from crowdtk.tasks.comparisons.answer import Form
from crowdtk.tasks.interface.columns import Columns

if TYPE_CHECKING:
    from crowdtk.tasks.comparisons.data import ComparisonDataset
    from crowdtk.tasks.comparisons.leaderboard import OptionValues

_FIELDS: dict[int, dict[str, FieldType]] = {
    Form.PAIR: {"left": str, "right": str, "winner": str},
    Form.RANKING: {"ranking": [str]},
    Form.BEST_WORST: {"options": [str], "best": str, "worst": str},
}
_ELO_MEAN, _ELO_SCALE = 1000, 400 / np.log(10)


class ComparisonColumns(Columns):
    def of_consensus(self, consensus: "OptionValues") -> Iterator[Rows]:
        """Best first. `part` is there only if some options never meet."""
        value, reach, order = consensus.value, consensus.reach, consensus.order
        columns: dict[str, Any] = {
            "option": np.array(consensus.dataset.options, object),
            "value": value.round(DECIMALS) + 0.0,
            "interval": np.column_stack([value - reach, value + reach]).round(DECIMALS),
            "elo": (_ELO_MEAN + _ELO_SCALE * value).round(2),
            "rank": consensus.rank,
            "rank_interval": consensus.rank_interval.T,
            "comparisons": consensus.dataset.appearances(),
            "win_rate": consensus.model.battles.win_rates().round(DECIMALS),
        }
        if consensus.part.any():
            columns["part"] = consensus.part + 1
        written = {
            x: ObjectColumn(own[order].tolist(), self.scored[x]) for x, own in columns.items()
        }
        yield Rows(written, None)

    def of_dataset(self, dataset: "ComparisonDataset") -> Iterator[Rows]:
        """Only the fields of the forms that occur."""
        forms = np.unique(dataset.form).tolist() or [Form.PAIR]
        wanted = {name for form in forms for name in _FIELDS[form]}
        for rows in super().of_dataset(dataset):
            columns = {name: each for name, each in rows.columns.items() if name in wanted}
            yield Rows(
                columns, rows.item, {x: own for x, own in rows.stated.items() if x in wanted}
            )

    def of_votes(self, answers: Sequence[Answer], item: Ints) -> Rows:
        """Where some ranking has a tie, each place of every ranking is a list."""
        rows = super().of_votes(answers, item)
        rankings = rows.columns["ranking"].tolist()
        if not any(isinstance(place, list) for own in rankings for place in own or ()):
            return rows
        tiers = [own and [x if isinstance(x, list) else [x] for x in own] for own in rankings]
        return replace(rows, columns={**rows.columns, "ranking": ObjectColumn(tiers, [[str]])})

    def of_results(self, answers: Sequence[Answer], item: Ints, is_scored: bool) -> Rows:
        records = [{"option": x.item} | (x.value.said() if x.value else {}) for x in answers]
        return Rows.of_records(records, {"option": str, "value": float})

    def flat(self, rows: Rows) -> Rows:
        return rows.with_ends("interval", "rank_interval")


COLUMNS = ComparisonColumns(
    said={name: kind for own in _FIELDS.values() for name, kind in own.items()},
    scored={
        "option": str,
        "value": float,
        "interval": [float],
        "elo": float,
        "rank": int,
        "rank_interval": [int],
        "comparisons": int,
        "win_rate": float,
        "part": int,
    },
    answer_field="value",
)
