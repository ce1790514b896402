"""Word, phrase, regex and proportion labels as evidence on tokens.

A measurement claims that a share of its mentions has a type (or O, or a plain tag); a proportion's
mentions are all the tokens. It adds one amount to that type's log odds at every mention: the amount
that makes the expected share come true, up to a limit that its credibility sets.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from crowdtk.data.corpus import Corpus
from crowdtk.data.evidence import Evidence, Matches
from crowdtk.data.labels import OUTSIDE
from crowdtk.numeric.arrays import Bools, Floats, Ints, distinct, ranges, sums
from crowdtk.numeric.chain import forward_backward
from crowdtk.tasks.tokens.model.lattice import Lattice

_CERTAINTY = 1e-12  # no probability is taken to be nearer than this to 0 or 1
_SWEEPS = 4  # claims on the same tokens each take part of their step, this many times
_BISECTIONS = 20


@dataclass(frozen=True)
class Credibility:
    """What is assumed of a measurement before the votes have judged it."""

    expert: float = 60.0  # log odds: beyond any crowd's, and short of an expert's own vote
    author_prior: tuple[float, ...] = (4.5, 0.5)  # right and wrong pseudo-measurements
    record_mentions: float = 4.0  # what the author's record is worth, beside its own mentions
    singled_out: float = 1.5  # log odds: few words are entities, and fewer are picked by mistake


class TokenMeasurements:
    """The measurements as claims, of which each pattern and label has one."""

    def __init__(
        self, corpus: Corpus, evidence: Evidence, vote: Ints, credibility: Credibility
    ) -> None:
        """`vote` is a labelling that shows where a mention is only part of a longer name."""
        self.corpus, self.evidence, self.credibility = corpus, evidence, credibility
        self.lattice = Lattice(evidence.labels)
        labels, given = evidence.labels, evidence.measurements
        matches = evidence.matches or Matches(np.full(len(given), -1), *np.zeros((3, 0), np.int64))
        kinds = {OUTSIDE: -1} | {name: index for index, name in enumerate(labels.types)}
        authors = {name: index for index, name in enumerate(evidence.annotators)} if given else {}
        self.author = np.array([authors[each.annotator] for each in given], np.int64)
        self.value = np.array([each.value for each in given])
        kind = np.array([kinds[each.label] for each in given], np.int64)
        n_kinds = len(labels.types) + 1
        keys, self.claim_of = distinct((matches.group_of + 1) * n_kinds + kind + 1)
        self.group, self.kind = keys // n_kinds - 1, keys % n_kinds - 1

        first, last = np.searchsorted(matches.group, [self.group, self.group + 1])
        claim, match = np.repeat(np.arange(len(keys)), last - first), ranges(first, last)
        start, end = matches.start[match], matches.end[match]
        free = ~self._within_other_span(start, end, self.kind[claim], vote)
        claim, start, end = claim[free], start[free], end[free]
        self.site, self.claim = ranges(start, end), np.repeat(claim, end - start)
        self.is_later = self.site > np.repeat(start, end - start)
        self.length = np.repeat(end - start, end - start)

    def mentioned(self) -> Bools:
        """[sites] Whether a word, phrase or regex label speaks of the token."""
        return sums(self.site, self.corpus.n_sites) > 0

    def settled(self) -> Bools:
        """[sites] Where the fit may rightly leave the vote. A trusted proportion reaches all."""
        is_proportion = self.group[self.claim_of] < 0
        settled: Bools = self.mentioned() | self.evidence.trusted[self.author[is_proportion]].any()
        return settled

    def apply(self, scores: Floats, transitions: Floats) -> None:
        """Add the claims to `scores` [sites, states]."""
        marginals = forward_backward(scores, transitions, self.corpus.starts).marginals
        weight = self._strengths(marginals)
        limit = sums(self.claim_of, len(self.kind), weight)
        said = sums(self.claim_of, len(self.kind), weight * self.value)
        share = np.divide(said, limit, out=np.zeros(len(limit)), where=limit > 0)
        limit = np.minimum(limit, self.credibility.expert)
        # "All" and "none" are never reached, so they push as hard as they may.
        push = np.select([share == 1, share == 0], [limit, -limit])
        self._push(scores, push)
        partial = (share > 0) & (share < 1)
        for _ in range(_SWEEPS if partial.any() else 0):
            marginals = forward_backward(scores, transitions, self.corpus.starts).marginals
            wanted = self._shortfall(marginals, share) * partial * (1 - 1 / _SWEEPS) ** 2
            step = np.clip(push + wanted, -limit, limit) - push
            self._push(scores, step)
            push += step

    def _fits(self, claim: Ints) -> Bools:
        """[claims, states] The states that have each claim's label."""
        fits: Bools = self.kind[claim, None] == self.evidence.labels.type_of[self.lattice.label]
        return fits

    def _on_mentions(self, marginals: Floats) -> Floats:
        """The probability of the claim's label, at each token of each mention."""
        agreement: Floats = np.einsum("ij,ij->i", marginals[self.site], self._fits(self.claim))
        return agreement

    def _agreement(self, marginals: Floats) -> tuple[Ints, Floats]:
        """For each token that a claim speaks of: the claim, and the probability of its label."""
        claims, agreement = [self.claim], [self._on_mentions(marginals)]
        for claim in np.flatnonzero(self.group < 0):
            claims.append(np.full(len(marginals), claim))
            agreement.append(marginals @ self._fits(np.array([claim]))[0])
        return np.concatenate(claims), np.concatenate(agreement)

    def _strengths(self, marginals: Floats) -> Floats:
        """[measurements] The log odds that each is right, by its author's record and its own.

        Only mentions with votes judge a measurement: elsewhere it would meet the text's guess.
        """
        n_claims, n_authors = len(self.kind), len(self.evidence.annotators)
        judges = self.evidence.voted(self.corpus.n_sites)[self.site] / self.length
        agreement = self._on_mentions(marginals)
        mentions = sums(self.claim, n_claims, judges)[self.claim_of]
        agreeing = sums(self.claim, n_claims, judges * agreement)[self.claim_of]
        checked = mentions > 0
        holds = 1 - np.abs(self.value - agreeing / np.where(checked, mentions, 1))
        prior, worth = self.credibility.author_prior, self.credibility.record_mentions
        right = sums(self.author, n_authors, checked * holds) + prior[0]
        total = sums(self.author, n_authors, checked) + sum(prior)
        record = (right / total)[self.author]
        odds = logit((worth * record + mentions * holds) / (worth + mentions))
        alternatives = max(len(set(self.evidence.labels.type_of)) - 1, 1)
        odds += (self.group >= 0)[self.claim_of] * (
            np.log(alternatives) + self.credibility.singled_out
        )
        return np.where(
            self.evidence.trusted[self.author], self.credibility.expert, np.maximum(odds, 0)
        )

    def _shortfall(self, marginals: Floats, share: Floats) -> Floats:
        """[claims] The change in log odds that would give each share, were tokens independent."""
        claim, agreement = self._agreement(marginals)
        odds = logit(np.clip(agreement, _CERTAINTY, 1 - _CERTAINTY))
        wanted, change = share * sums(claim, len(share)), np.zeros(len(share))
        for halvings in range(1, _BISECTIONS):
            reached = sums(claim, len(share), expit(odds + change[claim]))
            change += np.sign(wanted - reached) * self.credibility.expert / 2**halvings
        return change

    def _push(self, scores: Floats, amount: Floats) -> None:
        """A mention of several tokens is one span, and shares its amount between them."""
        fits, labels = self._fits(self.claim), self.evidence.labels
        if labels.has_spans:
            fits &= ~(self.is_later[:, None] & labels.begins[self.lattice.label])
        own = amount[self.claim]
        own = np.where(np.abs(own) < self.credibility.expert, own / self.length, own)
        np.add.at(scores, self.site, own[:, None] * fits)
        proportions = np.flatnonzero(self.group < 0)
        scores += amount[proportions] @ self._fits(proportions)

    def _within_other_span(self, start: Ints, end: Ints, kind: Ints, vote: Ints) -> Bools:
        """That China is a place says nothing against the Bank of China being an organisation."""
        labels = self.evidence.labels
        continues = np.append(labels.continues[vote], False)
        spanned = labels.type_of[vote[start]]
        whole = np.cumsum(~continues)
        within = (continues[start] | continues[end]) & (whole[start] == whole[end - 1])
        exempt: Bools = within & (kind >= 0) & (spanned != kind)
        return exempt
