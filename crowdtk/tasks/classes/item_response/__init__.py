"""`ir`: item response, that is Bayesian Dawid-Skene with mean-field variational inference.

    shares ~ Dirichlet(class_prior)           label[site] ~ shares
    confusion[annotator, label] ~ Dirichlet   vote ~ confusion[annotator, label[site]]

Tokens are treated as independent items. An expert's vote fixes the label.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import digamma, gammaln, log_softmax

from crowdtk.data.corpus import Corpus
from crowdtk.data.evidence import Evidence
from crowdtk.data.labels import LabelSet
from crowdtk.errors import counted
from crowdtk.models.accuracy import annotator_accuracy, confusion_matrices
from crowdtk.models.decisions import decide
from crowdtk.models.experts import obey_experts
from crowdtk.models.fit import AnnotatorEstimates, Fit
from crowdtk.numeric.arrays import Floats, Ints, sums
from crowdtk.numeric.convergence import Trace, iterate
from crowdtk.settings import setting
from crowdtk.tasks.classes.item_response.candidates import Counts, EveryLabel, GivenLabels
from crowdtk.tasks.classes.item_response.confusions import DawidSkene, DirichletConfusions
from crowdtk.tasks.classes.model.model import ClassModel
from crowdtk.tasks.classes.model.votes import ClassVotes

_CLEAR_SHARE = 0.66  # of an item's votes
_LEAST_WON, _LEAST_KEPT = 10, 0.1  # items; and the part of them that a sound fit keeps


@dataclass(frozen=True)
class ItemResponseSettings:
    """Item response (Bayesian Dawid-Skene)."""

    prior_right: float = setting(
        2.0, "The pseudo-votes for the true label in each row of a confusion matrix.", above=0
    )
    prior_wrong: float = setting(
        1.0, "The pseudo-votes that the other labels of that row share.", above=0
    )
    class_prior: float = setting(
        10.0,
        "The pseudo-items of each label, which draw the labels' shares toward equal ones.",
        above=0,
    )
    many_labels: int = setting(
        100,
        "With more labels than this, an item can only take a label that somebody gave it.",
        least=1,
    )
    iterations: int = setting(100, "The most rounds of updates.", least=1)
    tolerance: float = setting(
        1e-5, "Stop when the variational bound's relative change is below this.", least=0
    )


def fit(
    corpus: Corpus, evidence: Evidence, settings: ItemResponseSettings, rng: np.random.Generator
) -> Fit:
    n_labels = len(evidence.labels)
    if n_labels > settings.many_labels and len(evidence.votes):
        return _fit_given_labels(corpus, evidence, settings)
    votes = ClassVotes.of(evidence, corpus.n_sites)
    (cells, rows, labels), trace = _infer(EveryLabel(votes), n_labels, settings)
    wrong = settings.prior_wrong / max(n_labels - 1, 1)
    annotators = DirichletConfusions(settings.prior_right, wrong, votes.pair, cells, rows)
    log_shares = log_softmax(digamma(settings.class_prior + labels))
    model = ClassModel(DawidSkene(annotators, log_shares))
    posterior = model.posterior(corpus, evidence, votes, None)
    accuracy = annotator_accuracy(evidence, posterior.marginals)
    confusion = confusion_matrices(accuracy, evidence, annotators.log_table)
    fit = Fit(posterior, trace, annotators=AnnotatorEstimates(accuracy, confusion))
    if corpus.tokens is not None:
        return fit
    saved = partial(model.completed, corpus, votes, posterior, None)
    return replace(fit, model=saved, notes=_lost_label(votes, posterior.best, evidence.labels))


def _lost_label(votes: ClassVotes, best: Ints, labels: LabelSet) -> tuple[str, ...]:
    """A note if the fit has all but erased a label that clearly won many votes."""
    tally = votes.tally()
    is_clear = tally >= (_CLEAR_SHARE * votes.voters.clip(min=1))[:, None]
    is_clear[votes.expert_items] = False
    won, kept = np.count_nonzero(is_clear, axis=0), sums(best[votes.answered], len(labels))
    if not (lost := (won >= _LEAST_WON) & (kept < _LEAST_KEPT * won)).any():
        return ()
    label = int((won * lost).argmax())
    return (
        f"the model gave {labels.names[label]!r} to {counted(int(kept[label]), 'item')}, though it "
        f"clearly won the vote on {won[label]:,}; --method auto keeps closer to the vote",
    )


def _fit_given_labels(corpus: Corpus, evidence: Evidence, settings: ItemResponseSettings) -> Fit:
    candidates = GivenLabels(evidence.pooled(), corpus.n_sites)
    counts, trace = _infer(candidates, len(evidence.labels), settings)
    log_cells, log_shares, _ = _expected_logs(candidates, counts, len(evidence.labels), settings)
    marginals = candidates.marginals(log_cells, log_shares)
    posterior = decide(corpus, evidence.labels, marginals, evidence.voted(corpus.n_sites))
    accuracy = annotator_accuracy(evidence, marginals)
    estimates = AnnotatorEstimates(accuracy, confusion_matrices(accuracy, evidence))
    return Fit(obey_experts(corpus, evidence, posterior), trace, annotators=estimates)


def _infer(
    candidates: EveryLabel | GivenLabels, n_labels: int, settings: ItemResponseSettings
) -> tuple[Counts, Trace]:
    def step(counts: Counts) -> tuple[Counts, float]:
        """Update the shares and confusions, then the labels; return the evidence lower bound."""
        log_cells, log_shares, divergence = _expected_logs(candidates, counts, n_labels, settings)
        counts, log_partition = candidates.expect(log_cells, log_shares)
        return counts, log_partition - divergence

    return iterate(
        step,
        candidates.vote_counts(),
        iterations=settings.iterations,
        tolerance=settings.tolerance,
        name="item response",
    )


def _expected_logs(
    candidates: EveryLabel | GivenLabels,
    counts: Counts,
    n_labels: int,
    settings: ItemResponseSettings,
) -> tuple[Floats, Floats, float]:
    """Of the cells and the shares, and the divergence of their Dirichlets from the priors."""
    cells, rows, labels = counts
    wrong = settings.prior_wrong / max(n_labels - 1, 1)
    prior = np.where(candidates.is_right, settings.prior_right, wrong)
    row_prior = settings.prior_right + wrong * (n_labels - 1)
    all_classes = settings.class_prior * n_labels
    log_cells = digamma(prior + cells) - digamma(row_prior + rows)[candidates.row]
    log_shares = digamma(settings.class_prior + labels) - digamma(all_classes + labels.sum())
    divergence = (
        float((cells * log_cells).sum() + (labels * log_shares).sum())
        - _log_rising(prior, cells)
        + _log_rising(row_prior, rows)
        - _log_rising(settings.class_prior, labels)
        + _log_rising(all_classes, float(labels.sum()))
    )
    return log_cells, log_shares, divergence


def _log_rising(prior: Floats | float, counts: Floats | float) -> float:
    return float((gammaln(prior + counts) - gammaln(prior)).sum())
