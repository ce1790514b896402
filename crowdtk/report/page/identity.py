"""What tells one project from another, so that a browser keeps their decisions apart.

Ids, labels, texts and even annotators can be the same in two projects, and a project grows from
round to round. What stays is the crowd's answers. So the page carries a bottom-k sketch of them
(Broder's MinHash), by which scripts/project.js sees whether one set of answers contains another.
Each label is sketched apart, since two tasks may well agree on their commonest answer.
"""

from collections.abc import Iterable, Sequence
from hashlib import blake2b
from typing import Any

import numpy as np
import orjson

from crowdtk.data.dataset import Dataset
from crowdtk.numeric.arrays import Ints
from crowdtk.tasks import CHOICES

_BUCKETS = 64  # of labels, however many there are
_HASHES = 512  # in all the buckets of a question
_LEAST_HASHES = 16  # in one bucket
_BITS = 40  # of a hash, which JavaScript's numbers hold exactly
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio


def identity(datasets: Sequence[Dataset]) -> dict[str, Any]:
    """A sketch for each question, and an `id` that is equal for equal data."""
    sketches = {dataset.question or "": _sketch(dataset) for dataset in datasets}
    named = orjson.dumps([sketches, [list(each.corpus.ids[:_HASHES]) for each in datasets]])
    return {"id": blake2b(named, digest_size=8).hexdigest(), "sketches": sketches}


def _sketch(dataset: Dataset) -> dict[str, dict[str, Any]]:
    """For each bucket, all the `hashes` of its answers up to a `limit`."""
    corpus, (item, annotator, label) = dataset.corpus, _crowd_answers(dataset)
    items = _hashes(f"{name}\0{corpus.text(at) or ''}" for at, name in enumerate(corpus.ids))
    # Anonymous votes are dealt to their slots anew in each run.
    names = _hashes("" if name in dataset.anonymous else name for name in dataset.annotators)
    labels = _hashes(dataset.label_names)
    mixed = ((items[item] ^ names[annotator]) * _MIXER ^ labels[label]) * _MIXER
    hashes, bucket = mixed >> np.uint64(64 - _BITS), (labels % np.uint64(_BUCKETS))[label]
    used = np.unique(bucket).tolist()
    most, sketch = max(_HASHES // max(len(used), 1), _LEAST_HASHES), {}
    for index in used:
        lowest = np.unique(hashes[bucket == index])[:most].tolist()
        sketch[str(index)] = {
            "limit": lowest[-1] if len(lowest) == most else 2**_BITS,
            "hashes": lowest,
        }
    return sketch


def _crowd_answers(dataset: Dataset) -> tuple[Ints, Ints, Ints]:
    """The item, annotator and label of every vote for a label. Experts' answers come and go."""
    parts = []
    for index, layer in enumerate(dataset.layers):
        votes, types = layer.votes, layer.labels.type_of
        if dataset.task is CHOICES:
            types = np.array([-1, index])
        votes = votes.where((types >= 0)[votes.label] & ~layer.trusted[votes.annotator])
        parts.append([dataset.corpus.item_of[votes.site], votes.annotator, types[votes.label]])
    item, annotator, label = np.hstack(parts)
    return item, annotator, label


def _hashes(texts: Iterable[str]) -> np.ndarray[Any, np.dtype[np.uint64]]:
    digests = (blake2b(text.encode(errors="replace"), digest_size=8).digest() for text in texts)
    return np.frombuffer(b"".join(digests), "<u8")
