"""A batch as plain records, each with its text and the current guess."""

from collections import Counter
from typing import Any

import numpy as np

from crowdtk.data.answers import Answer
from crowdtk.data.consensus import DECIMALS, Consensus
from crowdtk.data.labels import OUTSIDE
from crowdtk.numeric.arrays import Floats, Ints
from crowdtk.select.queries import Queries
from crowdtk.select.selector import Batch
from crowdtk.tasks import CHOICES, SPANS, TOKENS, Task

Request = dict[str, Any]


def requests(batch: Batch, queries: Queries, consensus: Consensus) -> list[Request]:
    """With the answer added under its usual key, a request is a line of JSONL input."""
    asked = batch.pairs.query
    items = np.unique(asked[asked < queries.n_items])
    answers = dict(zip(items.tolist(), consensus.take(items).answers(), strict=True))
    written = []
    columns = (*batch.pairs, batch.gain.round(DECIMALS), batch.cost.round(DECIMALS))
    for query, annotator, gain, cost in zip(*(each.tolist() for each in columns), strict=True):
        if query in answers:
            subject, context = _item(answers[query], consensus.dataset.task)
        elif query < queries.first_pattern:
            subject, context = _proportion(query - queries.n_items, consensus)
        else:
            subject, context = _pattern(query, queries, consensus)
        who = queries.annotators[annotator]
        if consensus.dataset.question is not None:
            subject["question"] = consensus.dataset.question
        written.append({**subject, "annotator": who, "gain": gain, "cost": cost, **context})
    return written


def _item(answer: Answer, task: Task) -> tuple[Request, Request]:
    context: Request = {} if answer.text is None else {"text": answer.text}
    if task is TOKENS:
        context = {"text": " ".join(answer.tokens or ()), **context, "tokens": answer.tokens}
    assert answer.value is not None
    (guess,) = answer.value.said().values()
    if task is SPANS:
        guess = [{key: span[key] for key in ("start", "end", "label")} for span in guess or ()]
    context["guess"] = guess
    return {"item": answer.item}, {**context, "confidence": answer.confidence}


def _proportion(label: int, consensus: Consensus) -> tuple[Request, Request]:
    share = round(float(_label_shares(consensus, slice(None))[label]), DECIMALS)
    return {"proportion": None, "label": consensus.dataset.label_names[label]}, {"guess": share}


def _pattern(query: int, queries: Queries, consensus: Consensus) -> tuple[Request, Request]:
    """The example is the match that is most in doubt."""
    pattern, corpus = (
        queries.patterns[query - queries.first_pattern],
        consensus.dataset.corpus,
    )
    sites = queries.mentions.start[queries.mentions_of(query)]
    context: Request = {}
    if len(sites):
        doubtful = sites[consensus.site_confidence[sites].argmin()]
        context["text"] = corpus.text(int(corpus.item_of[doubtful]))
    context |= {"matches": len(sites), "guess": _commonest_label(consensus, sites)}
    return {pattern.kind: pattern.pattern}, context


def _commonest_label(consensus: Consensus, sites: Ints) -> str | None:
    dataset, posterior = consensus.dataset, consensus.posteriors[0]
    sites = sites[posterior.known[sites]]
    if not len(sites) or not dataset.label_names:
        return None
    if not dataset.task.is_sequence:
        return dataset.label_names[_label_shares(consensus, sites).argmax()]
    kinds: Counter[int] = Counter(dataset.layers[0].labels.type_of[posterior.best[sites]].tolist())
    return (*dataset.label_names, OUTSIDE)[max(sorted(kinds), key=kinds.__getitem__)]


def _label_shares(consensus: Consensus, items: Ints | slice) -> Floats:
    means = np.array([each.marginals[items].mean(axis=0) for each in consensus.posteriors])
    shares: Floats = means[:, 1] if consensus.dataset.task is CHOICES else means[0]
    return shares
