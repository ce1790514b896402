"""The ids, times and statuses of the ledger's answers, in columns."""

from dataclasses import dataclass, field
from enum import IntEnum
from math import nan
from typing import NamedTuple

import numpy as np

from crowdtk.data.answers import Revision
from crowdtk.numeric.arrays import Bools, Floats, Ints
from crowdtk.reading.join.columns import Names, SparseColumn


class Status(IntEnum):
    """What became of an answer in the tool. From WITHDRAWN on, it is no vote."""

    SUBMITTED = 0
    APPROVED = 1
    WITHDRAWN = 2
    REJECTED = 3

    @classmethod
    def of(cls, revision: Revision | None) -> "Status":
        if revision is None or not (revision.rejected or revision.approved):
            return cls.SUBMITTED
        return cls.REJECTED if revision.rejected else cls.APPROVED


class Revisions(NamedTuple):
    """[answers] The fields of `Revision` for many answers; None for one that no answer has."""

    id: Ints | None = None  # numbered by `Ledger.revision_ids`; -1 for none
    time: Floats | None = None  # NaN where unknown
    seconds: Floats | None = None
    batch: Ints | None = None  # numbered by `Ledger.batches`; -1 for none
    rejected: Bools | None = None
    approved: Bools | None = None


@dataclass(eq=False)
class RevisionColumns:
    """The revisions of the ledger's answers."""

    id: SparseColumn = field(default_factory=lambda: SparseColumn(-1, "i"))
    time: SparseColumn = field(default_factory=lambda: SparseColumn(nan, "d"))
    seconds: SparseColumn = field(default_factory=lambda: SparseColumn(nan, "d"))
    batch: SparseColumn = field(default_factory=lambda: SparseColumn(-1, "i"))
    status: SparseColumn = field(default_factory=lambda: SparseColumn(Status.SUBMITTED, "b"))

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def put(self, row: int, revision: Revision, ids: Names, batches: Names) -> None:
        """All but the status, which a withdrawal also has."""
        if revision.id is not None:
            self.id.put(row, ids[revision.id])
        if revision.time is not None:
            self.time.put(row, revision.time)
        if revision.seconds is not None:
            self.seconds.put(row, revision.seconds)
        if revision.batch is not None:
            self.batch.put(row, batches[revision.batch])

    def put_all(self, first_row: int, revisions: Revisions) -> None:
        columns = self.id, self.time, self.seconds, self.batch
        for column, values in zip(columns, revisions[:4], strict=True):
            if values is not None:
                column.put_all(first_row, values)
        rejected, approved = (False if each is None else each for each in revisions[4:])
        status = np.where(rejected, Status.REJECTED, np.where(approved, Status.APPROVED, 0))
        if status.any():
            self.status.put_all(first_row, status)
