"""What an annotator's silence says: which types they cover, and how much their O counts.

Both are read off the votes before EM starts. EM cannot find them by itself: started from a vote
that drops the spans of a minority, it concludes that the minority is wrong.

Coverage. Someone who covers a type gives it about the share of their marks that the others give
it on the same items. Someone who does not gives it almost none. The two are compared as negative
binomial counts, under a prior that is learned from all the (annotator, type) pairs.

Silence. People who read the text find most of the spans that others agree on, and their silence
means "no". Rules each know a small part of the spans, and their silence means "I don't know". With
r the share of the others' confirmed marks of a covered type that an annotator marked too,

    weight of an O = ramp(the crowd's mean r) * min(1, r / (half of the crowd's mean r))
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, logit, xlogy

from crowdtk.data.evidence import Evidence
from crowdtk.models.confusion import incidence
from crowdtk.models.shared_errors import family_weights
from crowdtk.numeric.arrays import Bools, Floats, Ints, distinct, normalised, sums
from crowdtk.numeric.parallel import in_parallel
from crowdtk.tasks.tokens.model.batches import Batch

Silence = Literal["learned", "against", "abstain"]

_STRAY_RATE = 0.02  # of the expected marks, which slips give to a type that is not covered
_SHAPE = 2.0  # of the negative binomial: those who cover a type still differ widely on it
_PARTIAL_PRIOR = (1.0, 9.0)  # pseudo-pairs that are not covered, and that are
_PRIOR_ROUNDS = 20
_PARTIAL_CHANCE = 0.5  # from which a type is taken not to be covered

# The ends of the ramp. Real sets of rules lie at 0.15 to 0.55, and crowds and systems above 0.65.
_RULES_RECALL, _CROWD_RECALL = 0.3, 0.65
_LONE_MARK = 0.1  # so that spammers' marks, which nobody confirms, do not make a crowd look blind
WEAK_SILENCE = 0.5  # an O that weighs less is nearer to "I don't know" than to "no"
_RECALL_PRIOR = (3.2, 0.8)  # found and missed pseudo-marks, so that a tiny crowd is ordinary


@dataclass(frozen=True, eq=False)
class Coverage:
    covered: Bools  # [annotators, types]
    silence: Floats  # [annotators, types] the weight of an O against a type that is covered
    usual_silence: float = 1.0  # that of a new annotator

    @classmethod
    def full(cls, n_annotators: int, n_types: int, silence: float = 1.0) -> "Coverage":
        shape = (n_annotators, n_types)
        return cls(np.ones(shape, bool), np.full(shape, silence), silence)

    @property
    def against(self) -> Floats:
        """[annotators, types] The weight of an O against each type."""
        against: Floats = self.silence * self.covered
        return against

    def given(self, evidence: Evidence) -> "Coverage":
        """For all the annotators of `evidence`. What it declares overrules what was learned."""
        covered, known = evidence.covered.copy(), len(self.covered)
        covered[:known] &= self.covered | (_declared(evidence) | evidence.trusted)[:known, None]
        silence = np.full(covered.shape, self.usual_silence)
        silence[:known] = self.silence
        silence[evidence.trusted] = 1
        return Coverage(covered, silence, self.usual_silence)


def learn_coverage(
    batches: list[Batch], evidence: Evidence, family: Ints, silence: Silence
) -> Coverage:
    labels = evidence.labels
    if silence != "learned" or labels.outside is None:
        weight = float(silence != "abstain" or labels.outside is None)
        return Coverage.full(len(evidence.annotators), len(labels.types), weight).given(evidence)
    own, seen, found = np.sum(in_parallel(lambda each: _overlaps(each, family), batches), axis=0)
    covered = np.where(_declared(evidence)[:, None], evidence.covered, _covered(own, seen))
    seen, found = seen * covered, found * covered
    prior = sum(_RECALL_PRIOR)
    mean = (found.sum() + _RECALL_PRIOR[0]) / (seen.sum() + prior)
    overall = (found.sum(axis=1) + prior * mean) / (seen.sum(axis=1) + prior)
    recall = (found + prior * overall[:, None]) / (seen + prior)
    level = float(np.interp(mean, [_RULES_RECALL, _CROWD_RECALL], [0, 1]))
    return Coverage(covered, level * np.minimum(recall / (mean / 2), 1), level)


def _declared(evidence: Evidence) -> Bools:
    return np.array([name in evidence.covers for name in evidence.annotators], bool)


def _overlaps(batch: Batch, family: Ints) -> Floats:
    """[3, annotators, types] Own spans; others' spans that they saw; those that they marked too.

    A span is shared out over its tokens, so a part of one counts in part.
    """
    n_sites, crowd = batch.corpus.n_sites, batch.evidence.without_experts()
    votes, labels = crowd.votes, crowd.labels
    n_annotators, n_types = len(crowd.annotators), len(labels.types)
    rows = np.flatnonzero(votes.label != labels.outside)
    marks = votes.where(rows)
    kind = labels.type_of[marks.label]
    span: Ints = np.cumsum(~labels.continues[marks.label], dtype=np.int64)
    share = 1 / sums(span, 0)[span]
    weight = family_weights(votes, family)[rows]
    places, place = distinct(marks.site.astype(np.int64) * n_types + kind)
    mass, markers = sums(place, 0, share * weight), sums(place, 0, weight)
    worth = _confirmed(mass, markers)
    without_own = _confirmed(mass[place] - share * weight, markers[place] - weight)
    cell = marks.annotator.astype(np.int64) * n_types + kind
    own, itself = (
        sums(cell, n_annotators * n_types, each).reshape(n_annotators, n_types)
        for each in (share, worth[place] - without_own)
    )
    marked = csr_array((worth, np.divmod(places, n_types)), (n_sites, n_types))
    seen, found = (
        (incidence(each.annotator, each.site, (n_annotators, n_sites)) @ marked).toarray() - itself
        for each in (votes, marks)
    )
    return np.array([own, seen, found]).round(9)


def _confirmed(mass: Floats, markers: Floats) -> Floats:
    """Each mark counts once for every other annotator who confirms it, and a little by itself."""
    worth: Floats = mass * (np.maximum(markers - 1, 0) + _LONE_MARK)
    return worth


def _covered(own: Floats, seen: Floats) -> Bools:
    """[annotators, types] Whether each marks the type at anything like the others' rate."""
    expected = own.sum(axis=1, keepdims=True) * normalised(seen)
    tested = (expected > 0) & (seen > 0)
    count, mean = own[tested], expected[tested]
    partial, full = (
        xlogy(count, each) - (count + _SHAPE) * np.log(_SHAPE + each)
        for each in (_STRAY_RATE * mean, mean)
    )
    share = _PARTIAL_PRIOR[0] / sum(_PARTIAL_PRIOR)
    for _ in range(_PRIOR_ROUNDS):
        chance = expit(partial - full + logit(share))
        share = (chance.sum() + _PARTIAL_PRIOR[0]) / (len(chance) + sum(_PARTIAL_PRIOR))
    covered = np.ones(own.shape, bool)
    covered[tested] = chance < _PARTIAL_CHANCE
    return covered
