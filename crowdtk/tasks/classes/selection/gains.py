"""The errors that each answer should remove from layers of labels, in closed form."""

from abc import abstractmethod
from dataclasses import replace
from functools import cached_property

import numpy as np

from crowdtk.data.evidence import Evidence
from crowdtk.data.layers import LayeredConsensus
from crowdtk.models.fit import Fit
from crowdtk.models.queries import Candidates, Queries
from crowdtk.models.repetition import Repetition, repetition
from crowdtk.models.shared_errors import design_effect
from crowdtk.numeric.arrays import Floats, Ints, sums
from crowdtk.tasks.classes import item_response
from crowdtk.tasks.classes.selection.uncertainty import LabelUncertainty
from crowdtk.tasks.interface.fitting import Aggregation
from crowdtk.tasks.interface.selection import Gains, Request

_ERROR_CORRELATION = 0.3  # for a method that does not state its own


class LabelGains(Gains):
    """What classes, choices, tags and spans have in common."""

    consensus: LayeredConsensus

    def __init__(self, queries: Queries, result: Aggregation) -> None:
        super().__init__(queries, result)
        self.corpus = self.consensus.dataset.corpus
        layers = zip(self.consensus.dataset.layers, result.fits, strict=True)
        self.layers = [self._uncertainty(*each) for each in layers]
        estimates = result.fits[0].annotators
        self._correlation = (estimates and estimates.error_correlation) or _ERROR_CORRELATION
        self.site_errors: Floats = np.sum([each.errors for each in self.layers], axis=0)
        self.errors = float(self.site_errors.sum())

    @abstractmethod
    def _on_items(self, layer: LabelUncertainty, pairs: Candidates) -> Floats:
        """[pairs] The gains in one layer."""

    @abstractmethod
    def _commonest_label(self, sites: Ints) -> str:
        """That of the consensus."""

    def direct(self, pairs: Candidates) -> Floats:
        gains: Floats = self.stakes[pairs.query] * self.skill[pairs.annotator]
        about_items = pairs.query < self.queries.n_items
        items = pairs.where(about_items)
        gains[about_items] = sum(self._on_items(each, items) for each in self.layers)
        fresh = 1 / design_effect(self.answers[pairs.query] + 1, self._correlation)
        gains *= np.where(self.queries.trusted[pairs.annotator], 1, fresh)
        return gains

    @cached_property
    def stakes(self) -> Floats:
        stakes = sums(self.corpus.item_of, len(self.queries), self.site_errors)
        stakes[self.queries.n_items :] = self._other_stakes()
        return stakes

    @cached_property
    def skill(self) -> Floats:
        skill: Floats = np.mean([each.skill for each in self.layers], axis=0)
        return skill

    def repetition(self) -> Repetition:
        return repetition(self.consensus.dataset.layers)

    def context(self, query: int) -> Request:
        """The example is the match that is most in doubt."""
        sites, context = self.queries.mentions.start[self.queries.mentions_of(query)], Request()
        if len(sites):
            doubtful = sites[self.consensus.site_confidence[sites].argmin()]
            context["text"] = self.corpus.text(int(self.corpus.item_of[doubtful]))
        known = sites[self.consensus.posterior.known[sites]]
        has_guess = len(known) and self.consensus.dataset.label_names
        guess = self._commonest_label(known) if has_guess else None
        return context | {"matches": len(sites), "guess": guess}

    def _other_stakes(self) -> Floats | float:
        """Those of the queries that are no items."""
        return 0.0

    def _uncertainty(self, evidence: Evidence, fit: Fit) -> LabelUncertainty:
        config, trusted = self.queries.config, self.queries.trusted
        if fit.annotators is None and len(evidence.votes):  # a vote has no model of annotators
            rng = np.random.default_rng(config.run.seed)
            weighed = item_response.fit(self.corpus, evidence, config.named("ir"), rng)
            fit = replace(fit, annotators=weighed.annotators)
        calibrated = config.method_for(self.consensus.dataset.task).is_calibrated
        return LabelUncertainty.of(self.corpus, evidence, fit, trusted, calibrated)
