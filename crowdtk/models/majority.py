"""`mv`: majority vote. Where an expert voted, only the experts' votes count."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from crowdtk.data.corpus import Corpus
from crowdtk.data.evidence import Evidence
from crowdtk.data.labels import OUTSIDE, Spans
from crowdtk.data.posterior import Posterior
from crowdtk.models.decisions import decide
from crowdtk.models.fit import Fit
from crowdtk.models.shared_errors import family_weights
from crowdtk.numeric.arrays import Bools, Floats, normalised, ranges, sums
from crowdtk.numeric.intervals import best_intervals
from crowdtk.settings import setting


@dataclass(frozen=True)
class MajoritySettings:
    """Majority vote."""

    ties: Literal["rule", "random"] = setting(
        "rule",
        "How a tie is broken. rule prefers a span to O, then the commoner label, then the first "
        "name. random draws from the seed, as the papers do.",
    )
    unit: Literal["token", "span"] = setting(
        "token",
        "With token, each token is voted on. With span, the result has the spans that at least "
        "half of the annotators marked exactly.",
        only="spans",
    )
    silence: Literal["against", "abstain"] = setting(
        "against",
        "With against, an O is a vote against every span type that its annotator covers. With "
        "abstain, it is no vote, so a span stands unless another span outvotes it.",
    )


def fit(
    corpus: Corpus,
    evidence: Evidence,
    settings: MajoritySettings,
    rng: np.random.Generator,
    frequency: Floats | None = None,
) -> Fit:
    """`frequency` is as in `decide`."""
    evidence = evidence.overruled(corpus.n_sites)
    electorate, weights = None, None
    if evidence.groups or evidence.covers or settings.silence == "abstain":
        weights = family_weights(evidence.votes, evidence.family)
        electorate = _electorate(evidence, weights, corpus.n_sites, settings.silence == "abstain")
        shares = _shares_among(evidence, weights, electorate)
    else:
        shares = normalised(evidence.counts(corpus.n_sites))
    tie_breaker = rng if settings.ties == "random" else None
    voted = evidence.voted(corpus.n_sites)
    by_token = decide(corpus, evidence.labels, shares, voted, tie_breaker, frequency)
    # A segmentation has no gaps to leave where no span wins, so its vote is always by token.
    if settings.unit == "token" or not evidence.labels.has_spans or evidence.labels.covering:
        return Fit(by_token)
    return Fit(_by_whole_span(corpus, evidence, by_token, weights, electorate, tie_breaker))


def _says_none(evidence: Evidence) -> Bools:
    """[votes] Whether the vote only says "none of my labels": O, or a class that isn't covered."""
    votes, labels = evidence.votes, evidence.labels
    is_outside: Bools = votes.label == labels.ids.get(OUTSIDE, -1)
    if labels.has_spans:
        return is_outside
    return is_outside | ~evidence.covered[votes.annotator, votes.label]


def _electorate(evidence: Evidence, weights: Floats, n_sites: int, abstain: bool) -> Floats:
    """[sites, types] The weight of the votes that count for or against each type."""
    from scipy.sparse import csr_array  # slow to load, and a plain vote does without it

    votes, says_none = evidence.votes, _says_none(evidence)
    if votes.share is not None:
        weights = weights * votes.share
    definite = sums(votes.site, n_sites, weights * ~says_none)[:, None]
    against = says_none & (evidence.trusted[votes.annotator] | (not abstain))
    cells = weights[against], (votes.site[against], votes.annotator[against])
    who = csr_array(cells, (n_sites, len(evidence.annotators)))
    electorate: Floats = definite + who @ evidence.covered.astype(np.float64)
    return electorate


def _shares_among(evidence: Evidence, weights: Floats, electorate: Floats) -> Floats:
    """[sites, labels] Each label's share of its electorate. Votes for none divide the rest."""
    says_none, n_sites = _says_none(evidence), len(electorate)
    shares = evidence.counts(n_sites, weights * ~says_none)
    np.divide(shares, electorate[:, evidence.labels.type_of], out=shares, where=shares > 0)
    rest = np.maximum(1 - shares.sum(axis=1, keepdims=True), 0)
    return normalised(shares + rest * normalised(evidence.counts(n_sites, weights * says_none)))


def _by_whole_span(
    corpus: Corpus,
    evidence: Evidence,
    by_token: Posterior,
    weights: Floats | None,
    electorate: Floats | None,
    rng: np.random.Generator | None,
) -> Posterior:
    marked, _ = evidence.marked(corpus)
    (start, end, kind), span = np.unique(np.array(marked), axis=1, return_inverse=True)
    votes, weighted = evidence.votes, evidence.votes.weighted(weights)
    first = evidence.labels.spans(votes.label, votes.opens(corpus)).start
    support = sums(span.ravel(), len(start), None if weighted is None else weighted[first])
    if electorate is None:
        voters = sums(votes.site, corpus.n_sites, votes.share)[:, None]
        electorate = np.broadcast_to(voters, (corpus.n_sites, len(evidence.labels.types)))
    share = support / np.maximum(electorate[start, kind], electorate[end - 1, kind])
    even = np.isclose(share, 0.5)
    wins = ((share > 0.5) & ~even) | (even if rng is None else even & (rng.random(len(even)) < 0.5))
    chosen = best_intervals(start, end, np.where(wins, share, -1))
    tied = np.zeros(corpus.n_sites, bool)
    tied[ranges(start[even], end[even])] = True
    best = evidence.labels.encode(Spans(start[chosen], end[chosen], kind[chosen]), corpus.n_sites)
    return Posterior(by_token.marginals, best, by_token.known, tied, share[chosen])
