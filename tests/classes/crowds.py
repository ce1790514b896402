"""Small simulated crowds, as (item number, annotator, label) votes."""

import numpy as np

from crowdtk.tasks.classes.auto import ClassSettings, fit

TOPICS = {
    "sport": ["goal", "match", "referee", "league", "striker", "stadium"],
    "food": ["soup", "bread", "oven", "garlic", "recipe", "dinner"],
}
FILLER = ["today", "new", "people", "said", "really", "about", "week", "great"]


def fitted(problem, **settings):
    return fit(*problem, ClassSettings(**settings), np.random.default_rng(0))


def labels_of(problem, **settings):
    posterior, names = fitted(problem, **settings).posterior, problem[1].labels.names
    pairs = zip(posterior.best, posterior.known, strict=True)
    return [names[best] if known else None for best, known in pairs]


def accuracy(labels, truth):
    return np.mean([given == true for given, true in zip(labels, truth, strict=True)])


def documents(size, labels=TOPICS):
    rng, truth = np.random.default_rng(0), [[*labels][item % len(labels)] for item in range(size)]
    words = ([*rng.choice(labels[label], 3), *rng.choice(FILLER, 3)] for label in truth)
    return [" ".join(each) for each in words], truth


def noisy(truth, accuracies, seed=0):
    """Every annotator votes on every item, and errs evenly."""
    rng, names = np.random.default_rng(seed), sorted(set(truth))
    return [
        (item, name, true if rng.random() < right else rng.choice([x for x in names if x != true]))
        for item, true in enumerate(truth)
        for name, right in accuracies.items()
    ]


def alternating(size, labels="ab"):
    return [labels[item % len(labels)] for item in range(size)]


def echoed(truth, names, right, faithful, seed):
    """A family: each member repeats one hidden annotator, and departs from it now and then."""
    source = [label for _, _, label in noisy(truth, {"source": right}, seed)]
    return noisy(source, dict.fromkeys(names, faithful), seed + 100)


def rules(truth, rates, seed=0):
    """`rates` has each rule's label, and how often it fires on that label and on others."""
    rng = np.random.default_rng(seed)
    return [
        (item, name, label)
        for item, true in enumerate(truth)
        for name, (label, on_own, on_others) in rates.items()
        if rng.random() < (on_own if true == label else on_others)
    ]


def answers(truth, items):
    return [(item, "expert", truth[item]) for item in items]
