"""Fits the model of the votes."""

from dataclasses import replace

import numpy as np
from scipy.special import log_softmax

from crowdtk.data.evidence import Evidence
from crowdtk.numeric.arrays import Floats, sums
from crowdtk.numeric.convergence import Trace
from crowdtk.tasks.classes.model.crowd import CrowdModel
from crowdtk.tasks.classes.model.dependence import AnnotatorPairs
from crowdtk.tasks.classes.model.item_prior import ItemPrior
from crowdtk.tasks.classes.model.objective import usual_skill
from crowdtk.tasks.classes.model.optimisation import ANCHOR, estimate
from crowdtk.tasks.classes.model.parameters import Parameters
from crowdtk.tasks.classes.model.settings import ClassSettings
from crowdtk.tasks.classes.model.votes import ClassVotes

_SAMPLE_VOTES = 120_000  # settle what the annotators have in common
_WORK, _LEAST_STEPS = 10_000_000, 6  # numbers that the steps of one round may touch
_FULL_ROUNDS = 2  # of EM on all the votes, after a fit to a sample
_STATED_WORTH = 100.0  # of stated shares, as a multiple of the items
# Biases need a table of this many numbers, or so many for each vote. Beyond that most of its cells
# would hold no vote.
_MOST_CELLS, _CELLS_PER_VOTE = 2_000_000, 8
_QUIRK_CELLS, _QUIRK_VOTES = 50_000, 10  # in all; and votes for each label, to earn any


def fit_crowd(
    evidence: Evidence, n_items: int, settings: ClassSettings
) -> tuple[CrowdModel, ClassVotes, Trace]:
    """Annotators are taken to be independent, unless that fit fails to explain some pair."""
    plain = ClassVotes.of(evidence, n_items).within(evidence)
    pairs = AnnotatorPairs.of(evidence, plain.take(plain.sample(_SAMPLE_VOTES)))
    dependence = pairs.dependence()
    model = replace(_unfitted(evidence, plain, settings), dependence=dependence.declared())
    votes = dependence.declared().weighed(plain, evidence)
    model, trace = refit(model, votes, settings)
    is_suspected = settings.contested_items and len(dependence.members)
    if is_suspected and pairs.belie(model.correlations(pairs.chosen)):
        votes = dependence.weighed(plain, evidence)
        model, trace = refit(replace(model, dependence=dependence), votes, settings)
    return model, votes, trace


def _unfitted(evidence: Evidence, votes: ClassVotes, settings: ClassSettings) -> CrowdModel:
    own, n_items = votes.votes, np.count_nonzero(votes.answered)
    workload = sums(own.annotator, votes.n_annotators, own.share)
    is_named = np.array([name not in evidence.anonymous for name in evidence.annotators], bool)
    fixed = (is_named * workload**2).sum() / max(workload.sum() * n_items, 1)
    won = sums(own.label, votes.n_labels, own.share) / max(workload.sum(), 1)
    shares = log_softmax(np.log(2 + n_items * won))
    return CrowdModel(_terms(votes, workload), shares, settings.error_correlation, float(fixed))


def _terms(votes: ClassVotes, workload: Floats) -> Parameters:
    """The parameters that these votes can pay for, at their priors' means."""
    size, n_labels = votes.n_annotators, votes.n_labels
    usual, skill = np.array([usual_skill(n_labels)]), np.zeros(size)
    cells = (len(votes.pair) + 3 * size + n_labels) * n_labels
    if cells > max(_MOST_CELLS, _CELLS_PER_VOTE * len(votes.votes)):
        return Parameters(usual, skill)
    busy = np.argsort(-workload, kind="stable")[: _QUIRK_CELLS // n_labels**2]
    # Between two labels, a skill and a bias already make any matrix.
    busy = np.sort(busy[(workload[busy] >= _QUIRK_VOTES * n_labels) & (n_labels > 2)])
    bias, pull = np.zeros((2, size, n_labels))
    quirk = np.zeros((len(busy), n_labels, n_labels)) if len(busy) else None
    similarity, intercept = np.zeros((n_labels, n_labels)), np.zeros(n_labels)
    return Parameters(usual, skill, bias, similarity, pull, intercept, quirk, busy)


def refit(
    start: CrowdModel, votes: ClassVotes, settings: ClassSettings, prior: ItemPrior | None = None
) -> tuple[CrowdModel, Trace]:
    """Fit afresh on a sample of the items, and then, if there are more, by EM on all."""
    start = start.forgetful()
    log_factors = None if prior is None else prior.log_factors
    if prior is not None and (start.parameters.bias is None or not len(votes.votes)):
        start = replace(start, log_shares=np.log(prior.shares))
    if not len(votes.votes):
        return start, Trace()
    everything, sample = np.flatnonzero(votes.answered), votes.sample(_SAMPLE_VOTES)
    stated = _STATED_WORTH * prior.shares if prior is not None and prior.is_stated else 0.0
    observed = start.observed(votes, sample, log_factors)
    cells = start.parameters.flat().size + len(sample) * observed.votes.n_labels
    steps = min(settings.iterations, max(_WORK // cells, _LEAST_STEPS))
    fit = estimate(observed, start.parameters, steps, ANCHOR, stated * len(sample))
    model = start.updated(fit.parameters, fit.variances, fit.seen)
    if len(sample) < len(everything):
        observed = start.observed(votes, everything, log_factors)
        for _ in range(_FULL_ROUNDS):
            seen = observed.expect(model.parameters, ANCHOR)
            model = model.refitted(seen._asdict(), stated * len(everything))
    return model, fit.trace
