"""Reading comparisons. An answer's labels are its options, and then its outcome."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from crowdtk.data.account import listed
from crowdtk.data.answer_table import AnswerValues
from crowdtk.data.answers import Answer, Value
from crowdtk.data.corpus import Corpus
from crowdtk.data.dataset import Dataset
from crowdtk.data.joined import JoinedAnswers
from crowdtk.data.panel import Panel
from crowdtk.data.spellings import lookalikes, with_one_spelling
from crowdtk.data.table_columns import NameColumn
from crowdtk.errors import DataError
from crowdtk.numeric.arrays import Floats, Ints, keyed, offsets, ranges
from crowdtk.tasks.comparisons import COMPARISONS
from crowdtk.tasks.comparisons.answer import Comparison, Outcome
from crowdtk.tasks.comparisons.data import ComparisonDataset
from crowdtk.tasks.comparisons.parsing import ONE_HOT, SIDES, parsed_columns
from crowdtk.tasks.comparisons.settings import RankSettings
from crowdtk.tasks.interface.values import Parsing, Values

if TYPE_CHECKING:
    from crowdtk.config import Config


class ComparisonValues(Values):
    task = COMPARISONS
    columns = (
        *((*sides, winner) for winner in ("winner", "label") for sides in SIDES),
        (*SIDES[1], *ONE_HOT[:2]),
        ("ranking",),
        ("options", "best"),
        ("options", "worst"),
        ("winner", "loser"),
    )
    result_columns = ("option", "value")
    fields = tuple(dict.fromkeys(["winner", *sum(columns, ()), *ONE_HOT]))
    columns_remedy = (
        "give it the columns left, right and winner, or model_a, model_b and winner, "
        "or ranking, or options, best and worst; --label-column names another winner's column"
    )
    is_declared = is_ordered = True
    limits_labels = False

    def parse(self, record: Mapping[str, Any], parsing: Parsing) -> None:
        return None

    def claims(self, record: Mapping[str, Any]) -> bool:
        is_choice = isinstance(record.get("options"), list) and {"best", "worst"} <= record.keys()
        return "label" not in record and (is_choice or isinstance(record.get("ranking"), list))

    def parse_columns(self, cells: Mapping[str, NameColumn], parsing: Parsing) -> AnswerValues:
        return parsed_columns(cells, parsing)

    def fields_to_read(self, config: "Config") -> Sequence[str]:
        return config.section(RankSettings).columns

    def prepared(self, joined: JoinedAnswers, corpus: Corpus) -> JoinedAnswers:
        return with_one_spelling(joined)

    def dataset(self, joined: JoinedAnswers, corpus: Corpus) -> tuple[Dataset, Ints]:
        table, labels = joined.table, joined.labels
        rows, share = _in_order(joined, *joined.counted())
        outcomes = list(map(Outcome.of_label, labels))
        options = sorted({x for x, outcome in zip(labels, outcomes, strict=True) if not outcome})
        if "" in options:
            raise DataError("input.rename cannot drop an option", "remove its rows instead")
        if alike := lookalikes(options):
            joined.account.warn(
                f"{table.places.files[0]}: these options' names look alike and were kept apart: "
                f"{listed(alike)}; if they are one option, merge them with input.rename"
            )
        number = {name: at for at, name in enumerate(options)}
        end = table.starts[1:][rows] - 1
        size, outcome = table.size[rows] - 1, table.label[end]
        tiers = [each.tiers if each else () for each in outcomes]
        first = offsets(np.array(list(map(len, tiers)), np.int64))[outcome]
        slots = ranges(end - size, end)
        every_tier = np.array([tier for own in tiers for tier in own], np.int32)
        dataset = ComparisonDataset(
            corpus,
            Panel(tuple(joined.annotators)),
            tuple(options),
            joined.item[rows],
            joined.annotator[rows],
            share,
            np.array([each.form if each else 0 for each in outcomes], np.int8)[outcome],
            size,
            np.array([number.get(each, -1) for each in labels], np.int32)[table.label[slots]],
            every_tier[slots + np.repeat(first - end + size, size)],
        )
        if len(options) < outcomes.count(None):
            _refuse_merged_rivals(dataset, joined, rows)
        return dataset, rows

    def labelling(self, joined: JoinedAnswers, corpus: Corpus) -> Sequence[Value]:
        values: list[Value | None] = joined.table.whole.tolist()
        if None in values:
            remedy = 'give each "option" its "value"; crowdtk rank makes those from comparisons'
            source = joined.source(values.index(None))
            raise DataError("this is a comparison, and no option's value", remedy, source)
        return [each for each in values if each is not None]

    def label_counts(self, dataset: Dataset) -> dict[str, int]:
        assert isinstance(dataset, ComparisonDataset)
        counts = zip(dataset.options, dataset.appearances().tolist(), strict=True)
        return dict(sorted(counts, key=lambda each: -each[1]))

    def preview(self, answer: Answer) -> str:
        if not isinstance(value := answer.value, Comparison):
            return ""
        placed = sorted(zip(value.outcome.tiers, value.options, strict=True))
        tiers = (" = ".join(x for at, x in placed if at == tier) for tier in dict(placed))
        return " > ".join(tiers)

    def totals(self, dataset: Dataset) -> dict[str, int]:
        return {"options": len(dataset.label_names)}


def _refuse_merged_rivals(dataset: ComparisonDataset, joined: JoinedAnswers, rows: Ints) -> None:
    slots = np.sort(keyed(np.repeat(rows, dataset.size), dataset.option))
    for row, option in (divmod(int(x), 1 << 32) for x in slots[1:][np.diff(slots) == 0][:1]):
        cause = f"{dataset.options[option]!r} is compared with itself under another name"
        remedy = "remove the row, or list both spellings in input.labels to keep them apart"
        raise DataError(cause, remedy, joined.source(row))


def _in_order(joined: JoinedAnswers, rows: Ints, share: Floats | None) -> tuple[Ints, Floats]:
    """An annotator's answers on one prompt, in an order that no order of the input changes."""
    share = np.ones(len(rows)) if share is None else share
    is_new = np.diff(keyed(joined.item[rows], joined.annotator[rows]), prepend=-1) != 0
    some = np.flatnonzero(~is_new | ~np.roll(is_new, -1))
    said = joined.fingerprints(rows[some]) & 0xFFFFFFFF
    order = np.arange(len(rows))
    order[some] = some[np.argsort(keyed(np.cumsum(is_new)[some], said), kind="stable")]
    return rows[order], share[order]


VALUES = ComparisonValues()
