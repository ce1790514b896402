"""Where one layer of a consensus is likely to be wrong, and how much an answer there would help."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crowdtk.data.corpus import Corpus
from crowdtk.data.evidence import Evidence
from crowdtk.models.fit import AnnotatorEstimates, Fit
from crowdtk.numeric.arrays import Bools, Floats, Ints, normalised, sums
from crowdtk.tasks.classes.selection.competence import competence, resolved_share

_LEAST_ERROR = 1e-4  # no label is ever ruled out
_UNCHECKED_ERROR = 0.02  # is added however sure the text makes a model, and fades with each vote
_DOUBTFUL = 0.05  # neighbouring tokens whose errors exceed this count as one wrong span


@dataclass(frozen=True, eq=False)
class LabelUncertainty:
    """For classes, choices, tags and spans."""

    marginals: Floats  # [sites, labels], with at least two labels
    errors: Floats  # [sites] they add up to wrong labels, tags or spans
    missing: Bools  # [sites] where there is no label yet, so that even a guess is a gain
    shares: Floats  # [labels]
    competence: Floats  # [annotators]
    guess: Floats  # [annotators] the gain of a first answer, even if it tells nothing

    @classmethod
    def of(
        cls, corpus: Corpus, evidence: Evidence, fit: Fit, trusted: Bools, calibrated: bool
    ) -> "LabelUncertainty":
        """Marginals that are not `calibrated` are averaged with smoothed shares of the votes."""
        posterior, (n_sites, n_labels) = fit.posterior, fit.posterior.marginals.shape
        voters, settled = (
            sums(evidence.votes.site, n_sites, evidence.votes.share),
            evidence.expert_sites(n_sites),
        )
        padding = [(0, 0), (0, max(2 - n_labels, 0))]
        marginals = np.pad(posterior.marginals, padding)
        known = posterior.known if n_labels > 1 else voters > 0
        shares = normalised(known @ marginals + 1)
        marginals[~known] = shares
        if not calibrated or n_labels < 2:
            voted = (voters > 0) & ~settled
            vote_shares = normalised(np.pad(evidence.counts(n_sites), padding) + shares)
            marginals[voted] = (marginals + vote_shares)[voted] / 2
        floor = _LEAST_ERROR + np.where(settled, 0, _UNCHECKED_ERROR / (1 + voters) ** 2)
        marginals += floor[:, None] * (shares - marginals)

        errors = 1 - marginals[np.arange(n_sites), posterior.best]
        if evidence.labels.has_spans:
            errors = _once_per_span(errors, corpus.opens)
            # Where nothing is known, every span that begins there is missed.
            errors[~known] = shares[evidence.labels.begin_of].sum()
        missing = ~known & (not evidence.labels.has_spans)
        errors[missing] = 1
        return cls(
            marginals,
            errors,
            missing,
            shares,
            competence(evidence, fit.annotators, shares, trusted),
            _guess(fit.annotators, shares, len(trusted)),
        )

    @cached_property
    def skill(self) -> Floats:
        everyone = np.arange(len(self.competence))
        return resolved_share(
            self.shares[None], self.shares, self.competence, 0 * everyone, everyone
        )

    def gains(self, site: Ints, annotator: Ints) -> Floats:
        resolved = resolved_share(self.marginals, self.shares, self.competence, site, annotator)
        guessed = self.missing[site] * self.guess[annotator]
        gains: Floats = guessed + (self.errors[site] - guessed) * resolved
        return gains


def _guess(estimates: AnnotatorEstimates | None, shares: Floats, n_annotators: int) -> Floats:
    """A lone answer becomes the label, so one who favours a rare label does worse than guess."""
    accuracy = np.ones(n_annotators)
    if estimates is not None:
        accuracy[: len(estimates.accuracy)] = estimates.accuracy
    return accuracy.clip(max=shares.max())


def _once_per_span(errors: Floats, opens: Bools) -> Floats:
    """Scale each run of doubtful tokens, so that it adds up to its most doubtful."""
    doubtful = errors > _DOUBTFUL
    begins = opens | ~doubtful | ~np.roll(doubtful, 1)
    first = np.flatnonzero(begins)
    scale = np.maximum.reduceat(errors, first) / np.add.reduceat(errors, first)
    scaled: Floats = errors * scale[np.cumsum(begins) - 1]
    return scaled
