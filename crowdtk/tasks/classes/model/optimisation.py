"""Maximises the objective, starting from the vote."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from crowdtk import progress
from crowdtk.numeric.arrays import Floats
from crowdtk.numeric.convergence import Trace
from crowdtk.numeric.lbfgs import minimise
from crowdtk.tasks.classes.model.objective import (
    Priors,
    Variances,
    expected_log_likelihood,
    information,
    learned_variances,
)
from crowdtk.tasks.classes.model.parameters import Confusions, Parameters
from crowdtk.tasks.classes.model.statistics import Observed, Statistics

ANCHOR = 0.03  # the part of the likelihood that takes the vote for the truth

_ROUNDS = 2  # of learning the priors' widths, after the fit to the vote
_M_STEPS = 8
_MOST_LOG_ODDS = 40.0
_TOLERANCE = 1e-5


_Loss = Callable[[Floats], tuple[float, Floats]]


@dataclass(frozen=True, eq=False)
class Optimum:
    parameters: Parameters
    variances: Variances
    seen: Statistics
    trace: Trace


def estimate(
    observed: Observed, start: Parameters, steps: int, anchor: float, stated: Floats | float = 0.0
) -> Optimum:
    """Fit to the vote, and then to the votes. The trace is the objective of the last round."""
    fit = Optimum(start, Variances(), observed.expect(start, 1.0), Trace())
    with progress.stage("annotators", 1 + _ROUNDS) as advance:
        for round_ in range(1 + _ROUNDS):
            variances = fit.variances
            if round_:
                variances = learned_variances(
                    observed.confusions(fit.parameters), fit.seen, variances
                )
            priors = Priors(variances, fit.seen, fit.parameters, observed.n_labels, stated)
            fit = _maximised(observed, priors, steps, anchor if round_ else 1.0)
            advance(1)
    return fit


def objective(
    observed: Observed, priors: Priors, parameters: Parameters, anchor: float
) -> tuple[float, Floats, Statistics]:
    """The log posterior and its gradient. That of the likelihood is Fisher's identity."""
    seen = observed.expect(parameters, anchor)
    gradient = expected_log_likelihood(observed.confusions(parameters), seen)[1]
    log_prior, slope = priors.log_density(parameters)
    return seen.log_likelihood + log_prior, parameters.flat(gradient) + parameters.flat(slope), seen


def _maximised(observed: Observed, priors: Priors, steps: int, anchor: float) -> Optimum:
    start, values, best = priors.before, list[float](), priors.seen

    def loss(point: Floats) -> tuple[float, Floats]:
        nonlocal best
        value, gradient, seen = objective(observed, priors, start.shaped(point), anchor)
        if not values or value > values[-1]:
            values.append(value)
            best = seen
        return -value, -gradient

    curvature = _curvature(observed.confusions(start), priors)
    point = minimise(_bounded(loss), start.flat(), curvature, steps, _TOLERANCE)
    trace = Trace(tuple(values), "iteration limit" if len(values) > steps else "converged")
    return Optimum(start.shaped(point), priors.variances, best, trace)


def m_step(priors: Priors) -> Parameters:
    """Better parameters from the statistics alone, which must be those of `priors.before`.

    The labels' prior is replaced by a quadratic that lies below it.
    """
    start, seen, n_labels = priors.before, priors.seen, priors.n_labels
    n_listed, team_size = len(seen.surplus), seen.answered.sum() / seen.n_items
    bounds = {
        "intercept": np.full(n_listed, seen.n_items),
        "pull": 4 * team_size * seen.team_variance,
    }

    def loss(point: Floats) -> tuple[float, Floats]:
        parameters = start.shaped(point)
        value, gradient = expected_log_likelihood(Confusions(parameters, n_labels, n_listed), seen)
        for name in bounds.keys() & gradient.keys():
            move = getattr(parameters, name) - getattr(start, name)
            value += (move * (gradient[name] - bounds[name] * move / 2)).sum()
            gradient[name] = gradient[name] - bounds[name] * move
        log_prior, slope = priors.log_density(parameters)
        return -value - log_prior, -start.flat(gradient) - start.flat(slope)

    curvature = _curvature(Confusions(start, n_labels, n_listed), priors, bounds)
    return start.shaped(
        minimise(_bounded(loss), start.flat(), curvature, _M_STEPS, _TOLERANCE / 10)
    )


def _curvature(
    confusions: Confusions, priors: Priors, known: dict[str, Floats] | None = None
) -> Floats:
    curvature = information(confusions, priors.seen) | (known or {})
    names = priors.before.blocks()
    return priors.before.flat({name: curvature[name] + priors.curvature(name) for name in names})


def _bounded(loss: _Loss) -> _Loss:
    """A trial step may be wild enough to overflow."""
    return lambda point: loss(point) if abs(point).max() < _MOST_LOG_ODDS else (np.inf, point)
