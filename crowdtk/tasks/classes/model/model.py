"""The model for classes. A fit and `predict` both label items by its `posterior`.

    crowd = Σ over mixtures of weight * softmax(mixture's scores + item's log prior factors)
    hedged = (1 - vote_weight) * crowd + vote_weight * the shares of the votes

Where experts have answered, `Calibration` corrects that. Their word labels and their own answers
are applied last.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from crowdtk.data.corpus import Corpus
from crowdtk.data.evidence import Evidence
from crowdtk.data.posterior import Posterior
from crowdtk.models.decisions import decide
from crowdtk.models.experts import obey_experts
from crowdtk.numeric.arrays import Floats, Ints
from crowdtk.numeric.chain import independent
from crowdtk.tasks.classes.model.calibration import Calibration
from crowdtk.tasks.classes.model.classifier import DocumentClassifier, learn_classifier
from crowdtk.tasks.classes.model.em import (
    Em,
    checked_items,
    label_shares,
    observations,
)
from crowdtk.tasks.classes.model.item_prior import ItemPrior, KnownItems
from crowdtk.tasks.classes.model.mixture import Mixture, Statistics, estimate, tallied
from crowdtk.tasks.classes.model.rules import find_rules
from crowdtk.tasks.classes.model.settings import ERROR_CORRELATION
from crowdtk.tasks.classes.model.votes import ClassVotes, Families, ResponseCounts
from crowdtk.text.documents import has_text

_LEAST_PROBABILITY = 1e-300  # so that a log is finite


@dataclass(frozen=True, eq=False)
class ClassModel:
    """Labels new items from their text, from new votes, or from both."""

    mixtures: tuple[Mixture, ...]
    families: Families | None = None  # None where the method ignores groups and covers
    vote_weight: float = 0.0
    lone_weight: float = 1.0  # as `Em.lone_weight`, for estimating the annotators again
    calibration: Calibration | None = None
    text: DocumentClassifier | None = None
    known_items: KnownItems | None = None

    def infer(self, corpus: Corpus, evidence: Evidence) -> Posterior:
        votes = ClassVotes.of(evidence, len(corpus), self.families)
        return self.posterior(corpus, evidence, votes, self._prior(corpus, votes))

    def posterior(
        self, corpus: Corpus, evidence: Evidence, votes: ClassVotes, prior: ItemPrior | None
    ) -> Posterior:
        log_factors = None if prior is None else prior.log_factors
        marginals = self.marginals(votes, log_factors)
        if self.calibration is not None:
            marginals = self.calibration.corrected(marginals, votes, log_factors)
        if prior is not None and prior.by_experts is not None:
            logs = np.log(np.maximum(marginals, _LEAST_PROBABILITY))
            marginals = independent(logs + prior.by_experts)[0]
        known = votes.voted if prior is None else votes.voted | prior.informed
        return obey_experts(corpus, evidence, decide(corpus, evidence.labels, marginals, known))

    def marginals(self, votes: ClassVotes, log_factors: Floats | None) -> Floats:
        """[items, labels] What the crowd and the prior say, before any expert."""
        parts = (each.marginals(votes, log_factors) for each in self.mixtures)
        marginals = next(parts)
        for part in parts:
            marginals += part
        if self.vote_weight:
            weight = self.vote_weight * (votes.n_votes > 0)[:, None]
            marginals += weight * (votes.plain_shares() - marginals)
        return marginals

    def annotator_statistics(self, corpus: Corpus, evidence: Evidence) -> dict[str, Any]:
        """An E-step's arrays, which add up over shards that list the same annotators."""
        votes = ClassVotes.of(evidence, len(corpus), self.families)
        n_annotators, prior = len(evidence.annotators), self._prior(corpus, votes)
        checked = checked_items(votes, self.mixtures[0].rule_weight(n_annotators) > 0)
        observed = observations(votes, np.where(checked, 1, self.lone_weight * votes.voted), prior)
        statistics: dict[str, Any] = {}
        for index, mixture in enumerate(self.mixtures):
            seen, mass = mixture.expect(votes, observed)[0]
            row, column = np.nonzero(seen.counts)
            cells = seen.counts[row, column], (seen.pair[row], column)
            shape = (n_annotators * seen.n_labels, seen.counts.shape[1])
            statistics |= {f"counts{index}": csr_array(cells, shape), f"mass{index}": mass}
        return statistics

    def with_annotators(self, statistics: Mapping[str, Any]) -> "ClassModel":
        """This model with its annotators estimated from summed `annotator_statistics`."""
        mixtures = []
        for index, mixture in enumerate(self.mixtures):
            counts, mass = csr_array(statistics[f"counts{index}"]), statistics[f"mass{index}"]
            pair: Ints = np.flatnonzero(np.diff(counts.indptr))
            n_labels = mass.shape[1]
            seen = ResponseCounts(
                pair, counts[pair].toarray(), counts.shape[0] // n_labels, n_labels
            )
            mixtures.append(mixture.refitted(Statistics(seen, mass)))
        return replace(self, mixtures=tuple(mixtures))

    def _prior(self, corpus: Corpus, votes: ClassVotes) -> ItemPrior | None:
        if self.text is None and self.known_items is None:
            return None
        shares = self.mixtures[0].shares
        prior = ItemPrior(shares, np.zeros(votes.shape), np.zeros(len(corpus), bool))
        if self.text is not None and (readable := has_text(corpus)).any():
            prior.log_factors[readable] = self.text.scores(corpus)[readable] - np.log(shares)
            prior.informed[readable] = True
        if self.known_items is None:
            return prior
        return self.known_items.restored(prior, corpus, votes.voted)


def completed(
    model: ClassModel,
    corpus: Corpus,
    votes: ClassVotes,
    posterior: Posterior,
    prior: ItemPrior | None,
    *,
    text: bool = True,
) -> ClassModel:
    """A fit's model with a classifier for new texts, and the `prior` that its own items had."""
    classifier = learn_classifier(corpus, posterior, votes, model.mixtures[0]) if text else None
    if prior is None and classifier is not None:
        prior = ItemPrior(model.mixtures[0].shares, np.zeros(votes.shape, np.float32), votes.voted)
    known_items = None if prior is None else KnownItems.of(prior, corpus, votes.voted)
    return replace(model, text=classifier, known_items=known_items)


def learn(corpus: Corpus, evidence: Evidence, posterior: Posterior) -> ClassModel:
    """Learn annotators and texts from the posterior of a method that has no model of its own."""
    votes = ClassVotes.of(evidence, len(corpus))
    em = Em(votes, find_rules(evidence, votes), 1, ERROR_CORRELATION)
    marginals = em.softened(posterior.marginals.copy())
    statistics = tallied(votes, marginals, em.item_weight, one_coin=em.one_coin)
    annotators, rules = estimate(statistics, em.rule_weight, one_coin=em.one_coin)
    shares = label_shares(posterior.marginals.sum(axis=0, where=posterior.known[:, None]))
    mixture = Mixture(annotators, np.log(shares)[None], ERROR_CORRELATION, rules=rules)
    text = learn_classifier(corpus, posterior, votes, mixture)
    return ClassModel((mixture,), lone_weight=em.lone_weight, text=text)
