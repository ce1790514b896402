"""The items that one worker fits a model on: those of each shard whose ids hash lowest."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from crowdtk.data.answers import Answer
from crowdtk.data.dataset import Dataset
from crowdtk.numeric.arrays import Bools, Ints, sums
from crowdtk.writing.outputs import dataset_output

_CHARACTERS_PER_WORD = 6


def item_sizes(dataset: Dataset) -> Ints:
    """[items] Votes plus words, which a fit's time and memory follow. None is free."""
    corpus = dataset.corpus
    votes = sums(corpus.item_of[dataset.layers[0].votes.site], len(corpus)).astype(np.int64)
    if corpus.tokens is not None:
        words = np.diff(corpus.starts)
    else:
        lengths = [len(text or "") for text in corpus.texts or ()]
        words = np.array(lengths or 0, np.int64) // _CHARACTERS_PER_WORD
    sizes: Ints = np.maximum(votes * len(dataset.layers) + words, 1)
    return sizes


class Sampler:
    """Keeps items up to a total size, whatever the batches that they come in."""

    def __init__(self, quota: float) -> None:
        self.quota, self.is_whole = quota, True
        self._highest = np.uint64(2**64 - 1)
        self._pieces: list[tuple[Dataset, Ints]] = []

    def offer(self, dataset: Dataset, sizes: Ints, offered: Bools) -> None:
        if not offered.any():
            return
        held = [(each.corpus.id_hash, own) for each, own in self._pieces]
        hashes, every = map(
            np.concatenate,
            zip(*held, (dataset.corpus.id_hash[offered], sizes[offered]), strict=True),
        )
        order = np.argsort(hashes)
        last = min(int(np.searchsorted(every[order].cumsum(), self.quota)), len(order) - 1)
        self.is_whole &= last == len(order) - 1
        if not self.is_whole:
            self._highest = min(self._highest, hashes[order[last]])
        self._pieces.append(_taken(dataset, sizes, offered & self._is_low(dataset)))
        self._pieces = [piece for piece in self._pieces if self._is_low(piece[0]).any()]

    def answers(self) -> Iterator[Answer]:
        """Items without an answer are among them, since word labels can apply to those."""
        for dataset, sizes in self._pieces:
            kept, _ = _taken(dataset, sizes, self._is_low(dataset))
            yield from dataset_output(replace(kept, question=None)).answers

    def _is_low(self, dataset: Dataset) -> Bools:
        is_low: Bools = dataset.corpus.id_hash <= self._highest
        return is_low


def with_annotators(dataset: Dataset, annotators: Sequence[str]) -> Dataset:
    """The sample with a place for each annotator of the corpus, who are sorted by name too."""
    index = {name: position for position, name in enumerate(annotators)}
    new = np.array([index[name] for name in dataset.annotators], np.int32)
    layers = tuple(
        replace(
            each,
            annotators=tuple(annotators),
            votes=replace(each.votes, annotator=new[each.votes.annotator]),
        )
        for each in dataset.layers
    )
    fields: Any = {"layers": layers}  # TRANSITIONAL
    if dataset.marks is not None:
        fields["marks"] = dataset.marks._replace(annotator=new[dataset.marks.annotator])
    return replace(dataset, **fields, history=None)


def _taken(dataset: Dataset, sizes: Ints, keep: Bools) -> tuple[Dataset, Ints]:
    """Those items, without the rest of their batch's vocabulary and columns."""
    own = replace(dataset, kept={}, history=None, origin={}).take(np.flatnonzero(keep))
    if (tokens := own.corpus.tokens) is not None:
        used, word = np.unique(tokens.word, return_inverse=True)
        tokens = replace(tokens, words=[tokens.words[each] for each in used.tolist()], word=word)
        own = replace(own, corpus=replace(own.corpus, tokens=tokens))
    return own, sizes[keep]
