"""Seeded simulated projects with class labels, varied in the ways that real ones are.

A project draws each of its traits on its own, so most projects have several at once.
"""

from typing import NamedTuple

import numpy as np

TRAITS = ("teams", "skew", "hard items", "lures", "family", "spammers", "bias", "rules", "few")
_TRAIT_CHANCE = 0.25


class Project(NamedTuple):
    traits: tuple[str, ...]
    item: np.ndarray  # [votes]
    annotator: np.ndarray  # [votes]
    label: np.ndarray  # [votes]
    truth: np.ndarray  # [items]
    n_labels: int


def project(seed: int) -> Project:
    rng = np.random.default_rng(seed)
    traits = tuple(each for each in TRAITS if rng.random() < _TRAIT_CHANCE)
    n_labels = int(rng.choice([2, 2, 2, 3, 3, 4, 6, 12]))
    n_items = int(rng.choice([30, 60] if "few" in traits else [200, 600, 2000]))
    n_teams = int(rng.integers(2, 6)) if "teams" in traits else 1
    team = rng.integers(n_teams, size=n_items)
    truth = _truth(rng, team, n_labels, traits)

    per_item = int(rng.choice([3, 3, 4, 5, 7, 9]))
    team_size = per_item * int(rng.choice([1, 1, 3, 10]))
    given = _answers(rng, truth, n_labels, n_teams * team_size, traits)
    busy = rng.gumbel(size=(n_items, team_size)) + rng.normal(size=team_size)
    annotator = np.argsort(-busy)[:, :per_item] + team_size * team[:, None]
    item = np.repeat(np.arange(n_items), per_item)
    votes = [np.stack([item, annotator.ravel(), given[item, annotator.ravel()]])]
    if "family" in traits:
        votes += _family(rng, truth, n_labels, given.shape[1], int(rng.integers(2, per_item + 1)))
    if "rules" in traits:
        votes += _rules(rng, truth, n_labels, 1 + max(each[1].max() for each in votes))
    return Project(traits, *np.hstack(votes), truth, n_labels)


def _drawn(rng: np.random.Generator, log_odds: np.ndarray) -> np.ndarray:
    return (log_odds + rng.gumbel(size=log_odds.shape)).argmax(axis=-1)


def _truth(rng: np.random.Generator, team: np.ndarray, n_labels: int, traits: tuple) -> np.ndarray:
    """[items] Each of several teams has a batch that is mostly of one label."""
    log_odds = np.tile(rng.normal(0, 0.3, n_labels), (team.max() + 1, 1))
    if "skew" in traits:
        log_odds[:, 0] += np.log(n_labels - 1) + rng.uniform(1.3, 3.2)
    if "teams" in traits:
        topic = np.arange(len(log_odds)) % n_labels
        log_odds[np.arange(len(topic)), topic] += np.log(n_labels) + rng.uniform(0, 2)
    return _drawn(rng, log_odds[team])


def _answers(
    rng: np.random.Generator, truth: np.ndarray, n_labels: int, size: int, traits: tuple
) -> np.ndarray:
    """[items, annotators] What each person would answer."""
    skill = rng.uniform(0.8, 2.2) + np.log(n_labels - 1) + rng.normal(0, rng.uniform(0, 0.8), size)
    favour = rng.normal(0, rng.uniform(0.4, 1.2) * ("bias" in traits), (size, n_labels))
    if "spammers" in traits:
        spams = rng.random(size) < rng.uniform(0.1, 0.4)
        skill[spams] = 0
        favour[spams] = rng.normal(0, rng.choice([0, 3]), (spams.sum(), n_labels))
    ease = np.ones(len(truth))
    if "hard items" in traits:
        ease = rng.gamma(shape := rng.uniform(1.5, 4), 1.4 / shape, len(truth))
    appeal = np.eye(n_labels)[truth] * ease[:, None]
    if "lures" in traits:  # a wrong label appeals to everyone on the same items
        appeal = 1.3 * (appeal + rng.normal(0, rng.uniform(0.2, 0.5), appeal.shape))
    return _drawn(rng, appeal[:, None] * skill[:, None] + favour)


def _noisy(rng: np.random.Generator, source: np.ndarray, n_labels: int, right: float) -> np.ndarray:
    slip = rng.integers(1, n_labels, len(source)) * (rng.random(len(source)) > right)
    return (source + slip) % n_labels


def _family(
    rng: np.random.Generator, truth: np.ndarray, n_labels: int, first: int, size: int
) -> list[np.ndarray]:
    """Several prompts of one model, which answer every item."""
    model, faithful = _noisy(rng, truth, n_labels, rng.uniform(0.58, 0.9)), rng.uniform(0.85, 0.99)
    items = np.arange(len(truth))
    return [
        np.stack([items, np.full(len(items), first + each), _noisy(rng, model, n_labels, faithful)])
        for each in range(size)
    ]


def _rules(
    rng: np.random.Generator, truth: np.ndarray, n_labels: int, first: int
) -> list[np.ndarray]:
    """Each gives its one label or abstains."""
    rules = []
    for each in range(rng.integers(2, 8)):
        label, recall = each % n_labels, rng.uniform(0.1, 0.6)
        chance = np.where(truth == label, recall, recall * rng.uniform(0.02, 0.4) / (n_labels - 1))
        items = np.flatnonzero(rng.random(len(truth)) < chance)
        rules += [np.stack(np.broadcast_arrays(items, first + each, label))] * (len(items) > 0)
    return rules
