"""When and in which batch the answers of a data set were given, and which were rejected."""

from itertools import pairwise
from pathlib import PurePath

import numpy as np

from crowdtk.data.dataset import Dataset, History
from crowdtk.numeric.arrays import Floats, Ints, keyed
from crowdtk.reading.join.columns import Names, SparseColumn, present
from crowdtk.reading.join.ledger import ANONYMOUS
from crowdtk.reading.join.questions import Settled
from crowdtk.reading.join.rows import Rows

MAX_FILE_BATCHES = 200


def history(settled: Settled, voters: Rows, voting: Ints, dataset: Dataset) -> History | None:
    """None where there is nothing to tell. The `voting` rows of `voters` made the data set."""
    whole, outcome, item_numbers = settled.whole, settled.outcome, settled.item_numbers
    columns, size = whole.ledger.answers.revisions, len(whole.item)
    batch, batches = _batches(whole)
    if not columns and len(batches) < 2:
        return None
    if dataset.corpus.tokens is not None or len(voting) > len(dataset.layers[0].votes):
        keys = keyed(voters.item[voting], voters.annotator[voting])
        voting = voting[np.intersect1d(keys, keyed(*dataset.answered()), return_indices=True)[1]]
    some = slice(None) if len(voting) == len(voters.item) else voting

    rejected = outcome.rejected[np.isin(whole.item[outcome.rejected], item_numbers)]
    is_named = np.array([name != ANONYMOUS for name in whole.annotators], bool)
    rejected = rejected[is_named[whole.annotator[rejected]]]
    authors = [whole.annotators[number] for number in whole.annotator[rejected].tolist()]
    names = Names()
    names.numbers([*dataset.annotators, *sorted(set(authors))])

    def known(column: SparseColumn) -> Floats:
        if not column:
            return np.broadcast_to(np.nan, len(voting) + len(rejected))
        return column.array(size)[np.append(outcome.standing[some], rejected)]

    batch = batch[np.append(outcome.first_copy[some], rejected)]
    used = present(batch, len(batches))
    return History(
        np.append(
            voters.item[some], np.searchsorted(item_numbers, whole.item[rejected]).astype("i")
        ),
        np.append(voters.annotator[some], names.numbers(authors)),
        known(columns.time),
        known(columns.seconds),
        batch if len(used) == len(batches) else np.searchsorted(used, batch),
        np.repeat([False, True], [len(voting), len(rejected)]),
        tuple(names),
        tuple(batches[number] for number in used),
    )


def _batches(rows: Rows) -> tuple[Ints, list[str]]:
    """[answers] The tool's batch, or else the input; and the names of those, in order.

    Files that each hold one annotator are people, and very many files are documents or tasks.
    Their folder is then the batch.
    """
    ledger, names = rows.ledger, Names()
    bounds = [*(part.first_answer for part in ledger.parts), len(rows.item)]
    files = [
        (part, rows.annotator[a:b])
        for part, (a, b) in zip(ledger.parts, pairwise(bounds), strict=True)
    ]
    by_folder = len(files) > MAX_FILE_BATCHES or all((own == own[:1]).all() for _, own in files)
    inputs = {
        part: str(PurePath(part.name).parent)
        if by_folder and part.folder is not None
        else part.name
        for part, own in files
        if len(own)
    }
    names.numbers(list(ledger.batches))
    names.numbers([inputs[part] for part in sorted(inputs, key=lambda part: part.order)])
    batch = np.repeat(
        names.numbers(list(inputs.values())), [len(own) for _, own in files if len(own)]
    )
    if stated := ledger.answers.revisions.batch:
        batch = np.where((numbers := stated.array(len(batch))) < 0, batch, numbers)
    return batch, list(names)
