"""Votes on tokens."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from crowdtk.data.answer_table import UNSEEN
from crowdtk.data.corpus import Corpus
from crowdtk.data.evidence import Evidence, Votes
from crowdtk.data.joined import JoinedAnswers
from crowdtk.data.label_names import label_names, measurements
from crowdtk.data.labels import OUTSIDE, LabelSet, Scheme, split_tag
from crowdtk.errors import Source
from crowdtk.numeric.arrays import Floats, Ints, offsets, ranges
from crowdtk.tasks.tokens.data import TokenDataset
from crowdtk.tasks.tokens.projection import project
from crowdtk.tasks.tokens.schemes import TagDecoder, detect, is_iob1

BATCH_TAGS = 1 << 20  # bounds the memory of temporary arrays


def token_dataset(joined: JoinedAnswers, corpus: Corpus) -> tuple[TokenDataset, Ints]:
    """The data set, and the row behind each of its answers. It overwrites the table's tags."""
    table = joined.table
    _share_unseen(joined)
    kept, share = joined.counted()
    labels, tags = _label_set(joined)
    if labels.has_spans:
        labels = _decode(joined, labels, tags)
    else:
        ids = np.array([*(labels.ids.get(tag, UNSEEN) for tag in tags), UNSEEN], np.int32)
        for _, positions in _batches(joined):
            table.label[positions] = ids[table.label[positions]]
    votes, rows = _votes(joined, corpus, kept, share, labels)
    given = measurements(joined, labels.has_spans)
    layer = Evidence(labels, tuple(joined.annotators), votes, given)
    return TokenDataset(corpus, (layer,), measurements=given), rows


def renamed_tags(joined: JoinedAnswers) -> list[str]:
    """The table's tags under their new names. A rule for a type holds for all of its tags."""
    rename = joined.settings.rename

    def renamed(tag: str) -> str:
        prefix, kind = split_tag(tag) or (OUTSIDE, "")
        if tag in rename or prefix == OUTSIDE or kind not in rename:
            return rename.get(tag, tag)
        return OUTSIDE if rename[kind] in ("", OUTSIDE) else f"{prefix}-{rename[kind]}"

    return list(map(renamed, joined.table.labels))


def _share_unseen(joined: JoinedAnswers) -> None:
    """Let an annotator's answers to one item fill each other's gaps, so that all see the same."""
    if joined.table.label.min(initial=0) > UNSEEN:
        return
    rows, repeats = joined.grouped()
    involved = np.flatnonzero(repeats | np.roll(repeats, -1))
    group = np.cumsum(~repeats)[involved]
    rows = rows[involved[np.lexsort((joined.fingerprints(rows[involved]), group))]]
    follows = np.flatnonzero(np.diff(group) == 0)
    joined.table.fill_unseen(rows[follows + 1], rows[follows])
    joined.table.fill_unseen(rows[follows[::-1]], rows[follows[::-1] + 1])


def _batches(joined: JoinedAnswers) -> Iterator[tuple[Ints, Ints]]:
    """Runs of rows, each with the positions of its tags."""
    starts = joined.table.starts
    for first, last in _runs(joined.table.size):
        yield np.arange(first, last), np.arange(starts[first], starts[last])


def _runs(sizes: Ints) -> Iterator[tuple[int, int]]:
    bounds = offsets(sizes)
    cuts = np.searchsorted(bounds, np.arange(0, bounds[-1], BATCH_TAGS))
    return pairwise(np.unique(np.append(cuts, len(sizes))).tolist())


def _label_set(joined: JoinedAnswers) -> tuple[LabelSet, list[str]]:
    """The labels, and the table's tags after renaming."""
    tags = renamed_tags(joined)
    value, times = joined.table.label, np.zeros(len(tags) + 1, np.int64)
    for _, positions in _batches(joined):
        times += np.bincount(value[positions] + 1, minlength=len(times))
    counts: Counter[str] = Counter()
    for tag, count in zip(tags, times[1:].tolist(), strict=True):
        if tag and count:
            counts[tag] += count

    def place(tag: str) -> Source:
        position = int(np.argmax(value == tags.index(tag)))
        row = joined.table.row_of(np.array([position]))
        down = _lines_down(joined, row, np.array([position]))
        return next(iter(joined.table.places.take(row, down)))

    scheme = detect(counts or {OUTSIDE: 1}, joined.settings.scheme, place)
    if scheme is Scheme.PLAIN:
        return LabelSet(label_names(counts, joined)), tags
    parts = [part for tag in counts if (part := split_tag(tag)) and part[0] != OUTSIDE]
    types = label_names((kind for _, kind in parts), joined, for_spans=True)
    segments = bool(counts) and (scheme is Scheme.BMES or types == ("",))
    return LabelSet(types, scheme, covering=segments and len(parts) == len(counts)), tags


