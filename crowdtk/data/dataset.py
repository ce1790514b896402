"""A corpus with everything that the crowd said about it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from crowdtk.data.answers import Answer, Span
from crowdtk.data.corpus import Corpus
from crowdtk.data.evidence import Evidence, Measurement, Votes
from crowdtk.data.labels import LabelSet
from crowdtk.numeric.arrays import Bools, Floats, Ints, keyed
from crowdtk.tasks import CHOICES, CLASSES, RATINGS, SPANS, TOKENS, Task
from crowdtk.tasks.choices.answer import Choices
from crowdtk.tasks.classes.answer import Label
from crowdtk.tasks.ratings.answer import Rating
from crowdtk.tasks.spans.answer import TextSpans
from crowdtk.tasks.tokens.answer import Tags

CHOICE_LABELS = LabelSet(("no", "yes"))


class Marks(NamedTuple):
    """Character spans as given, overlaps and all, sorted by item, annotator, start and end."""

    item: Ints
    annotator: Ints
    start: Ints
    end: Ints
    type: Ints


class History(NamedTuple):
    """When and how each answer was given, in no set order. Rejected ones are here too."""

    item: Ints
    annotator: Ints  # into `annotators`
    time: Floats  # seconds since 1970 (UTC); NaN where unknown
    seconds: Floats  # how long the answer took; NaN where unknown
    batch: Ints  # into `batches`
    rejected: Bools
    annotators: tuple[str, ...]  # the data set's, then those whose answers were all rejected
    batches: tuple[str, ...]  # the tool's batches, or else the input files, in order

    def where(self, keep: Bools) -> "History":
        columns = self.item, self.annotator, self.time, self.seconds, self.batch, self.rejected
        kept: list[Any] = [column[keep] for column in columns]
        return History._make([*kept, self.annotators, self.batches])


@dataclass(frozen=True, eq=False)
class Dataset:
    """A method fits one *layer*, in which each site has one true label. Most data has one.

    Several choices per item make one layer of CHOICE_LABELS for each of `choices`. Nested spans
    make one layer per depth, all with the same labels. Layers share their annotators, sorted by
    name, and their votes differ only in the label.
    """

    task: Task
    corpus: Corpus
    layers: tuple[Evidence, ...]
    choices: tuple[str, ...] = ()
    marks: Marks | None = None  # SPANS only
    measurements: tuple[Measurement, ...] = ()  # as given; each layer holds its own share
    has_ids: bool = True  # False where the items were only numbered in order
    origin: Mapping[str, Any] = field(default_factory=dict)  # what writers carry back to a tool
    question: str | None = None  # each of several questions is a data set of its own
    history: History | None = None
    kept: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # column: item id: value
    anonymous: frozenset[str] = frozenset()  # annotators that are only slots for nameless votes

    @property
    def annotators(self) -> tuple[str, ...]:
        return self.layers[0].annotators

    @property
    def label_names(self) -> tuple[str, ...]:
        """The classes, grades, choices, plain tags or span types."""
        return self.choices if self.task is CHOICES else self.layers[0].labels.types

    def kept_fields(self, item: str) -> dict[str, Any] | None:
        """The user's own fields of the item with that id, or None where no column is kept."""
        return {name: values.get(item) for name, values in self.kept.items()} or None

    def keep_votes(self, keep: Bools) -> "Dataset":
        """The same items with only some votes. For spans, keep or drop whole answers."""
        layers = tuple(replace(each, votes=each.votes.where(keep)) for each in self.layers)
        marks, history, votes = self.marks, self.history, layers[0].votes

        def is_answered(item: Ints, annotator: Ints) -> Bools:
            answered = keyed(self.corpus.item_of[votes.site], votes.annotator)
            return np.isin(keyed(item, annotator), answered)

        if marks is not None:
            kept = is_answered(marks.item, marks.annotator)
            marks = Marks(*(column[kept] for column in marks))
        if history is not None:
            history = history.where(history.rejected | is_answered(history.item, history.annotator))
        return replace(self, layers=layers, marks=marks, history=history)

    def take(self, items: Ints) -> "Dataset":
        """The data set of those items alone, which must be in ascending order."""
        sites = self.corpus.sites_of(items)
        new_site = np.full(self.corpus.n_sites, -1, np.int32)
        new_site[sites] = np.arange(len(sites))
        kept = self.keep_votes(new_site[self.layers[0].votes.site] >= 0)
        layers = tuple(
            replace(each, votes=replace(each.votes, site=new_site[each.votes.site]), matches=None)
            for each in kept.layers
        )
        marks = kept.marks and kept.marks._replace(item=np.searchsorted(items, kept.marks.item))
        history = kept.history and kept.history.where(np.isin(kept.history.item, items))
        history = history and history._replace(item=np.searchsorted(items, history.item))
        corpus = self.corpus.take(items)
        return replace(self, corpus=corpus, layers=layers, marks=marks, history=history)

    def answer_starts(self) -> Ints:
        """[answers + 1] The first vote of each answer: one annotator's votes on one item."""
        votes = self.layers[0].votes
        pair = keyed(self.corpus.item_of[votes.site], votes.annotator)
        return np.append(np.flatnonzero(np.diff(pair, prepend=-1)), len(votes))

    def answered(self) -> tuple[Ints, Ints]:
        """[answers] The item and the annotator of each answer."""
        first = self.layers[0].votes.where(self.answer_starts()[:-1])
        return self.corpus.item_of[first.site], first.annotator

    def answers(self) -> Iterator[Answer]:
        """Every annotator's answer, by item and then by annotator."""
        corpus, votes = self.corpus, self.layers[0].votes
        tags: list[str] = []
        if self.task is TOKENS:
            tags = self.layers[0].labels.spell(votes.label, votes.opens(corpus))
        marks = self._spans_by_answer()
        starts, names, annotators = self.answer_starts(), self.label_names, self.annotators
        heads = votes.where(starts[:-1])
        columns = corpus.item_of[heads.site], heads.annotator, heads.label, starts[:-1], starts[1:]
        views = (each.data for each in columns)  # which yield plain integers, and copy nothing
        for item, annotator, label, first, last in zip(*views, strict=True):
            text = None if corpus.texts is None else corpus.texts[item]
            answer = Answer(corpus.ids[item], annotators[annotator], text)
            answer.question = self.question
            if self.kept:
                answer.kept = self.kept_fields(answer.item)
            if self.task is CLASSES:
                answer.value = Label(names[label])
            elif self.task is RATINGS:
                answer.value = Rating(names[label], self.layers[0].labels.values[label])
            elif self.task is CHOICES:
                chosen = zip(self.choices, self.layers, strict=False)
                answer.value = Choices([name for name, each in chosen if each.votes.label[first]])
            elif self.task is SPANS:
                answer.value = TextSpans(marks.get((item, annotator), []))
            else:
                self._fill_tags(answer, item, votes.where(slice(first, last)), tags[first:last])
            yield answer

    def _fill_tags(self, answer: Answer, item: int, votes: Votes, tags: list[str]) -> None:
        assert self.corpus.tokens is not None
        answer.tokens = self.corpus.tokens.of_item(item)
        seen = dict(zip((votes.site - self.corpus.starts[item]).tolist(), tags, strict=True))
        answer.value = Tags([seen.get(position) for position in range(len(answer.tokens))])

    def _spans_by_answer(self) -> dict[tuple[int, int], list[Span]]:
        spans: dict[tuple[int, int], list[Span]] = {}
        columns = (column.tolist() for column in self.marks or ())
        for item, annotator, start, end, kind in zip(*columns, strict=True):
            spans.setdefault((item, annotator), []).append(Span(start, end, self.label_names[kind]))
        return spans
