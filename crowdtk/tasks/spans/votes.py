"""Votes from character spans, with a layer for each depth of nesting."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, count, pairwise

import numpy as np

from crowdtk.data.account import Account
from crowdtk.data.answers import Span
from crowdtk.data.corpus import Corpus, Tokens
from crowdtk.data.evidence import Evidence, Votes
from crowdtk.data.joined import JoinedAnswers
from crowdtk.data.label_names import label_names, measurements
from crowdtk.data.labels import LabelSet, Scheme, Spans
from crowdtk.errors import DataError
from crowdtk.numeric.arrays import Ints, keyed, offsets
from crowdtk.tasks.spans.cleaning import clean_spans
from crowdtk.tasks.spans.data import Marks, SpanDataset
from crowdtk.text.tokens import tokenise

MAX_DEPTH = 16

_Mark = tuple[int, int, int]  # the start, end and type of one of `Marks`


def span_dataset(
    joined: JoinedAnswers, corpus: Corpus, parts: Sequence[Sequence[Span]] | None = None
) -> tuple[SpanDataset, Ints]:
    """The data set, and the row behind each of its answers.

    A task that keeps the whole spans itself gives each row's clean `parts`. It loses nothing where
    those are merged.
    """
    texts = corpus.texts or [None] * len(corpus)
    spans = clean_spans(joined, texts, np.arange(len(joined))) if parts is None else parts
    has_words = np.array([bool(text) and not str(text).isspace() for text in texts], bool)
    kept, share = joined.counted(np.flatnonzero(has_words[joined.item]))
    answers = [spans[row] for row in kept.tolist()]
    types = label_names((span.label for each in answers for span in each), joined, for_spans=True)
    labels, index = LabelSet(types, Scheme.BIO), {name: k for k, name in enumerate(types)}
    given = [[(span.start, span.end, index[span.label]) for span in each] for each in answers]
    item, annotator = joined.item[kept], joined.annotator[kept]
    answer, start, end, kind = _columns(given)
    marks = Marks(item[answer], annotator[answer], start, end, kind, answer)
    cuts = np.tile(marks.item, 2), np.concatenate([start, end])
    tokens = tokenise([text or "" for text in texts], cuts)
    corpus = Corpus(joined.items.ids, texts, tokens)

    lengths = np.diff(corpus.starts)[item]
    site, voter = corpus.sites_of(item).astype(np.int32), np.repeat(annotator, lengths)
    shares = None if share is None else np.repeat(share, lengths)
    shift = offsets(lengths)[:-1] - corpus.starts[item]  # from a site to an answer's vote on it
    claims, layers = measurements(joined, for_spans=True), []
    told = joined if parts is None else replace(joined, account=Account())
    for depth, flat in enumerate(_layered(told, kept, given)):
        answer, start, end, kind = _columns(flat)
        first, last = _sites(tokens, item[answer], start, end)
        said = labels.encode(Spans(first + shift[answer], last + shift[answer], kind), len(site))
        votes = Votes(site, voter, said, shares)
        layers.append(Evidence(labels, tuple(joined.annotators), votes, () if depth else claims))
    return SpanDataset(corpus, tuple(layers), marks, measurements=claims), kept


def _columns(answers: list[list[_Mark]]) -> tuple[Ints, Ints, Ints, Ints]:
    """[marks] The answer, start, end and type."""
    flat = np.array([mark for each in answers for mark in each], np.int64).reshape(-1, 3)
    sizes = np.array([len(each) for each in answers], np.int64)
    return np.repeat(np.arange(len(answers)), sizes), flat[:, 0], flat[:, 1], flat[:, 2]


def _sites(tokens: Tokens, item: Ints, start: Ints, end: Ints) -> tuple[Ints, Ints]:
    """The half-open ranges of tokens that ranges of characters cover."""
    assert tokens.offsets is not None
    owner = np.repeat(np.arange(len(tokens.starts) - 1), np.diff(tokens.starts))
    begins = keyed(owner, tokens.offsets[:, 0])
    return np.searchsorted(begins, keyed(item, start)), np.searchsorted(begins, keyed(item, end))


def _layered(
    joined: JoinedAnswers, kept: Ints, given: list[list[_Mark]]
) -> list[list[list[_Mark]]]:
    """[layers][answers] Marks that do not overlap. Flat data makes one layer."""
    layers = [list(given)]
    item = joined.item[kept]
    overlapping = [
        answer
        for answer, marks in enumerate(given)
        if any(left[1] > right[0] for left, right in pairwise(marks))
    ]
    nested = np.unique(item[overlapping])
    for first, last in np.searchsorted(item, [nested, nested + 1]).T.tolist():
        merged = [_merged(joined, kept[answer], given[answer]) for answer in range(first, last)]
        depth_of = _depths(merged)
        if depth_of is None:
            cause = f"spans overlap more than {MAX_DEPTH} deep, which is the limit"
            remedy = "aggregate some types apart, dropping the others with input.rename"
            raise DataError(cause, remedy, joined.source(kept[first]))
        while len(layers) <= max(depth_of.values()):
            layers.append([[] for _ in given])
        for answer, marks in enumerate(merged, first):
            for depth, layer in enumerate(layers):
                layer[answer] = [mark for mark in marks if depth_of[mark] == depth]
    return layers


def _merged(joined: JoinedAnswers, row: int, marks: list[_Mark]) -> list[_Mark]:
    """One annotator's overlapping spans of a type as one span."""
    merged: list[_Mark] = []
    latest: dict[int, int] = {}
    for start, end, kind in marks:
        if kind in latest and start < (previous := merged[latest[kind]])[1]:
            merged[latest[kind]] = previous[0], max(previous[1], end), kind
        else:
            latest[kind] = len(merged)
            merged.append((start, end, kind))
    repair = "overlapping spans of one type merged for aggregation"
    joined.account.repair(repair, joined.source(row), len(marks) - len(merged))
    return merged


