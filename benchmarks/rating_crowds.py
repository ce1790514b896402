"""Simulated raters on five grades. Each crowd gives the truths, and [items, raters] ratings."""

import numpy as np


def _graded(rng, seen, noise, raters):
    return rng.normal(seen[:, None], noise, (len(seen), raters)).round().clip(1, 5)


def _between_grades(rng, items):
    truth = rng.uniform(1, 5, items)
    return truth, _graded(rng, truth, 0.3, 10)


def _on_grades(rng, items):
    truth = rng.integers(1, 6, items)
    return truth, _graded(rng, truth, 0.6, 5)


def _block_of_models(rng, items):
    """Three prompts of one noisy model, and four better people."""
    truth = rng.uniform(1, 5, items)
    prompts = _graded(rng, rng.normal(truth, 1), 0.35, 3)
    return truth, np.hstack([prompts, _graded(rng, truth, 0.6, 4)])


def _exact_or_random(rng, items):
    truth, guesses = rng.integers(1, 6, items), rng.integers(1, 6, (items, 7))
    return truth, np.where(rng.random(guesses.shape) < 0.7, truth[:, None], guesses)


def _spammers(rng, items):
    """Four raters, two who guess, and one who always gives the top grade."""
    truth = rng.uniform(1, 5, items)
    others = rng.integers(1, 6, (items, 2)), np.full((items, 1), 5)
    return truth, np.hstack([_graded(rng, truth, 0.5, 4), *others])


CROWDS = {
    "between grades": _between_grades,
    "on the grades": _on_grades,
    "a block of models": _block_of_models,
    "exact or random": _exact_or_random,
    "spammers": _spammers,
}
