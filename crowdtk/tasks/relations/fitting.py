"""The consensus on spans comes first. Then the class model weighs the votes on their links."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from math import prod

import numpy as np

from crowdtk.config import Config
from crowdtk.data.consensus import DECIMALS
from crowdtk.numeric.arrays import Floats
from crowdtk.tasks import CLASSES, SPANS
from crowdtk.tasks.interface.fitting import Aggregation, Fitting
from crowdtk.tasks.relations import links
from crowdtk.tasks.relations.answer import LAYERS
from crowdtk.tasks.relations.data import RelationConsensus, RelationDataset
from crowdtk.tasks.relations.entities import HALF
from crowdtk.tasks.relations.items import ItemConsensus, MarkedLink
from crowdtk.tasks.relations.votes import LinkVotes, ballots_by_item
from crowdtk.tasks.spans.data import SpanConsensus
from crowdtk.tasks.tokens.rulings import rulings_of


def fit(dataset: RelationDataset, config: Config) -> Aggregation:
    result = SPANS.fitting(dataset, config)
    assert isinstance(result.consensus, SpanConsensus)
    return replace(result, consensus=with_links(result.consensus, config))


def with_links(spans: SpanConsensus, config: Config) -> RelationConsensus:
    dataset, config = spans.dataset, links.for_classes(config)
    assert isinstance(dataset, RelationDataset)
    ballots, ruled = ballots_by_item(dataset), {each.casefold() for each in rulings_of(dataset)}
    items = [
        ItemConsensus(answer, own, dataset.panel.trusted, ruled)
        for answer, own in zip(spans.answers(), ballots, strict=True)
    ]
    for layer in LAYERS:
        if len(votes := LinkVotes.of(ballots, [each.mappings for each in items], layer)):
            _decide(items, votes, links.probabilities(votes, dataset, config), config)
    graphs = tuple(each.graph(dataset.link_types) for each in items)
    confidence = np.array([each.confidence for each in items])
    return RelationConsensus(dataset, spans.posteriors, graphs, confidence)


def _decide(
    items: Sequence[ItemConsensus], votes: LinkVotes, given_ends: Floats, config: Config
) -> None:
    """A method whose probabilities can be believed aims at the best F1. Any other takes a vote."""
    if config.method_for(CLASSES).is_calibrated:
        ends = [prod(map(items[item].chance, link.ends)) for item, link in votes.candidates]
        chance = (given_ends * ends).round(DECIMALS)
        is_likely = (chance >= links.least_for_best_f1(chance, votes.support)) & (chance > 0)
    else:
        chance = given_ends.round(DECIMALS)
        has_ends = [all(map(items[at].entities.__contains__, x.ends)) for at, x in votes.candidates]
        is_likely = (chance >= HALF) & has_ends
    rivals = defaultdict(list)
    rows = zip(votes.candidates, chance.tolist(), is_likely.tolist(), votes.backers(), strict=True)
    for (item, link), sure, likely, backers in rows:
        rivals[item, link.subject].append(MarkedLink(link, sure, likely, backers))
    for (item, _), options in rivals.items():
        items[item].choose(options)


FITTING: Fitting = fit
