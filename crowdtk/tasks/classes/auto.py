"""`auto` on classes: the model of the votes, the items' priors, and what experts' answers teach."""

from functools import partial
from itertools import compress

import numpy as np

from crowdtk.data.corpus import Corpus
from crowdtk.data.evidence import Evidence
from crowdtk.data.posterior import Posterior
from crowdtk.models.blocks import block_notes
from crowdtk.models.fit import Fit
from crowdtk.tasks.classes.model.estimates import estimates, rules
from crowdtk.tasks.classes.model.estimation import fit_crowd, refit
from crowdtk.tasks.classes.model.expert_sample import Lesson, lesson
from crowdtk.tasks.classes.model.model import ClassModel
from crowdtk.tasks.classes.model.prior import learn_prior
from crowdtk.tasks.classes.model.settings import ClassSettings
from crowdtk.text.documents import has_text

__all__ = ["ClassSettings", "fit", "imitation"]


def fit(
    corpus: Corpus, evidence: Evidence, settings: ClassSettings, rng: np.random.Generator
) -> Fit[Posterior]:
    """Experts' answers play no part in the fit to the crowd, as they may not be a fair sample."""
    (crowd, votes, trace), prior = fit_crowd(evidence, len(corpus), settings), None
    readable = has_text(corpus) if settings.text else np.zeros(len(corpus), bool)
    if evidence.measurements or readable.any():
        salt = int(rng.integers(1 << 32))
        blind = votes.without_checks()
        prior = learn_prior(corpus, evidence, crowd, blind, readable, salt, settings.text_overrules)
        crowd, trace = refit(crowd, votes, settings, prior)
    taught = Lesson()
    if len(votes.expert_items):
        taught = lesson(corpus, crowd, votes, None if prior is None else prior.log_factors)
    model = ClassModel(crowd, taught.calibration)
    posterior = model.posterior(corpus, evidence, votes, prior)

    is_rule = rules(votes, posterior.marginals)
    blocks = () if crowd.dependence is None else crowd.dependence.blocks()
    named = [block for block in blocks if block.are_copies or not taught.settles]
    parameters = {
        "vote_weight": float(crowd.hedge(votes).sum() / max(votes.answered.sum(), 1)),
        "rules": list(compress(evidence.annotators, is_rule)),
        "expert_sample": None if taught.sample is None else taught.sample.value,
    }
    return Fit(
        posterior,
        trace,
        partial(model.completed, corpus, votes, posterior, prior, text=settings.text),
        (*block_notes(named, evidence.annotators, discounted=True), *taught.notes),
        parameters,
        estimates(evidence, votes, crowd, posterior.marginals, is_rule, settings),
    )


def imitation(corpus: Corpus, evidence: Evidence, posterior: Posterior) -> ClassModel:
    """For a method that has no model of its own: a classifier of its labels, and the annotators."""
    crowd, votes, _ = fit_crowd(evidence, len(corpus), ClassSettings())
    return ClassModel(crowd, text=ClassModel(crowd).classifier(corpus, votes, posterior))
