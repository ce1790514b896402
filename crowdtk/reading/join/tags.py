"""Votes on tokens."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from crowdtk.data.corpus import Corpus
from crowdtk.data.dataset import Dataset
from crowdtk.data.evidence import Evidence, Votes
from crowdtk.data.labels import OUTSIDE, LabelSet, Scheme, split_tag
from crowdtk.errors import Source
from crowdtk.numeric.arrays import Ints, offsets, ranges
from crowdtk.reading.join.ledger import UNSEEN
from crowdtk.reading.join.names import label_names, measurements, renamed_tag
from crowdtk.reading.join.projection import project
from crowdtk.reading.join.rows import Rows, ranked
from crowdtk.reading.join.schemes import TagDecoder, detect, is_iob1
from crowdtk.tasks.tokens.data import TokenDataset

BATCH_TAGS = 1 << 20  # bounds the memory of temporary arrays


def token_dataset(rows: Rows, corpus: Corpus, voting: Ints) -> Dataset:
    """This turns the ledger's tags into label ids in place."""
    labels, tags = _label_set(rows, voting)
    if labels.has_spans:
        labels = _decode(rows, voting, labels, tags)
    else:
        table = np.array([*(labels.ids.get(tag, UNSEEN) for tag in tags), UNSEEN], np.int32)
        value = rows.ledger.answers.value.array()
        for _, positions in _batches(rows, voting):
            value[positions] = table[value[positions]]
    projected = project(rows, corpus, voting, labels)

    def said(row: int) -> Ints:
        return projected[row] if row in projected else rows.values(row)

    kept, conflicts = rows.once(
        voting, lambda some: ranked([tuple(said(row).tolist()) for row in some.tolist()])
    )
    for group in conflicts:  # a repeat still speaks for the tokens that the others skip
        merged = said(group[0])
        for row in group[1:].tolist():
            merged[merged == UNSEEN] = said(row)[merged == UNSEEN]
    given = measurements(rows, labels.has_spans)
    votes = _votes(rows, corpus, kept, projected, labels)
    layer = Evidence(labels, tuple(rows.annotators), votes, given)
    return TokenDataset(corpus, (layer,), measurements=given)


