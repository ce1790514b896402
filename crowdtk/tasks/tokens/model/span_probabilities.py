"""The exact probabilities of whole spans under a posterior chain."""

import numpy as np

from crowdtk.data.corpus import Corpus
from crowdtk.data.labels import LabelSet, Spans
from crowdtk.numeric.arrays import Floats, Ints, offsets, ranges
from crowdtk.numeric.chain import ChainPosterior


def span_probabilities(
    corpus: Corpus, labels: LabelSet, chain: ChainPosterior, spans: Spans
) -> Floats:
    """The probability that each span is exactly right: it begins, continues, and then stops."""
    begin, inside = labels.begin_of[spans.type], labels.inside_of[spans.type]
    lengths = spans.end - spans.start
    site = ranges(spans.start + 1, spans.end + 1)  # each span's later tokens, and the one after
    first, last = offsets(lengths)[:-1], offsets(lengths)[1:] - 1
    label = np.repeat(inside, lengths)
    before = label.copy()
    before[first] = begin
    exists = ~np.append(corpus.opens, True)[site]
    step = np.zeros(len(site))
    step[exists] = chain.step_probability(site[exists], before[exists], label[exists])
    step[last] = np.maximum(1 - step[last], 0)
    probability: Floats = chain.marginals[spans.start, begin] * np.multiply.reduceat(step, first)
    return probability


def likely_spans(corpus: Corpus, labels: LabelSet, chain: ChainPosterior, floor: float) -> Spans:
    """Every span with a probability above `floor`, found by growing them all a token at a time."""
    start, kind = np.nonzero(chain.marginals[:, labels.begin_of] > floor)
    end, before = start + 1, labels.begin_of[kind]
    alive, closes = chain.marginals[start, before], np.append(corpus.opens, True)
    found: list[Ints] = [np.zeros((3, 0), np.int64)]
    while len(start):
        onward, room, inside = np.zeros(len(start)), ~closes[end], labels.inside_of[kind]
        onward[room] = chain.step_probability(end[room], before[room], inside[room])
        stops, goes = alive * (1 - onward), alive * onward
        found.append(np.array([start, end, kind])[:, stops > floor])
        kept = goes > floor
        start, end, kind, alive = start[kept], end[kept] + 1, kind[kept], goes[kept]
        before = inside[kept]
    return Spans(*np.hstack(found))


def span_keys(spans: Spans, n_sites: int) -> Ints:
    """One number for each span, which is equal for equal spans."""
    size = n_sites + 1
    keys: Ints = (spans.type.astype(np.int64) * size + spans.start) * size + spans.end
    return keys
