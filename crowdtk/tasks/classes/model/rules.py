"""Annotators who give their own few labels or abstain, as labelling rules do.

Such a vote is a constant, which a confusion matrix takes for noise. The evidence lies in whether
the rule fires:

    P(fires with given | true) = P(true | fires with given) * P(fires with given) / P(true)
    P(abstains | true) = 1 - Σ over given of that
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import gammaln

from crowdtk.data.evidence import Evidence
from crowdtk.models.confusion import incidence
from crowdtk.numeric.arrays import Bools, Floats, Ints, normalised, sums
from crowdtk.tasks.classes.model.votes import ClassVotes, ResponseCounts

_MOST_ANSWERED = 0.95  # of the items; whoever answers more does not abstain
_BY_CHANCE = 1e-3  # that an ordinary annotator keeps to so few labels
_LEAST_CHECKED = 10  # items, from which ordinary annotators can expose a lazy worker
_LEAST_KAPPA = 0.2  # with those annotators; a batch with more of one label gives a little
_STANDARD_ERRORS = 2.5

# How often a narrow rule is thought to do better than guess. It falls to 0 as the rule fires on
# more of the items, since a rule that fires everywhere says nothing.
_PRIOR_COMPETENCE = 0.5
# Rules that fire on the same kind of item vouch for each other, and a rule that fires alone
# vouches for itself. So the prior keeps most of the say, however often the rule fires.
_PRIOR_FIRINGS, _PRIOR_PER_FIRING = 8.0, 2.0
_SILENCE_WEIGHT = 0.5  # rules also fall silent together, as on short texts
_MOST_RATE = 0.97  # so that one silence cannot rule a label out


@dataclass(frozen=True, eq=False)
class Rules:
    """The likelihood of the rules' votes and silences."""

    weight: Floats  # [annotators] 0 for one who is no rule
    pair: Ints  # [pairs] annotator * labels + given, ascending
    log_fired: Floats  # [pairs, true] beside the rule's silence
    log_silent: Floats  # [true] of every rule abstaining

    @classmethod
    def of(cls, seen: ResponseCounts, weight: Floats, mass: Floats) -> "Rules":
        """`mass` [labels] is the expected number of voted items with each label."""
        own = weight[seen.annotator] > 0
        counts = seen.counts[own].reshape(own.sum(), -1, seen.n_labels).sum(axis=1)
        seen = replace(seen, pair=seen.pair[own], counts=counts)
        shares, fired = normalised(mass + 1), seen.counts.sum(axis=1, keepdims=True)
        competence = _PRIOR_COMPETENCE * (1 - fired / (mass.sum() + 1))
        is_own = seen.given[:, None] == np.arange(len(shares))
        prior = (1 - competence) * shares + competence * is_own
        truth = normalised(seen.counts + (_PRIOR_FIRINGS + _PRIOR_PER_FIRING * fired) * prior)
        rate = np.minimum(truth * (fired + 1) / (mass.sum() + 2) / shares, _MOST_RATE)
        silent = _SILENCE_WEIGHT * np.log1p(-np.minimum(seen.totals(rate), _MOST_RATE))
        log_fired = weight[seen.annotator, None] * (np.log(rate) - silent[seen.annotator])
        return cls(weight, seen.pair, log_fired, np.einsum("a,al->l", weight, silent))


def rule_weights(votes: ClassVotes, is_rule: Bools) -> Floats:
    """[annotators] The exponent on each rule's likelihood, and 0 for the other annotators.

    Rules that fire on the same items share one weight. Each counts the others
    by the squared cosine between the items on which they fire.
    """
    own, size = votes.votes.where(is_rule[votes.votes.annotator]), len(is_rule)
    fired = incidence(own.site, own.annotator, (votes.shape[0], size))
    inverse = 1 / np.maximum(sums(own.annotator, size), 1)
    together = inverse * ((fired.T @ fired).power(2) @ inverse)
    weights: Floats = is_rule / np.maximum(together, 1)
    return weights


def find_rules(evidence: Evidence, votes: ClassVotes) -> Bools:
    """[annotators] Who abstains outside a few labels, by declaration or by the look of their votes.

    A lazy worker also keeps to one label, but on items that others label as they label the rest.
    """
    seen = ResponseCounts.of(votes, np.zeros((len(votes.pair), 0)))
    size, n_labels = seen.n_annotators, seen.n_labels
    frequency = sums(votes.responses.incidence.indices, len(seen.pair))
    answered, n_given = sums(seen.annotator, size, frequency), sums(seen.annotator, size)
    abstains = (answered > 0) & (answered < _MOST_ANSWERED * np.count_nonzero(votes.n_votes))
    share = normalised(sums(seen.given, n_labels, frequency))[seen.given]
    ways = gammaln(n_labels + 1) - gammaln(n_given + 1) - gammaln(n_labels - n_given + 1)
    log_chance = ways + answered * np.log(sums(seen.annotator, size, share) + (n_given == 0))
    narrow = abstains & (2 * n_given <= n_labels) & (log_chance < np.log(_BY_CHANCE))
    declared = abstains & ~evidence.covered.all(axis=1) if evidence.covers else abstains & False
    is_rule: Bools = declared | narrow
    if narrow.any():
        is_rule &= declared | ~_look_lazy(votes, seen, is_rule)
    if 2 * answered[is_rule].sum() > answered.sum():  # among rules, a rare constant is one too
        is_rule |= abstains & (n_given == 1)
    return is_rule


def _look_lazy(votes: ClassVotes, seen: ResponseCounts, suspect: Bools) -> Bools:
    """[annotators] Whether the ordinary annotators fail to bear a suspect's votes out."""
    tally = votes.tally(1.0 * ~suspect[votes.votes.annotator])
    judged = tally.sum(axis=1) > 0
    shares, rows = normalised(tally) * judged[:, None], np.flatnonzero(suspect[seen.annotator])
    own = replace(seen, pair=seen.pair[rows], counts=seen.counts[rows])
    fired = votes.responses.incidence.T[rows]
    found = (fired @ shares)[np.arange(len(rows)), own.given]
    checked, usual = fired @ judged.astype(np.float64), normalised(shares.sum(axis=0))[own.given]
    room = checked * (1 - usual)
    columns = [fired.sum(axis=1), checked, found - checked * usual, room, room * usual]
    n_fired, n_checked, excess, room, variance = own.totals(np.stack(columns, axis=1)).T
    needed = np.maximum(_LEAST_KAPPA * room, _STANDARD_ERRORS * np.sqrt(variance))
    lazy: Bools = (n_checked >= np.minimum(_LEAST_CHECKED, n_fired / 2)) & (excess <= needed)
    return lazy
