"""A saved model for classes. A fit and `predict` both label items by its `posterior`.

The model of the votes combines them with the items' priors. Where experts have answered,
`Calibration` corrects that. Their word labels and their own answers are applied last.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from crowdtk.data.corpus import Corpus
from crowdtk.data.evidence import Evidence
from crowdtk.data.posterior import Posterior
from crowdtk.models.decisions import decide
from crowdtk.models.experts import obey_experts
from crowdtk.numeric.arrays import Floats
from crowdtk.numeric.chain import independent
from crowdtk.tasks.classes.model.calibration import Calibration
from crowdtk.tasks.classes.model.classifier import DocumentClassifier, learn_classifier
from crowdtk.tasks.classes.model.item_prior import ItemPrior, KnownItems
from crowdtk.tasks.classes.model.votes import ClassVotes
from crowdtk.text.documents import has_text

_LEAST_PROBABILITY = 1e-300  # so that a log is finite


class VoteReader(Protocol):
    """What labelling needs of a model of the votes."""

    @property
    def shares(self) -> Floats:
        """[labels]"""

    def arranged(self, evidence: Evidence, n_items: int) -> ClassVotes:
        """The votes that count, with their weights."""

    def marginals(self, votes: ClassVotes, log_factors: Floats | None) -> Floats:
        """[items, labels] From the votes, and the items' log factors on the shares."""


class VoteModel(VoteReader, Protocol):
    """A model of the votes that can also learn."""

    def log_likelihood(self, votes: ClassVotes) -> Floats:
        """[items, labels] What the votes add to the log of the shares."""

    def statistics(self, votes: ClassVotes, log_factors: Floats | None) -> dict[str, Any]:
        """An E-step's sums, which add up over shards that list the same annotators."""

    def refitted(self, statistics: Mapping[str, Any]) -> "VoteModel":
        """After an M-step from the summed `statistics` of this very model."""


@dataclass(frozen=True, eq=False)
class Labeller:
    """Labels new items from their text, from new votes, or from both."""

    crowd: VoteReader
    calibration: Calibration | None = None
    text: DocumentClassifier | None = None
    known_items: KnownItems | None = None

    def infer(self, corpus: Corpus, evidence: Evidence) -> Posterior:
        votes = self.crowd.arranged(evidence, len(corpus))
        return self.posterior(corpus, evidence, votes, self._prior(corpus, votes))

    def posterior(
        self, corpus: Corpus, evidence: Evidence, votes: ClassVotes, prior: ItemPrior | None
    ) -> Posterior:
        log_factors = None if prior is None else prior.log_factors
        marginals = self.crowd.marginals(votes, log_factors)
        if self.calibration is not None:
            marginals = self.calibration.corrected(marginals, votes, log_factors)
        if prior is not None and prior.by_experts is not None:
            logs = np.log(np.maximum(marginals, _LEAST_PROBABILITY))
            marginals = independent(logs + prior.by_experts)[0]
        known = votes.voted if prior is None else votes.voted | prior.informed
        return obey_experts(corpus, evidence, decide(corpus, evidence.labels, marginals, known))

    def _prior(self, corpus: Corpus, votes: ClassVotes) -> ItemPrior | None:
        if self.text is None and self.known_items is None:
            return None
        shares = self.crowd.shares
        prior = ItemPrior(shares, np.zeros(votes.shape), np.zeros(len(corpus), bool))
        if self.text is not None and (readable := has_text(corpus)).any():
            prior.log_factors[readable] = self.text.scores(corpus)[readable] - np.log(shares)
            prior.informed[readable] = True
        if self.known_items is None:
            return prior
        return self.known_items.restored(prior, corpus, votes.voted)


@dataclass(frozen=True, eq=False)
class ClassModel(Labeller):
    """What `auto`, `ir` and `pan` learn."""

    crowd: VoteModel

    def annotator_statistics(self, corpus: Corpus, evidence: Evidence) -> dict[str, Any]:
        votes = self.crowd.arranged(evidence, len(corpus))
        prior = self._prior(corpus, votes)
        return self.crowd.statistics(votes, None if prior is None else prior.log_factors)

    def with_annotators(self, statistics: Mapping[str, Any]) -> "ClassModel":
        return replace(self, crowd=self.crowd.refitted(statistics))

    def completed(
        self,
        corpus: Corpus,
        votes: ClassVotes,
        posterior: Posterior,
        prior: ItemPrior | None,
        *,
        text: bool = True,
    ) -> "ClassModel":
        """With a classifier for new texts, and the `prior` that the fit's own items had."""
        classifier = self.classifier(corpus, votes, posterior) if text else None
        if prior is None and classifier is not None:
            prior = ItemPrior(self.crowd.shares, np.zeros(votes.shape, np.float32), votes.voted)
        known_items = None if prior is None else KnownItems.of(prior, corpus, votes.voted)
        return replace(self, text=classifier, known_items=known_items)

    def classifier(
        self, corpus: Corpus, votes: ClassVotes, posterior: Posterior
    ) -> DocumentClassifier | None:
        if not (posterior.known & has_text(corpus)).any():
            return None
        likelihood = votes.constrained(self.crowd.log_likelihood(votes))
        return learn_classifier(corpus, posterior, votes.voted, likelihood, self.crowd.shares)
