"""A shard is the files that one job reads. Usually it is one file, read a batch at a time."""

from dataclasses import dataclass, replace

import numpy as np

from crowdtk.cluster.folders import InputFile
from crowdtk.cluster.questions import Asked, Questions
from crowdtk.data.corpus import Corpus, digests
from crowdtk.data.dataset import Dataset
from crowdtk.numeric.arrays import Ints
from crowdtk.reading.settings import InputSettings


@dataclass(frozen=True)
class Shard:
    """Files that share items are one shard."""

    files: tuple[InputFile, ...]
    items_before: int = 0  # known after the survey

    @property
    def paths(self) -> list[str]:
        return [each.path for each in self.files]

    def numbered(self, dataset: Dataset) -> Dataset:
        """Items without ids count on from the earlier shards', as they do in one process."""
        if dataset.has_ids:
            return dataset
        ids = [str(self.items_before + int(each)) for each in dataset.corpus.ids]
        return replace(dataset, corpus=replace(dataset.corpus, ids=ids))

    def in_context(self, dataset: Dataset, questions: Questions) -> Dataset:
        """A batch as a model is to see it: with its final ids, and every file's measurements."""
        asked = questions.get(dataset.question, Asked())
        return replace(self.numbered(dataset), measurements=asked.ordered_measurements)


def item_keys(dataset: Dataset, settings: InputSettings) -> Ints:
    """[items] Hashes that are equal where two files hold the same item."""
    by_id = dataset.has_ids and settings.join != "text"
    return dataset.corpus.id_hash if by_id else text_keys(dataset.corpus)


def text_keys(corpus: Corpus) -> Ints:
    if corpus.tokens is None or corpus.texts is not None:
        return digests(corpus.text(item) or "" for item in range(len(corpus)))
    # Each word is hashed once, and a sentence's key is its words' sum, weighted by position.
    tokens = corpus.tokens
    position = np.arange(corpus.n_sites) - corpus.starts[corpus.item_of]
    terms = digests(tokens.words)[tokens.word] * (2 * position + 1).astype(np.uint64)
    keys: Ints = np.diff(np.append(np.uint64(0), terms.cumsum())[corpus.starts])
    return keys
