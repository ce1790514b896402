"""When and in which batch the answers of a data set were given, and which were rejected."""

from pathlib import PurePath

import numpy as np

from crowdtk.data.answer_table import ANONYMOUS
from crowdtk.data.dataset import Dataset, History
from crowdtk.data.joined import JoinedAnswers
from crowdtk.data.table_columns import Numbering, present, taken
from crowdtk.numeric.arrays import Ints
from crowdtk.reading.join.annotators import rows_by_part
from crowdtk.reading.join.questions import JoinedQuestion

MAX_FILE_BATCHES = 200


def history(question: JoinedQuestion, dataset: Dataset, rows: Ints) -> History | None:
    """None where there is nothing to tell. `rows` are those of the data set's answers."""
    whole, standing, item_numbers = question.whole, question.standing, question.item_numbers
    batch, batches = _batches(whole)
    if not whole.table.has_revisions and len(batches) < 2:
        return None
    rejected = standing.rejected[np.isin(whole.item[standing.rejected], item_numbers)]
    is_named = np.array([name != ANONYMOUS for name in whole.annotators], bool)
    rejected = rejected[is_named[whole.annotator[rejected]]]
    authors = [whole.annotators[number] for number in whole.annotator[rejected].tolist()]
    names = Numbering()
    names.numbers([*dataset.annotators, *sorted(set(authors))])
    item, annotator = dataset.answered()
    told = np.append(standing.rows[rows], rejected)
    batch = batch[np.append(standing.first_copy[rows], rejected)]
    used = present(batch, len(batches))
    return History(
        np.append(item, np.searchsorted(item_numbers, whole.item[rejected]).astype(np.int32)),
        np.append(annotator, names.numbers(authors)),
        taken(whole.table.time, told),
        taken(whole.table.seconds, told),
        batch if len(used) == len(batches) else np.searchsorted(used, batch),
        np.repeat([False, True], [len(rows), len(rejected)]),
        tuple(names),
        tuple(batches[number] for number in used),
    )


def _batches(joined: JoinedAnswers) -> tuple[Ints, list[str]]:
    """[answers] The tool's batch, or else the input; and the names of those, in order.

    Files that each hold one annotator are people, and very many files are documents or tasks.
    Their folder is then the batch.
    """
    table, names, files = joined.table, Numbering(), rows_by_part(joined)
    people = (joined.annotator[rows] for rows in files.values())
    is_many = len(table.catalogue.parts) > MAX_FILE_BATCHES
    by_folder = is_many or all((own == own[:1]).all() for own in people)
    names.numbers(list(table.catalogue.batches))
    of_part = np.zeros(len(table.catalogue.parts), np.int32)
    for part in sorted(files, key=lambda each: each.order):
        name = str(PurePath(part.name).parent) if by_folder and part.folders else part.name
        of_part[part.number] = names[name]
    return np.where(table.batch < 0, of_part[table.part], table.batch), list(names)
