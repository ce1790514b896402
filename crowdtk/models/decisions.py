"""From each site's probabilities to one legal labelling, by rules that ignore row order."""

import numpy as np

from crowdtk.data.corpus import Corpus
from crowdtk.data.labels import LabelSet, Spans
from crowdtk.data.posterior import Posterior
from crowdtk.numeric.arrays import Bools, Floats, Ints, offsets, ranges
from crowdtk.numeric.chain import restricted, viterbi

_TIE_WIDTH = 1e-9  # probabilities this close differ only by rounding
_NUDGE = 1e-7  # enough to break a tie, and too little to outweigh a vote


def decide(
    corpus: Corpus,
    labels: LabelSet,
    marginals: Floats,
    known: Bools,
    rng: np.random.Generator | None = None,
    frequency: Floats | None = None,
) -> Posterior:
    """Take each site's likeliest label; for spans, the legal sequence with the most expected hits.

    A tie goes to continuing a span, then to beginning one, then to the label that is commoner over
    all sites, then to the first name. With `rng`, it goes to any of the tied labels. `frequency`
    is that of the labels in the whole corpus, where these sites are only a part of it.
    """
    best: Ints = marginals.argmax(axis=1)
    leading = marginals >= (marginals[np.arange(len(best)), best] - _TIE_WIDTH)[:, None]
    tied = known & (np.count_nonzero(leading, axis=1) > 1)
    open_sites = slice(None) if labels.has_spans else tied
    if rng is None:
        frequency = label_frequency(marginals, known) if frequency is None else frequency
        preference = _preference(labels, frequency)
    else:
        preference = rng.random(marginals[open_sites].shape)
    if not labels.has_spans:
        best[tied] = np.where(leading[tied], preference, -1).argmax(axis=1)
        return Posterior(marginals, best, known, tied)
    scores = marginals + _NUDGE * preference
    scores[~known] = 2.0 * (np.arange(len(labels)) == labels.covering)
    best = viterbi(scores, restricted(0.0, labels.legal), corpus.starts)
    return legalised(corpus, labels, Posterior(marginals, best, known, tied))


def label_frequency(marginals: Floats, known: Bools) -> Floats:
    frequency: Floats = marginals.sum(axis=0, where=known[:, None])
    return frequency


def legalised(corpus: Corpus, labels: LabelSet, posterior: Posterior) -> Posterior:
    """Begin a span at each stray continuation, and give spans their weakest token's confidence."""
    if not labels.has_spans:
        return posterior
    best = np.maximum(posterior.best, int(labels.covering))
    spans = labels.spans(best, corpus.opens)
    legal = labels.encode(spans, len(best))
    confidence = _weakest(posterior.marginals[np.arange(len(best)), best], spans)
    return Posterior(posterior.marginals, legal, posterior.known, posterior.tied, confidence)


def _preference(labels: LabelSet, frequency: Floats) -> Floats:
    """[labels] Between 0 and 1, in the order of the tie rule."""
    order = np.lexsort(
        (-np.arange(len(labels)), frequency.round(6), labels.type_of >= 0, labels.continues)
    )
    return np.argsort(order) / len(labels)


def _weakest(values: Floats, spans: Spans) -> Floats:
    first: Ints = offsets(spans.end - spans.start)[:-1]
    return np.minimum.reduceat(values[ranges(spans.start, spans.end)], first)
