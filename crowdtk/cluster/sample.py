"""The items that one worker fits a model on: those of each shard whose ids hash lowest."""

from collections.abc import Iterator, Set
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from crowdtk.data.layers import LayeredDataset
from crowdtk.numeric.arrays import Bools, Ints, sums

_CHARACTERS_PER_WORD = 6
_EXPERT_QUOTAS = 8  # experts' items are few and teach the most, so they get a quota of their own

Name = tuple[str, str]  # an annotator's or a label's, after the kind of name that it is


def item_sizes(dataset: LayeredDataset) -> Ints:
    """[items] Votes plus words, which a fit's time and memory follow. None is free."""
    corpus = dataset.corpus
    votes = sums(corpus.item_of[dataset.evidence.votes.site], len(corpus)).astype(np.int64)
    if corpus.tokens is not None:
        words = np.diff(corpus.starts)
    else:
        lengths = [len(text or "") for text in corpus.texts or ()]
        words = np.array(lengths or 0, np.int64) // _CHARACTERS_PER_WORD
    sizes: Ints = np.maximum(votes * len(dataset.layers) + words, 1)
    return sizes


class _Batch(NamedTuple):
    dataset: LayeredDataset
    sizes: Ints
    is_checked: Bools  # by an expert


class Sample:
    """Keeps one question's items up to a total size, whatever the batches that they come in.

    It also keeps an example of each annotator and label, so that the model can have them all.
    """

    def __init__(self, quota: float) -> None:
        self.is_whole = True
        self.examples: dict[Name, int] = {}  # the hash of the first item with each
        self._quotas = quota, quota * _EXPERT_QUOTAS
        self._highest = np.full(2, 2**64 - 1, np.uint64)  # of the hashes kept within each quota
        self._batches: list[_Batch] = []

    def offer(self, dataset: LayeredDataset, sizes: Ints) -> None:
        corpus = dataset.corpus
        is_checked = np.zeros(len(corpus), bool)
        is_checked[corpus.item_of[dataset.evidence.expert_sites(corpus.n_sites)]] = True
        for name, item in _first_uses(dataset):
            self.examples.setdefault(name, int(corpus.id_hash[item]))
        self._batches.append(batch := _Batch(dataset, sizes, is_checked))
        self._lower_limits()
        keep = self._chosen(batch, self.examples.keys())
        self._batches[-1] = _Batch(_taken(dataset, keep), sizes[keep], is_checked[keep])
        if not keep.any() and not dataset.measurements:
            self._batches.pop()

    def datasets(self, wanted: Set[Name]) -> list[LayeredDataset]:
        """The sample, with the examples that are `wanted`."""
        return [_taken(each.dataset, self._chosen(each, wanted)) for each in self._batches]

    def _lower_limits(self) -> None:
        columns = ((x.dataset.corpus.id_hash, x.sizes, x.is_checked) for x in self._batches)
        hashes, sizes, is_checked = map(np.concatenate, zip(*columns, strict=True))
        order = np.argsort(hashes)
        for kind, quota in enumerate(self._quotas):
            own = order[is_checked[order] == kind]
            if (last := np.searchsorted(sizes[own].cumsum(), quota)) < len(own) - 1:
                self._highest[kind] = min(self._highest[kind], hashes[own[last]])
                self.is_whole = False

    def _chosen(self, batch: _Batch, wanted: Set[Name]) -> Bools:
        hashes = batch.dataset.corpus.id_hash
        examples = np.array([self.examples[name] for name in wanted], np.uint64)
        is_low: Bools = hashes <= self._highest[batch.is_checked.astype(int)]
        return is_low | np.isin(hashes, examples)


def _first_uses(dataset: LayeredDataset) -> Iterator[tuple[Name, int]]:
    """The first item of each annotator, and of each label in each layer."""
    votes, item_of = dataset.evidence.votes, dataset.corpus.item_of
    columns = [("annotator", votes.annotator, dataset.annotators)]
    for depth, layer in enumerate(dataset.layers):
        # A layer of yes and no stands for one label, which has another place in another shard.
        is_one = layer.labels.types != dataset.label_names
        kind = f"label {dataset.label_names[depth : depth + 1] if is_one else depth}"
        columns.append((kind, layer.votes.label, layer.labels.names))
    for kind, codes, names in columns:
        for code, vote in zip(*np.unique(codes, return_index=True), strict=True):
            yield (kind, names[code]), item_of[votes.site[vote]]


def _taken(dataset: LayeredDataset, keep: Bools) -> LayeredDataset:
    """Those items, without the rest of their batch's vocabulary and columns."""
    own = replace(dataset, kept={}, history=None, origin={}).take(np.flatnonzero(keep))
    if (tokens := own.corpus.tokens) is not None:
        used, word = np.unique(tokens.word, return_inverse=True)
        tokens = replace(tokens, words=[tokens.words[each] for each in used.tolist()], word=word)
        own = replace(own, corpus=replace(own.corpus, tokens=tokens))
    return own
