"""Fits the annotators and the items' prior to each other."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from crowdtk.data.corpus import Corpus
from crowdtk.data.evidence import Evidence
from crowdtk.models.accuracy import annotator_accuracy, confusion_matrices
from crowdtk.models.fit import AnnotatorEstimates
from crowdtk.numeric.arrays import Floats, Ints
from crowdtk.numeric.convergence import Trace
from crowdtk.tasks.classes.model.confusions import ShrunkConfusions
from crowdtk.tasks.classes.model.em import Em
from crowdtk.tasks.classes.model.families import Dependence
from crowdtk.tasks.classes.model.item_prior import ItemPrior
from crowdtk.tasks.classes.model.mixture import Mixture, tallied
from crowdtk.tasks.classes.model.model import ClassModel
from crowdtk.tasks.classes.model.prior import learn_prior
from crowdtk.tasks.classes.model.rules import find_rules
from crowdtk.tasks.classes.model.settings import ClassSettings
from crowdtk.tasks.classes.model.votes import ClassVotes
from crowdtk.text.documents import has_text

_ITEMS_PER_LABEL = 100  # with fewer, clear and contested items cannot be told apart
_LEAST_WEIGHT = 0.1  # of the second mixture beside the first; below it, it changes next to nothing


class CrowdFit(NamedTuple):
    """A model without its calibration, and what it was fitted on."""

    model: ClassModel
    em: Em
    prior: ItemPrior | None
    trace: Trace

    def marginals(self) -> Floats:
        log_factors = None if self.prior is None else self.prior.log_factors
        return self.model.marginals(self.em.votes, log_factors)

    def estimates(
        self, evidence: Evidence, marginals: Floats, dependence: Dependence
    ) -> AnnotatorEstimates:
        """The annotator model at the final labels, which the vote and experts may have moved."""
        em, accuracy = self.em, annotator_accuracy(evidence, marginals)

        @cache
        def confusions() -> ShrunkConfusions:
            return ShrunkConfusions.of(tallied(em.votes, marginals, em.item_weight).seen)

        def log_table(pair: Ints) -> Floats:
            return confusions().log_table(pair)

        coverage = None
        if em.is_rule.any() or evidence.covers:
            coverage = evidence.covered & ~em.is_rule[:, None]
            coverage.ravel()[em.votes.pair] = True
        return AnnotatorEstimates(
            accuracy,
            confusion_matrices(accuracy, evidence, None if em.one_coin else log_table),
            coverage,
            em.error_correlation,
            tuple(block.members for block in dependence.blocks),
        )


def fit_crowd(
    corpus: Corpus,
    evidence: Evidence,
    dependence: Dependence,
    settings: ClassSettings,
    salt: int,
    *,
    blind: bool = False,
    prior: ItemPrior | None = None,
) -> CrowdFit:
    """Run EM, learn a prior from its labels unless one is given, and run EM under that prior.

    A `blind` fit does not see the experts' answers on items that the crowd answered.
    """
    families = dependence.families(evidence)
    votes = ClassVotes.of(evidence, len(corpus), families)
    votes = votes.without_checks() if blind else votes
    em = Em(votes, find_rules(evidence, votes), settings.iterations, settings.error_correlation)
    mixture, trace = em.run(prior)
    readable = has_text(corpus) if settings.text else np.zeros(len(corpus), bool)
    if prior is None and (evidence.measurements or readable.any()):
        likelihood = votes.constrained(mixture.log_likelihood(votes))
        overrule = settings.text_overrules
        prior = learn_prior(
            corpus, evidence, em, likelihood, readable, salt=salt, overrule=overrule
        )
        mixture, trace = em.run(prior)
    mixtures = _with_contested_items(em, mixture, prior) if settings.contested_items else (mixture,)
    model = ClassModel(mixtures, families, dependence.vote_weight, em.lone_weight)
    return CrowdFit(model, em, prior, trace)


def _with_contested_items(em: Em, first: Mixture, prior: ItemPrior | None) -> tuple[Mixture, ...]:
    """Annotators who err together may be biased, or may have met a contested item.

    The second reading suits a crowd whose members come and go. On a fixed panel the same few err
    together on every item, and it would make their mistakes a kind of item. So its weight is the
    share of the annotators whom a typical item did not meet.
    """
    votes = em.votes
    if em.one_coin or em.mostly_rules or em.overlap < _ITEMS_PER_LABEL * votes.shape[1]:
        return (first,)
    n_annotators = len(np.unique(votes.responses.annotator))
    weight = 1 - len(votes.votes) / np.count_nonzero(votes.n_votes) / n_annotators
    if weight < _LEAST_WEIGHT:
        return (first,)
    second = replace(em.run(prior, kinds=2)[0], weight=weight / (1 + weight))
    return replace(first, weight=1 / (1 + weight)), second
