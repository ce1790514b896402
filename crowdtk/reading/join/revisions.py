"""Which state of an answer stands, where the inputs hold several."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from crowdtk.data.account import Account
from crowdtk.data.answer_table import ANONYMOUS, StatedMeasurement, Status
from crowdtk.data.joined import JoinedAnswers
from crowdtk.errors import Source
from crowdtk.numeric.arrays import Bools, Floats, Ints, distinct, keyed, ranges

# An answer is compared with so many of its annotator's rejections on that item, the last read.
MAX_COMPARED_REJECTIONS = 16


class StandingRows(NamedTuple):
    """Rows of the answer table, in ascending order."""

    rows: Ints
    first_copy: Ints  # [rows] the same answer in the earliest input that holds it
    rejected: Ints  # one row for each rejection, however many inputs repeat it


def with_omissions(joined: JoinedAnswers) -> JoinedAnswers:
    """With answers withdrawn whose annotation has a later state that leaves their question out.

    That state must be in another input, and one that asks the question.
    """
    table, catalogue = joined.table, joined.table.catalogue
    if len(catalogue.parts) < 2 or len(catalogue.questions) < 3:
        return joined
    question, part, time = table.question, table.part, table.time
    some = np.flatnonzero((table.annotation >= 0) & ~np.isnan(time))
    pair = distinct(keyed(joined.item[some], joined.annotator[some]))[1]
    annotation = distinct(keyed(pair, table.annotation[some]))[1]
    by_time = np.argsort(time[some], kind="stable")
    latest = np.zeros(len(some), np.int64)
    latest[annotation[by_time]] = some[by_time]
    later = latest[annotation]
    own, is_latest = keyed(annotation, question[some]), part[some] == part[later]
    is_omitted = ~np.isin(own, own[is_latest]) & (time[some] < time[later])
    is_omitted &= np.isin(keyed(part[later], question[some]), keyed(part, question))
    is_omitted &= np.maximum(table.status[some], table.status[later]) < Status.WITHDRAWN
    joined.skip("since withdrawn", some[is_omitted], by=later[is_omitted])
    status = table.status.copy()
    status[some[is_omitted]] = Status.WITHDRAWN
    return replace(joined, table=replace(table, status=status))


def latest_states(joined: JoinedAnswers, some: Ints, adds_up: bool) -> StandingRows:
    """Settle `some` rows, which answer one question.

    The copies of one annotation id give way to its latest state. Rejections and withdrawals then
    remove what came before them, and of an annotator's other answers on an item the latest stands.
    Answers that nothing puts in order all stand, and share one vote. With `adds_up`, so do
    the rows of one input.
    """
    ordered, repeats = joined.grouped(some)
    is_present = np.zeros(len(joined.item), bool)
    is_present[some] = True
    first_copy = np.arange(len(joined.item), dtype=np.int32)
    if repeats.any():
        is_shared = repeats | np.roll(repeats, -1)
        contest = _Contest(joined, ordered[is_shared], np.cumsum(~repeats[is_shared]))
        contest.settle_ids()
        contest.apply_rejections()
        contest.settle_answers(adds_up)
        is_present[contest.row[~contest.stands]] = False
        first_copy[contest.row] = contest.first_copy
    standing = np.flatnonzero(is_present & (joined.table.status < Status.WITHDRAWN))
    rejected = np.flatnonzero(is_present & (joined.table.status == Status.REJECTED))
    return StandingRows(standing, first_copy[standing], rejected)


def latest_measurements(
    given: Sequence[StatedMeasurement], account: Account
) -> list[StatedMeasurement]:
    """Of an annotator's measurements on one subject, the latest, by the rule for answers."""
    subjects = defaultdict(list)
    for each in given:
        m = each.measurement
        subjects[m.annotator, m.kind, m.pattern or m.label].append(each)
    standing = []
    for states in subjects.values():
        last = max(each.order for each in states)
        latest = [each for each in states if each.order == last]
        if any(each.time is not None for each in latest):
            time = max(each.time for each in states if each.time is not None)
            latest = [each for each in states if each.time == time]
        said, places = {each.measurement for each in latest}, set(map(id, latest))
        standing += [each for each in latest if each.measurement.label]
        for m in (each.measurement for each in states if id(each) not in places):
            reason = "repeated" if m in said else "replaced"
            account.skip(reason, m.source or Source("<records>"), bool(m.label))
    return standing


