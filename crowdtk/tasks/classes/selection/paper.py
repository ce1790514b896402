"""The PAN paper's selector (section 6): expected utility, by sampling answers and refitting.

The reward is the sum of each item's highest probability. In the paper a candidate includes the
label that will be given; nobody knows that before asking, so each sample draws the label too.
"""

from dataclasses import replace

import numpy as np

from crowdtk.data.layers import LayeredConsensus
from crowdtk.models.queries import Candidates, Queries
from crowdtk.numeric.arrays import Floats, Ints
from crowdtk.tasks.classes.pan import Pan, PanSettings


def sampled_gains(
    queries: Queries,
    consensus: LayeredConsensus,
    pairs: Candidates,
    samples: int,
    iterations: int,
    rng: np.random.Generator,
) -> Floats:
    """The mean rise in reward over the drawn answers to each pair."""
    dataset, marginals = consensus.dataset, consensus.posterior.marginals
    if not marginals.size:
        return np.zeros(len(pairs.query))
    evidence = replace(dataset.evidence, annotators=queries.annotators)
    pan = Pan.of(dataset.corpus, evidence, queries.config.section(PanSettings))
    belief = pan.belief_of(marginals)
    # The mean variance exists only where the shape is over one.
    variance = belief.scale / np.where(belief.shape > 1, belief.shape - 1, belief.shape)

    def reward(problem: Pan) -> float:
        refitted = problem.belief_of(marginals)
        for _ in range(iterations):
            refitted, _bound = problem.step(refitted)
        return float(refitted.marginals.max(axis=1).sum())

    def with_answer(query: int, annotator: int) -> Pan:
        items = _items(queries, query)
        if not len(items):
            return pan
        shares = marginals[items].mean(axis=0)
        label = query - queries.n_items
        if not queries.n_items <= query < queries.first_pattern:
            label = int(rng.choice(len(shares), p=shares / shares.sum()))
        noise = np.sqrt(variance[annotator]) / (1 if pan.settings.rescale else len(items))
        return pan.with_answer(annotator, items, label, rng.normal(shares[label], noise))

    rewards = [
        np.mean([reward(with_answer(query, annotator)) for _ in range(samples)])
        for query, annotator in zip(*(column.tolist() for column in pairs), strict=True)
    ]
    return np.array(rewards) - reward(pan)


def _items(queries: Queries, query: int) -> Ints:
    if query < queries.n_items:
        return np.array([query])
    if query < queries.first_pattern:
        return np.arange(queries.n_items)
    return queries.mentions.start[queries.mentions_of(query)]
