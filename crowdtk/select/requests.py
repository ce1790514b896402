"""A batch as plain records, each with its text and the current guess."""

import numpy as np

from crowdtk.data.consensus import DECIMALS
from crowdtk.select.market import Market
from crowdtk.select.selector import Batch
from crowdtk.tasks.interface.selection import Gains, Request


def requests(batch: Batch, market: Market, gains: Gains) -> list[Request]:
    """With the answer added under its usual key, a request is a line of JSONL input."""
    asked, dataset = batch.pairs.query, market.dataset
    items = np.unique(asked[asked < market.n_items])
    answers = dict(zip(items.tolist(), gains.consensus.take(items).answers(), strict=True))
    question = {} if dataset.question is None else {"question": dataset.question}
    written = []
    columns = (*batch.pairs, batch.gain.round(DECIMALS), batch.cost.round(DECIMALS))
    for query, annotator, gain, cost in zip(*(each.tolist() for each in columns), strict=True):
        if (answer := answers.get(query)) is None:
            context = gains.context(query)
        else:
            context = market.selection.context(answer) | {"confidence": answer.confidence}
        terms = {"annotator": market.annotators[annotator], "gain": gain, "cost": cost}
        written.append(_subject(query, market) | question | terms | context)
    return written


def _subject(query: int, market: Market) -> Request:
    if query < market.n_items:
        return {"item": market.dataset.corpus.ids[query]}
    if query < market.first_pattern:
        return {"proportion": None, "label": market.dataset.label_names[query - market.n_items]}
    pattern = market.patterns[query - market.first_pattern]
    return {pattern.kind: pattern.pattern}
