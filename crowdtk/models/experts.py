"""Experts have the last word, and their answers teach only as far as their sample allows."""

from dataclasses import replace
from enum import Enum

import numpy as np

from crowdtk.data.corpus import Corpus
from crowdtk.data.evidence import Evidence
from crowdtk.data.posterior import Posterior
from crowdtk.models.confusion import expert_constraints
from crowdtk.models.decisions import legalised
from crowdtk.numeric.arrays import Bools, Floats, keyed, mid_ranks, normalised


class ExpertSampling(Enum):
    """How the experts' items seem to have been chosen."""

    RANDOM = "random"
    SELECTED = "selected"  # by their votes, as in a review queue
    CORRECTIONS = "corrections"  # by the expert's own answer: nearly all overturn the consensus


def judge_sample(
    confidence: Floats,
    checked: Bools,
    confirmed: Bools,
    *,
    chance: float = 0.5,
    standard_errors: float = 3.0,
) -> ExpertSampling:
    """Compare the experts' items with the rest, by a rank-sum test.

    All three arrays have one entry for each item that the crowd answered. `confidence` is any
    measure of how sure a fit without the experts is, `checked` says where an expert answered, and
    `confirmed` where their answer is that fit's. Corrections confirm it less than half as often as
    `chance` would. At three `standard_errors`, one random sample in 400 is taken for a chosen one.
    """
    n_checked, n_others = np.count_nonzero(checked), np.count_nonzero(~checked)
    if not n_checked:
        return ExpertSampling.RANDOM
    if confirmed[checked].mean() < chance / 2:
        return ExpertSampling.CORRECTIONS
    rank = mid_ranks(confidence.round(9))
    error = rank.std() * np.sqrt(n_others / n_checked / max(len(rank) - 1, 1))
    is_usual = abs(rank[checked].mean() - rank.mean()) <= standard_errors * error + 1e-9
    return ExpertSampling.RANDOM if is_usual else ExpertSampling.SELECTED


def obey_experts(corpus: Corpus, evidence: Evidence, posterior: Posterior) -> Posterior:
    """The posterior with the experts' labels wherever they voted. Every method ends with this.

    Where experts disagree, the posterior chooses among their commonest labels.
    """
    if not evidence.trusted.any():
        return posterior
    sites, constraints = expert_constraints(evidence)
    allowed = constraints == 0
    kept = normalised(posterior.marginals[sites] * allowed) * allowed
    marginals, best = posterior.marginals.copy(), posterior.best.copy()
    known = posterior.known.copy()
    marginals[sites], known[sites] = normalised(kept), True
    overruled = ~allowed[np.arange(len(sites)), best[sites]]
    best[sites[overruled]] = kept[overruled].argmax(axis=1)
    tied = None if posterior.tied is None else posterior.tied.copy()
    if tied is not None:
        tied[sites[allowed.sum(axis=1) == 1]] = False
    obeyed = replace(posterior, marginals=marginals, best=best, known=known, tied=tied)
    if not (evidence.labels.has_spans and overruled.any()):
        return obeyed
    return _with_span_confidence(corpus, evidence, posterior, obeyed)


def _with_span_confidence(
    corpus: Corpus, evidence: Evidence, before: Posterior, after: Posterior
) -> Posterior:
    """`after` made legal. A span that was there before keeps its confidence."""
    after = legalised(corpus, evidence.labels, after)
    if before.span_confidence is not None and after.span_confidence is not None:
        old, new = (evidence.labels.spans(each.best, corpus.opens) for each in (before, after))
        _, was, now = np.intersect1d(
            keyed(old.start, old.end), keyed(new.start, new.end), return_indices=True
        )
        same = (old.type[was] == new.type[now]) & (after.span_confidence[now] < 1)
        after.span_confidence[now[same]] = before.span_confidence[was[same]]
    return after