def _depths(answers: list[list[_Mark]]) -> dict[_Mark, int] | None:
    """A layer for each distinct span of an item; None if they nest too deep.

    Two spans conflict only if one annotator marked both and they overlap, so annotators who merely
    disagree compete in one layer. The most supported span chooses first. It joins the other
    readings of itself (overlapping spans of its type) if it can, or else the first free layer.
    """
    rivals, readings = defaultdict(set), defaultdict(set)
    for marks in answers:
        for mark, others in _overlaps(marks):
            if len(others) >= MAX_DEPTH:
                return None
            for other in others:
                rivals[mark].add(other)
                rivals[other].add(mark)
    support = Counter(mark for marks in answers for mark in marks)
    for mark, others in _overlaps(sorted(support)):
        for other in (each for each in others if each[2] == mark[2]):
            readings[mark].add(other)
            readings[other].add(mark)
    depth_of: dict[_Mark, int] = {}
    for mark in sorted(support, key=lambda each: (-support[each], each[0] - each[1], each)):
        taken = {depth_of.get(other) for other in rivals[mark]}
        kin = sorted(
            (-support[each], depth_of[each]) for each in readings[mark] if each in depth_of
        )
        wanted = chain((depth for _, depth in kin), count())
        depth_of[mark] = next(depth for depth in wanted if depth not in taken)
    return depth_of if max(depth_of.values()) < MAX_DEPTH else None


def _overlaps(marks: Iterable[_Mark]) -> Iterator[tuple[_Mark, list[_Mark]]]:
    """Each of the marks, which are sorted by start, with the earlier ones that it overlaps."""
    reaching: list[_Mark] = []
    for mark in marks:
        reaching = [other for other in reaching if other[1] > mark[0]]
        yield mark, reaching
        reaching.append(mark)