def _batches(rows: Rows, some: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Runs of `some` rows, each with the positions of its values."""
    size = rows.ledger.answers.size.array()
    for first, last in _runs(size[some]):
        batch = some[first:last]
        yield batch, ranges(rows.starts[batch], rows.starts[batch + 1])


def _runs(sizes: Ints) -> Iterator[tuple[int, int]]:
    bounds = offsets(sizes)
    cuts = np.searchsorted(bounds, np.arange(0, bounds[-1], BATCH_TAGS))
    return pairwise(np.unique(np.append(cuts, len(sizes))).tolist())


def _label_set(rows: Rows, voting: Ints) -> tuple[LabelSet, list[str]]:
    """The labels, and the ledger's tags after renaming."""
    tags = [renamed_tag(tag, rows) for tag in rows.ledger.labels]
    value, times = rows.ledger.answers.value.array(), np.zeros(len(tags) + 1, np.int64)
    for _, positions in _batches(rows, voting):
        times += np.bincount(value[positions] + 1, minlength=len(times))
    counts: Counter[str] = Counter()
    for tag, count in zip(tags, times[1:].tolist(), strict=True):
        if tag and count:
            counts[tag] += count

    def place(tag: str) -> Source:
        position = int(np.argmax(value == tags.index(tag)))
        row = np.searchsorted(rows.starts, [position], "right") - 1
        down = _lines_down(rows, row, np.array([position]))
        return next(iter(rows.ledger.answers.places.take(row, down)))

    scheme = detect(counts or {OUTSIDE: 1}, rows.settings.scheme, place)
    if scheme is Scheme.PLAIN:
        return LabelSet(label_names(counts, rows)), tags
    parts = [part for tag in counts if (part := split_tag(tag)) and part[0] != OUTSIDE]
    types = label_names((kind for _, kind in parts), rows, for_spans=True)
    segments = bool(counts) and (scheme is Scheme.BMES or types == ("",))
    return LabelSet(types, scheme, covering=segments and len(parts) == len(counts)), tags


def _decode(rows: Rows, voting: Ints, labels: LabelSet, tags: list[str]) -> LabelSet:
    """Rewrite the tags as BIO ids, count the repairs, and tell IOB1 from BIO."""
    value, decoder = rows.ledger.answers.value.array(), TagDecoder(tags, labels)
    strays: list[Ints] = [np.zeros(0, np.int64)]
    unclosed = list(strays)
    begins = separators = 0
    marks_ends = labels.scheme not in (Scheme.BIO, Scheme.IOB1)
    for batch, positions in _batches(rows, voting):
        opens = np.zeros(len(positions) + 1, bool)
        opens[offsets(rows.starts[batch + 1] - rows.starts[batch])] = True
        decoded = decoder.decode(value[positions], opens[:-1])
        value[positions] = decoded.label
        strays.append(positions[decoded.stray])
        unclosed.append(positions[decoded.unclosed & marks_ends])
        begins, separators = begins + decoded.begins, separators + decoded.separators
    stray = np.concatenate(strays)
    could_be_iob1 = labels.scheme is Scheme.BIO and rows.settings.scheme == "auto"
    if could_be_iob1 and is_iob1(len(stray), begins, separators, len(rows.annotators)):
        labels = replace(labels, scheme=Scheme.IOB1)
    if labels.scheme is not Scheme.IOB1:
        _count(rows, "tags that continue no span read as beginning one", stray)
    _count(rows, "spans with no closing tag closed at their last token", np.concatenate(unclosed))
    return labels


def _count(rows: Rows, kind: str, positions: Ints) -> None:
    row = np.searchsorted(rows.starts, positions, "right") - 1
    rows.repair(kind, row, _lines_down(rows, row, positions))


def _lines_down(rows: Rows, row: Ints, positions: Ints) -> Ints:
    """How far below its answer's first line each tag is: only CoNLL has a line per token."""
    parts = rows.ledger.parts
    part = np.searchsorted([each.first_answer for each in parts], row, "right") - 1
    by_line = np.array([each.format in ("conll", "conllu") for each in parts], bool)
    down: Ints = (positions - rows.starts[row]) * by_line[part]
    return down


def _votes(
    rows: Rows, corpus: Corpus, kept: Ints, projected: dict[int, Ints], labels: LabelSet
) -> Votes:
    value, item = rows.ledger.answers.value.array(), rows.item[kept]
    lengths = np.diff(corpus.starts)[item]
    is_projected = np.zeros(len(rows.item), bool)
    is_projected[list(projected)] = True
    site, annotator, label = (np.empty(int(lengths.sum()), np.int32) for _ in range(3))
    filled = 0
    for first, last in _runs(lengths):
        batch, length = kept[first:last], lengths[first:last]
        bounds, start, direct = offsets(length), rows.starts[batch], ~is_projected[batch]
        said = np.empty(bounds[-1], np.int32)
        said[np.repeat(direct, length)] = value[ranges(start, start + length * direct)]
        for index in np.flatnonzero(~direct).tolist():
            said[bounds[index] : bounds[index + 1]] = projected[int(batch[index])]
        seen = said != UNSEEN
        if labels.has_spans:  # projecting and merging can cut a span's first token off
            kind = np.where(seen, labels.type_of[said], -1)
            orphan = labels.continues[said] & seen & (np.roll(kind, 1) != kind)
            said[orphan] = labels.begin_of[kind[orphan]]
        end = filled + int(seen.sum())
        site[filled:end] = corpus.sites_of(item[first:last])[seen]
        annotator[filled:end] = np.repeat(rows.annotator[batch], length)[seen]
        label[filled:end], filled = said[seen], end
    return Votes(site[:filled], annotator[:filled], label[:filled])
