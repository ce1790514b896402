"""The methods on ratings: `auto` weighs the raters, `mv` averages them, `rs` picks one."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np
from scipy.special import ndtr

from crowdtk.data.corpus import Corpus
from crowdtk.data.evidence import Evidence
from crowdtk.models.blocks import Block, block_notes, find_blocks, with_copies
from crowdtk.models.fit import Fit
from crowdtk.numeric.arrays import Floats, Ints
from crowdtk.settings import setting
from crowdtk.tasks.ratings.data import RatingPosterior
from crowdtk.tasks.ratings.estimates import RaterEstimates
from crowdtk.tasks.ratings.model.correction import learn_correction
from crowdtk.tasks.ratings.model.grading import learn_grading
from crowdtk.tasks.ratings.model.model import RatingModel, expert_ratings
from crowdtk.tasks.ratings.model.raters import Raters, learn_raters, typical_raters, winsorised
from crowdtk.tasks.ratings.model.ratings import Ratings
from crowdtk.tasks.ratings.model.scale import Scale
from crowdtk.tasks.ratings.model.strays import stray_grades, stray_notes
from crowdtk.tasks.ratings.model.text import learn_text

_ERROR_CORRELATION = 0.3  # the ratings cannot show it; real crowds miss their gold by about this
_REACH = 2.0  # typical noises, beyond which a rating counts as an outlier
_GRADE_VARIANCE = 0.3  # of the typical noise's: about that of the median of five raters
_GRADE_PULL = 0.3  # the truth that a user checks against may be a grade, or may not
_GRADING_SAMPLE = 10_000  # ratings, which are plenty for its few parameters
_MOST_GRADES = 7  # that the search for copies tells apart; it needs raters who often agree exactly
_COMPARISONS = 5.0  # between two ratings of an item, at which shrinkage has half its strength


@dataclass(frozen=True)
class RatingSettings:
    """How ratings are aggregated."""

    average: Literal["median", "mean"] = setting("median", "The average that the method mv takes.")


def fit_weighted(
    corpus: Corpus, evidence: Evidence, settings: None, rng: np.random.Generator
) -> Fit[RatingPosterior]:
    return _fit(corpus, evidence, None, evidence)


def fit_average(
    corpus: Corpus, evidence: Evidence, settings: RatingSettings, rng: np.random.Generator
) -> Fit[RatingPosterior]:
    return _fit(corpus, evidence, settings.average, evidence)


def fit_random(
    corpus: Corpus, evidence: Evidence, settings: None, rng: np.random.Generator
) -> Fit[RatingPosterior]:
    return _fit(corpus, evidence, "median", _one_per_item(corpus, evidence, rng))


def _fit(
    corpus: Corpus, evidence: Evidence, average: Literal["median", "mean"] | None, chosen: Evidence
) -> Fit[RatingPosterior]:
    """The `average` of the `chosen` ratings, or without one the weighted value of them all."""
    if not len(evidence.votes):
        return Fit(RatingPosterior.unknown(len(corpus)))
    stray = stray_grades(evidence)
    notes = stray_notes(evidence, stray)
    # Stray grades teach nothing, since one of them would swamp every variance.
    usual = replace(evidence, votes=evidence.votes.where(~stray[evidence.votes.label]))
    if average is None:
        found = _weighted(corpus, evidence, usual)
        return replace(found, notes=(*notes, *found.notes))
    model = _plain_model(_teachers(corpus, usual, evidence.family), evidence, average)
    posterior = model.infer(corpus, chosen)
    return Fit(posterior, model=lambda: _with_text(model, corpus, posterior), notes=notes)


def _weighted(corpus: Corpus, evidence: Evidence, usual: Evidence) -> Fit[RatingPosterior]:
    """The raters are learned from the `usual` ratings."""
    copies = _copies(evidence)
    family = with_copies(evidence.family, copies)
    teachers = _teachers(corpus, usual, family)
    plain = _plain_model(teachers, evidence, "median")
    named = np.array([name not in evidence.anonymous for name in evidence.annotators])
    learn = partial(learn_raters, winsorised(teachers), plain.step, named)
    (raters, trace), (pooled, _) = learn(), learn(to_pool=True)
    comparisons = (teachers.voters - 1).clip(min=0).sum()
    model = replace(
        plain,
        average="weighted",
        raters=pooled.at_most_typical(),
        family=family,
        shrinkage=comparisons / (comparisons + _COMPARISONS),
        reach=_REACH,
        grade_variance=_GRADE_VARIANCE * pooled.typical_noise**2,
        grade_pull=_GRADE_PULL,
    )
    if comparisons and (grades := Scale.of(evidence.labels).steps) is not None:
        model = _graded(model, teachers, corpus, grades)
    model = _corrected(model, corpus, evidence)
    posterior = model.infer(corpus, evidence)
    if not posterior.known.all():
        model = _with_text(model, corpus, posterior)
        posterior = model.infer(corpus, evidence)
    return Fit(
        posterior,
        trace,
        lambda: model if model.text else _with_text(model, corpus, posterior),
        block_notes(copies, evidence.annotators),
        _parameters(raters, evidence),
        replace(_estimates(raters, evidence), shared_variance=model.shared_variance),
    )


def _graded(model: RatingModel, ratings: Ratings, corpus: Corpus, grades: Floats) -> RatingModel:
    """The model with the shape of the errors on a short scale.

    What the raters share can't be seen. On real sets it is about as large as what they don't share:
    one rater's noise without lapses, the spread of their biases, and the rounding to a grade.
    """
    is_sampled = corpus.hash_rank < len(corpus) * _GRADING_SAMPLE / len(ratings)
    grading = learn_grading(ratings.on(is_sampled), model.raters, grades)
    noise = grading.noise * model.raters.typical_noise
    shared = noise**2 + model.raters.bias.var() + (1 - grading.weight) * model.step**2 / 12
    return replace(model, grading=grading, shared_variance=float(shared))


def _copies(evidence: Evidence) -> list[Block]:
    """The raters who nearly always give the same grade. Finer grades are merged first."""
    n_grades, votes = len(evidence.labels), evidence.votes
    label = votes.label.astype(np.int64) * min(n_grades, _MOST_GRADES) // n_grades
    blocks = find_blocks(replace(evidence, votes=replace(votes, label=label)))
    return [block for block in blocks if block.are_copies]


def _corrected(model: RatingModel, corpus: Corpus, evidence: Evidence) -> RatingModel:
    """The model with what it can learn from the items that both the crowd and an expert rated."""
    crowd, experts = model.ratings(corpus, evidence), expert_ratings(evidence, len(corpus))
    checked = np.flatnonzero((crowd.voters > 0) & (experts.voters > 0))
    if not len(checked):
        return model
    checked = checked[np.argsort(corpus.hash_rank[checked])]
    estimate = model.estimate(crowd)
    correction = learn_correction(estimate, crowd, model.raters, checked, experts.mean[checked])
    return replace(model, correction=correction)


def _with_text(model: RatingModel, corpus: Corpus, posterior: RatingPosterior) -> RatingModel:
    text = learn_text(corpus, posterior.value, posterior.known, model.step**2 / 12)
    return replace(model, text=text)


def _teachers(corpus: Corpus, evidence: Evidence, family: Ints) -> Ratings:
    """The ratings that a model learns from: the crowd's, or the experts' if there is no crowd."""
    crowd = Ratings.of(evidence, len(corpus), ~evidence.trusted, family)
    return crowd if len(crowd) else expert_ratings(evidence, len(corpus))


def _plain_model(
    ratings: Ratings, evidence: Evidence, average: Literal["median", "mean"]
) -> RatingModel:
    """The centre is the median rating: on a skewed scale, that keeps the absolute error least."""
    step, centre = Scale.of(evidence.labels).step, float(np.median(ratings.value))
    raters = typical_raters(ratings, step)
    return RatingModel(average, raters, evidence.family, centre, step, _ERROR_CORRELATION)


def _one_per_item(corpus: Corpus, evidence: Evidence, rng: np.random.Generator) -> Evidence:
    """The experts' ratings, and for each item one of the crowd's."""
    votes, trusted = evidence.votes, evidence.trusted[evidence.votes.annotator]
    draws = rng.random(len(corpus))[corpus.hash_rank]
    crowd = np.flatnonzero(~trusted)
    items, first, count = np.unique(votes.site[crowd], return_index=True, return_counts=True)
    trusted[crowd[first + (draws[items] * count).astype(np.int64)]] = True
    return replace(evidence, votes=votes.where(trusted))


def _estimates(raters: Raters, evidence: Evidence) -> RaterEstimates:
    """A rater's accuracy is their chance of a rating within the scale's tolerance of the truth."""
    tolerance = Scale.of(evidence.labels).tolerance
    error = np.sqrt(raters.noise**2 + (raters.spread - 1) ** 2 * raters.variance)
    accuracy = ndtr((tolerance - raters.bias) / error) - ndtr((-tolerance - raters.bias) / error)
    return RaterEstimates(
        np.where(evidence.trusted, 1, accuracy),
        error_correlation=_ERROR_CORRELATION,
        bias=raters.bias,
        spread=raters.spread,
        noise=raters.noise,
    )


def _parameters(raters: Raters, evidence: Evidence) -> dict[str, object]:
    rows = np.column_stack([raters.bias, raters.spread, raters.noise]).round(4).tolist()
    return {
        "raters": {
            name: dict(zip(("bias", "spread", "noise"), row, strict=True))
            for name, row in zip(evidence.annotators, rows, strict=True)
            if name not in evidence.experts
        }
    }