class _Contest:
    """The rows that share their item and annotator with another. Each `pair` is one such group."""

    def __init__(self, joined: JoinedAnswers, row: Ints, pair: Ints) -> None:
        table, self.joined, self.row, self.pair = joined.table, joined, row, pair
        self.id, self.time, self.status = table.annotation[row], table.time[row], table.status[row]
        self.order = np.array([part.order for part in table.catalogue.parts])[table.part[row]]
        self.is_gold, self.content = table.is_gold[row], joined.fingerprints(row)
        self.is_vote = self.status < Status.WITHDRAWN
        self.is_named = np.array([name != ANONYMOUS for name in joined.annotators])[
            joined.annotator[row]
        ]
        self.stands = np.ones(len(row), bool)
        self.first_copy = row.copy()

    def settle_ids(self) -> None:
        # A review seldom changes an answer's time, so only a later time outlasts a rejection.
        rank = self.order + (self.status == Status.REJECTED) * (self.order.max() + 1)
        self._keep_latest(self.id >= 0, keyed(self.pair, self.id), self.time, rank)

    def apply_rejections(self) -> None:
        ends = np.flatnonzero(self.stands & self.is_named & ~self.is_vote)
        votes = np.flatnonzero(self.stands & self.is_vote)
        last = np.searchsorted(self.pair[ends], self.pair[votes], "right")
        first = np.searchsorted(self.pair[ends], self.pair[votes])
        first = np.maximum(first, last - MAX_COMPARED_REJECTIONS)
        vote, end = np.repeat(votes, last - first), ends[ranges(first, last)]
        is_copy = (self.content[vote] == self.content[end]) & (self.status[end] == Status.REJECTED)
        is_above = self.row[vote] < self.row[end]
        is_unreviewed = self.status[vote] != Status.APPROVED
        later_input = self.order[end] - self.order[vote]
        came_before = (later_input > 0) | (
            is_copy & np.where(later_input == 0, is_above, is_unreviewed)
        )
        later_time = self.time[end] - self.time[vote]
        removes = (later_time > 0) | (came_before & ~(later_time < 0))
        removes &= (self.id[vote] < 0) | (self.id[end] < 0)  # or else they are two answers
        losers, once = np.unique(vote[removes], return_index=True)
        self._drop(losers, end[removes][once])

    def settle_answers(self, adds_up: bool) -> None:
        time = np.full(len(self.row), np.nan) if adds_up else self.time
        votes = self.is_vote & self.is_named
        self._keep_latest(votes, keyed(self.pair, self.is_gold.astype(np.int8)), time, self.order)
        rejections = (self.status == Status.REJECTED) & (self.id < 0) & self.is_named
        self._keep_latest(rejections, self.pair, np.full(len(self.row), np.nan), self.order)

    def _keep_latest(self, among: Bools, key: Ints, time: Floats, rank: Ints) -> None:
        """Of the rows with one key, keep the latest by time and then by rank.

        Times decide only if the input of the highest rank has them.
        """
        some = np.flatnonzero(among & self.stands)
        if not len(some):
            return
        some = some[np.argsort(key[some], kind="stable")]
        opens = np.append(True, key[some][1:] != key[some][:-1])
        starts, group = np.flatnonzero(opens), np.cumsum(opens) - 1
        time, rank = time[some], rank[some]
        is_last = rank == np.maximum.reduceat(rank, starts)[group]
        has_times = np.logical_or.reduceat(is_last & ~np.isnan(time), starts)[group]
        wins = np.where(has_times, time == np.fmax.reduceat(time, starts)[group], is_last)
        wins &= rank == np.maximum.reduceat(np.where(wins, rank, -1), starts)[group]
        winner = np.maximum.reduceat(np.where(wins, some, -1), starts)[group]
        self._drop(some[~wins], winner[~wins])

    def _drop(self, losers: Ints, winners: Ints) -> None:
        """Take rows out of the contest, and tell which row ended each vote."""
        self.stands[losers] = False
        losers, winners = losers[self.is_vote[losers]], winners[self.is_vote[losers]]
        is_same = self.content[losers] == self.content[winners]
        is_copy, is_edit = (self.is_vote[winners] & each for each in (is_same, ~is_same))
        latest_first = np.argsort(-self.order[losers[is_copy]], kind="stable")
        copies, originals = winners[is_copy][latest_first], losers[is_copy][latest_first]
        self.first_copy[copies] = self.first_copy[originals]
        self.joined.skip("repeated", np.sort(self.row[losers[is_copy]]))
        for reason, chosen in (
            ("replaced", is_edit),
            ("since withdrawn", self.status[winners] == Status.WITHDRAWN),
            ("since rejected", self.status[winners] == Status.REJECTED),
        ):
            self.joined.skip(reason, self.row[losers[chosen]], by=self.row[winners[chosen]])
        recent_first = np.lexsort((-self.order[losers], -self.time[losers]))
        edited = recent_first[is_edit[recent_first]]
        self.joined.table.fill_unseen(self.row[winners[edited]], self.row[losers[edited]])
