"""Where one layer of a consensus is likely to be wrong, and how much an answer there would help."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from scipy.special import ndtri

from crowdtk.data.corpus import Corpus
from crowdtk.data.evidence import Evidence
from crowdtk.models.fit import Fit
from crowdtk.numeric.arrays import Bools, Floats, Ints, normalised, sums
from crowdtk.select.competence import competence, resolved_share
from crowdtk.tasks.ratings.data import rating_numbers
from crowdtk.tasks.ratings.estimates import RaterEstimates

_LEAST_ERROR = 1e-4  # no label is ever ruled out
_UNCHECKED_ERROR = 0.02  # is added however sure the text makes a model, and fades with each vote
_DOUBTFUL = 0.05  # neighbouring tokens whose errors exceed this count as one wrong span
_DEVIATIONS_PER_INTERVAL = 2 * ndtri(0.975)
_ERROR_PER_DEVIATION = np.sqrt(2 / np.pi)  # the mean absolute error of a normal distribution


class Uncertainty(Protocol):
    @property
    def errors(self) -> Floats:
        """[sites] The expected errors. They add up to wrong labels, tags, spans or points."""
        ...

    @property
    def skill(self) -> Floats:
        """[annotators] The share of a typical site's error that an answer removes."""
        ...

    def gains(self, site: Ints, annotator: Ints) -> Floats:
        """The errors that each annotator's answer on each site should remove."""
        ...


@dataclass(frozen=True, eq=False)
class LabelUncertainty:
    """For classes, choices, tags and spans."""

    marginals: Floats  # [sites, labels], with at least two labels
    errors: Floats
    shares: Floats  # [labels]
    competence: Floats  # [annotators]

    @classmethod
    def of(
        cls, corpus: Corpus, evidence: Evidence, fit: Fit, trusted: Bools, calibrated: bool
    ) -> "LabelUncertainty":
        """Marginals that are not `calibrated` are averaged with smoothed shares of the votes."""
        posterior, (n_sites, n_labels) = fit.posterior, fit.posterior.marginals.shape
        voters, settled = sums(evidence.votes.site, n_sites), evidence.expert_sites(n_sites)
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
        else:
            errors[~known] = 1  # a missing label is never right
        return cls(marginals, errors, shares, competence(evidence, fit.annotators, shares, trusted))

    @cached_property
    def skill(self) -> Floats:
        everyone = np.arange(len(self.competence))
        return resolved_share(
            self.shares[None], self.shares, self.competence, 0 * everyone, everyone
        )

    def gains(self, site: Ints, annotator: Ints) -> Floats:
        resolved = resolved_share(self.marginals, self.shares, self.competence, site, annotator)
        return self.errors[site] * resolved


@dataclass(frozen=True, eq=False)
class RatingUncertainty:
    """A rating with noise variance n turns a variance v into v n / (v + n)."""

    variance: Floats  # [sites] of the true value
    noise: Floats  # [annotators] the variance of a rating, in units of the true value
    prior_variance: float

    @classmethod
    def of(cls, evidence: Evidence, fit: Fit, trusted: Bools) -> "RatingUncertainty":
        posterior, estimates = fit.posterior, fit.annotators
        given = rating_numbers(evidence.labels, evidence.votes)
        prior = float(given.var()) if len(given) and given.var() else 1.0
        variance = np.full(len(posterior.best), prior)
        if posterior.interval is not None:
            deviation = np.ptp(posterior.interval, axis=1) / _DEVIATIONS_PER_INTERVAL
            variance[posterior.known] = deviation[posterior.known] ** 2
        noise = np.full(len(trusted), prior / 2)
        if estimates is not None and isinstance(estimates, RaterEstimates):
            known = estimates.noise**2 / np.maximum(estimates.spread**2, _LEAST_ERROR)
            noise = np.append(known, np.full(len(trusted) - len(known), np.median(known)))
        least = _LEAST_ERROR**2 * prior
        return cls(variance.clip(min=least), np.where(trusted, least * _LEAST_ERROR, noise), prior)

    @cached_property
    def errors(self) -> Floats:
        errors: Floats = _ERROR_PER_DEVIATION * np.sqrt(self.variance)
        return errors

    @cached_property
    def skill(self) -> Floats:
        skill: Floats = 1 - np.sqrt(self.noise / (self.prior_variance + self.noise))
        return skill

    def gains(self, site: Ints, annotator: Ints) -> Floats:
        noise = self.noise[annotator]
        resolved: Floats = 1 - np.sqrt(noise / (self.variance[site] + noise))
        return self.errors[site] * resolved


def _once_per_span(errors: Floats, opens: Bools) -> Floats:
    """Scale each run of doubtful tokens, so that it adds up to its most doubtful."""
    doubtful = errors > _DOUBTFUL
    begins = opens | ~doubtful | ~np.roll(doubtful, 1)
    first = np.flatnonzero(begins)
    scale = np.maximum.reduceat(errors, first) / np.add.reduceat(errors, first)
    scaled: Floats = errors * scale[np.cumsum(begins) - 1]
    return scaled