def _decode(joined: JoinedAnswers, labels: LabelSet, tags: list[str]) -> LabelSet:
    """Rewrite the tags as BIO ids, count the repairs, and tell IOB1 from BIO."""
    value, decoder = joined.table.label, TagDecoder(tags, labels)
    strays: list[Ints] = [np.zeros(0, np.int64)]
    unclosed = list(strays)
    begins = separators = 0
    marks_ends = labels.scheme not in (Scheme.BIO, Scheme.IOB1)
    for batch, positions in _batches(joined):
        opens = np.zeros(len(positions) + 1, bool)
        opens[offsets(joined.table.starts[batch + 1] - joined.table.starts[batch])] = True
        decoded = decoder.decode(value[positions], opens[:-1])
        value[positions] = decoded.label
        strays.append(positions[decoded.stray])
        unclosed.append(positions[decoded.unclosed & marks_ends])
        begins, separators = begins + decoded.begins, separators + decoded.separators
    stray = np.concatenate(strays)
    could_be_iob1 = labels.scheme is Scheme.BIO and joined.settings.scheme == "auto"
    if could_be_iob1 and is_iob1(len(stray), begins, separators, len(joined.annotators)):
        labels = replace(labels, scheme=Scheme.IOB1)
    if labels.scheme is not Scheme.IOB1:
        _count(joined, "tags that continue no span read as beginning one", stray)
    _count(joined, "spans with no closing tag closed at their last token", np.concatenate(unclosed))
    return labels


def _count(joined: JoinedAnswers, kind: str, positions: Ints) -> None:
    row = joined.table.row_of(positions)
    joined.repair(kind, row, _lines_down(joined, row, positions))


def _lines_down(joined: JoinedAnswers, row: Ints, positions: Ints) -> Ints:
    """How far below its answer's first line each tag is: only CoNLL has a line per token."""
    parts = joined.table.catalogue.parts
    by_line = np.array([each.format in ("conll", "conllu") for each in parts], bool)
    down: Ints = (positions - joined.table.starts[row]) * by_line[joined.table.part[row]]
    return down


def _votes(
    joined: JoinedAnswers, corpus: Corpus, kept: Ints, share: Floats | None, labels: LabelSet
) -> tuple[Votes, Ints]:
    """The votes of the `kept` rows, and those of the rows that saw any token."""
    projected = project(joined, corpus, labels)
    value, item = joined.table.label, joined.item[kept]
    lengths = np.diff(corpus.starts)[item]
    is_projected = np.zeros(len(joined.item), bool)
    is_projected[list(projected)] = True
    site, annotator, label = (np.empty(int(lengths.sum()), np.int32) for _ in range(3))
    n_seen, filled = np.zeros(len(kept), np.int64), 0
    for first, last in _runs(lengths):
        batch, length = kept[first:last], lengths[first:last]
        bounds, start, direct = offsets(length), joined.table.starts[batch], ~is_projected[batch]
        said = np.empty(bounds[-1], np.int32)
        said[np.repeat(direct, length)] = value[ranges(start, start + length * direct)]
        for index in np.flatnonzero(~direct).tolist():
            said[bounds[index] : bounds[index + 1]] = projected[int(batch[index])]
        seen = said != UNSEEN
        if labels.has_spans:  # projecting and merging can cut a span's first token off
            kind = np.where(seen, labels.type_of[said], -1)
            orphan = labels.continues[said] & seen & (np.roll(kind, 1) != kind)
            said[orphan] = labels.begin_of[kind[orphan]]
        n_seen[first:last] = np.diff(offsets(seen)[bounds])
        end = filled + int(seen.sum())
        site[filled:end] = corpus.sites_of(item[first:last])[seen]
        annotator[filled:end] = np.repeat(joined.annotator[batch], length)[seen]
        label[filled:end], filled = said[seen], end
    shares = None if share is None else np.repeat(share, n_seen)
    return Votes(site[:filled], annotator[:filled], label[:filled], shares), kept[n_seen > 0]
