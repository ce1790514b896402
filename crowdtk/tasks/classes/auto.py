"""`auto` on classes: the crowd's model, corrected by the experts and checked against the votes."""

from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np

from crowdtk.data.corpus import Corpus
from crowdtk.data.evidence import Evidence
from crowdtk.models.experts import Sample
from crowdtk.models.fit import Fit
from crowdtk.tasks.classes.model.crowd_fit import CrowdFit, fit_crowd
from crowdtk.tasks.classes.model.expert_sample import LEAST_ANSWERS, ExpertSample
from crowdtk.tasks.classes.model.families import Dependence
from crowdtk.tasks.classes.model.model import completed
from crowdtk.tasks.classes.model.safety import collapse
from crowdtk.tasks.classes.model.settings import ClassSettings

__all__ = ["ClassSettings", "fit"]

_FALLBACK_VOTE_WEIGHT = 0.99  # the model is left to break ties
_FEW_ANSWERS = 0.01  # of the items; so few are not worth training the classifier again
_NOISY = (
    "few items have two votes, and the votes often contradict what the texts make plain, so the "
    "text may overrule them; if they are right, use --set auto.classes.text_overrules=false"
)


def fit(
    corpus: Corpus, evidence: Evidence, settings: ClassSettings, rng: np.random.Generator
) -> Fit:
    crowd, dependence, sample = _fit_with_experts(corpus, evidence, settings, rng)
    model, prior = replace(crowd.model, calibration=sample.calibration(corpus, crowd)), crowd.prior
    votes = crowd.em.votes.with_experts(evidence)
    posterior = model.posterior(corpus, evidence, votes, prior)
    notes = [*dependence.notes(evidence.annotators, settled=sample.settles)]
    notes += sample.notes(model.calibration)
    if prior is not None and prior.checks_votes and settings.text_overrules is None:
        notes.append(_NOISY)
    # An expert's measurements, or enough answers, can show that a well-voted label is wrong.
    by_measurements = any(each.annotator in evidence.experts for each in evidence.measurements)
    by_answers = sample.settles or (sample.kind is Sample.CORRECTIONS and bool(model.calibration))
    if not by_measurements and (
        fault := collapse(votes, posterior.best, evidence.labels, prior, may_lose_labels=by_answers)
    ):
        model = replace(model, vote_weight=_FALLBACK_VOTE_WEIGHT, calibration=None)
        posterior = model.posterior(corpus, evidence, votes, prior)
        notes.append(f"{fault}, so the vote decides instead")
    parameters = {
        "vote_weight": model.vote_weight,
        "rules": list(compress(evidence.annotators, crowd.em.is_rule)),
        "expert_sample": sample.kind.value if len(sample.items) >= LEAST_ANSWERS else None,
    }
    saved = partial(completed, model, corpus, votes, posterior, prior, text=settings.text)
    estimates = crowd.estimates(evidence, posterior.marginals, dependence)
    return Fit(posterior, crowd.trace, saved, tuple(notes), parameters, estimates)


def _fit_with_experts(
    corpus: Corpus, evidence: Evidence, settings: ClassSettings, rng: np.random.Generator
) -> tuple[CrowdFit, Dependence, ExpertSample]:
    """Judge the experts' sample by a blind fit. Unless it is mere corrections, learn from it."""
    fitted = partial(
        fit_crowd, corpus, evidence, settings=settings, salt=int(rng.integers(1 << 32))
    )
    dependence, sample = Dependence.of(evidence), ExpertSample.of(evidence, len(corpus))
    if len(sample.items) < LEAST_ANSWERS:
        return fitted(dependence), dependence, sample
    blind = fitted(dependence, blind=True)
    marginals = blind.marginals()
    sample = sample.judged(marginals, blind.em.votes)
    if sample.kind is Sample.CORRECTIONS:
        return blind, dependence, sample
    other = dependence.alternative()
    if other and sample.prefers(
        fitted(other, blind=True, prior=blind.prior).marginals(), marginals
    ):
        return fitted(other), other, sample
    prior = blind.prior if len(sample.items) < _FEW_ANSWERS * len(corpus) else None
    return fitted(dependence, prior=prior), dependence, sample
