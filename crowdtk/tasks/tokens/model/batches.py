"""A corpus in runs of whole items, so that temporary arrays stay small and threads can share it."""

from dataclasses import dataclass, replace

import numpy as np

from crowdtk.data.corpus import Corpus
from crowdtk.data.evidence import Evidence
from crowdtk.numeric.parallel import shards

_CELLS = 1 << 21  # sites times labels
_SITES = 1 << 17  # with few labels, it is the votes that take the room


@dataclass(frozen=True, eq=False)
class ItemBatch:
    """Some items and their votes, numbered from zero. Measurements stay with the whole."""

    sites: slice  # in the whole corpus
    corpus: Corpus
    evidence: Evidence


def in_batches(corpus: Corpus, evidence: Evidence) -> list[ItemBatch]:
    bounds = shards(corpus.starts, min(_CELLS // len(evidence.labels) + 1, _SITES)) or [
        (0, len(corpus))
    ]
    votes, batches = evidence.votes, []
    first_vote = np.searchsorted(corpus.item_of[votes.site], np.array(bounds, np.int32))
    for (first, last), rows in zip(bounds, first_vote, strict=True):
        sites = slice(int(corpus.starts[first]), int(corpus.starts[last]))
        own = votes.where(slice(*rows))
        own = replace(own, site=own.site - sites.start)
        part = replace(evidence, votes=own, measurements=(), matches=None)
        items = np.arange(first, last)
        batches.append(ItemBatch(sites, replace(corpus, vectors=None).take(items), part))
    return batches
