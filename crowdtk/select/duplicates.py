"""Groups of items with nearly the same words, found by min-hashing in linear time."""

import numpy as np

from crowdtk.data.corpus import Tokens
from crowdtk.numeric.arrays import Ints
from crowdtk.select.hashing import hashes, scrambled

_BANDS, _ROWS = 8, 4
_LEAST_OVERLAP = 0.7  # shared words over all words of the two, as the sketches estimate it


def duplicate_groups(words: Tokens) -> Ints:
    """[items] A number that near-duplicates share. An item without words is alone."""
    groups = np.arange(len(words.starts) - 1)
    worded = np.flatnonzero(np.diff(words.starts))
    if not len(worded):
        return groups
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    sketches = _sketches(words, words.starts[worded])
    # Sorted by the whole sketch first, so that the neighbours do not depend on row order.
    by_content = np.argsort(_fingerprint(sketches))
    worded, sketches = worded[by_content], sketches[:, by_content]
    links = []
    for band in np.split(sketches, _BANDS):
        bucket = _fingerprint(band)
        order = np.argsort(bucket, kind="stable")
        neighbours = np.stack([order[:-1], order[1:]])[:, np.diff(bucket[order]) == 0]
        overlap = (sketches[:, neighbours[0]] == sketches[:, neighbours[1]]).mean(axis=0)
        links.append(worded[neighbours[:, overlap >= _LEAST_OVERLAP]])
    first, second = np.hstack(links)
    graph = coo_array((np.ones(len(first)), (first, second)), (len(groups), len(groups)))
    components: Ints = connected_components(graph, directed=False)[1]
    return components


def _sketches(words: Tokens, starts: Ints) -> Ints:
    """[hashes, items] The least hash of each item's words, under each of several hashes."""
    codes, word = hashes([each.lower() for each in words.words]), words.word.astype(np.intp)
    sketches = np.empty((_BANDS * _ROWS, len(starts)), np.uint32)
    for sketch in sketches:
        codes = scrambled(codes)
        np.minimum.reduceat(codes.astype(np.uint32)[word], starts, out=sketch)
    return sketches


def _fingerprint(rows: Ints) -> Ints:
    combined: Ints = np.zeros(rows.shape[1], np.uint64)
    for row in rows:
        combined = scrambled(combined + row)
    return combined
