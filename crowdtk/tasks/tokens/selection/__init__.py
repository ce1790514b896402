"""Tags are asked about items, and about words or phrases."""

from collections import Counter

import numpy as np

from crowdtk.data.answers import Answer
from crowdtk.data.corpus import Corpus
from crowdtk.data.layers import LayeredDataset
from crowdtk.models.queries import Queries
from crowdtk.numeric.arrays import Bools, Ints, keyed, offsets
from crowdtk.tasks.classes.selection import site_labels, word_counts
from crowdtk.tasks.interface.fitting import Aggregation
from crowdtk.tasks.interface.selection import Gains, ItemSelection, Request, Selection
from crowdtk.tasks.tokens.selection.gains import SequenceGains
from crowdtk.text.matching import Matcher

MAX_PHRASE_TOKENS = 6


class TokenSelection(ItemSelection):
    kinds = ("items", "words")

    def unit(self, dataset: LayeredDataset) -> str:
        return "span" if dataset.evidence.labels.has_spans else "tag"

    def gains(self, queries: Queries, result: Aggregation) -> Gains:
        return SequenceGains(queries, result)

    def context(self, answer: Answer) -> Request:
        tokens = {"text": " ".join(answer.tokens or ()), "tokens": answer.tokens}
        return tokens | super().context(answer)

    def patterns(self, dataset: LayeredDataset, matcher: Matcher) -> Counter[str]:
        """Plain tags offer their words, and spans what anyone has marked."""
        labels, corpus = dataset.evidence.labels, dataset.corpus
        if corpus.tokens is None or not any(labels.types):  # a segmentation has no label to give
            return Counter()
        return _marked_phrases(corpus, dataset) if labels.has_spans else word_counts(corpus.tokens)

    def labels_of_matches(self, gold: LayeredDataset, start: Ints, end: Ints) -> Bools:
        """A part of a gold span has no label."""
        labels = site_labels(gold).clip(min=0)
        has_label = np.zeros((len(start), len(gold.label_names) + 1), bool)
        if not gold.evidence.labels.has_spans:
            has_label[np.arange(len(start)), labels[0, start]] = True
        else:
            for layer, label in zip(gold.layers, labels, strict=True):
                spans, _ = layer.marked(gold.corpus)
                exact = np.isin(keyed(start, end), keyed(spans.start, spans.end))
                has_label[exact, layer.labels.type_of[label[start[exact]]]] = True
            marked = offsets(np.sign(labels[0]))
            has_label[:, -1] = marked[start] == marked[end]
        return has_label & gold.evidence.voted(gold.corpus.n_sites)[start, None]


SELECTION: Selection = TokenSelection()


def _marked_phrases(corpus: Corpus, dataset: LayeredDataset) -> Counter[str]:
    """How many places anyone marked each phrase in."""
    tokens, size = corpus.tokens, corpus.n_sites + 1
    assert tokens is not None
    marked = [layer.marked(corpus)[0] for layer in dataset.layers]
    places = np.unique(np.concatenate([spans.start * size + spans.end for spans in marked]))
    start, end = np.divmod(places, size)
    short = end - start <= MAX_PHRASE_TOKENS
    counts: Counter[str] = Counter()
    for first, after in zip(start[short].tolist(), end[short].tolist(), strict=True):
        if tokens.offsets is None:
            counts[" ".join(tokens.words[word] for word in tokens.word[first:after])] += 1
        else:
            text = corpus.text(int(corpus.item_of[first])) or ""
            written = text[tokens.offsets[first, 0] : tokens.offsets[after - 1, 1]]
            counts[" ".join(written.split())] += 1
    return counts
