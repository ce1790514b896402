"""Reading spans with their parts, attributes and relations."""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from dataclasses import fields
from typing import Any

from crowdtk.data.answers import Answer, Value
from crowdtk.data.corpus import Corpus
from crowdtk.data.dataset import Dataset
from crowdtk.data.joined import JoinedAnswers
from crowdtk.data.label_names import warn_of_lookalikes
from crowdtk.numeric.arrays import Ints
from crowdtk.tasks import SPANS, Task
from crowdtk.tasks.interface.values import Parsing
from crowdtk.tasks.relations import RELATIONS, records
from crowdtk.tasks.relations.answer import LAYERS, RELATION, Graph, SpansAlone
from crowdtk.tasks.relations.cleaning import clean_graphs
from crowdtk.tasks.relations.data import RelationDataset
from crowdtk.tasks.spans.answer import TextSpans
from crowdtk.tasks.spans.values import SpanValues
from crowdtk.tasks.spans.votes import span_dataset


class RelationValues(SpanValues):
    task = RELATIONS
    fields = ("spans", "relations")

    def parse(self, record: Mapping[str, Any], parsing: Parsing) -> Value | None:
        if not isinstance(record.get("spans"), list | tuple):
            return None
        more, is_stated = records.counts(record), record.get("relations") is not None
        if not (is_stated or any(more.values())):
            return None
        if RELATIONS not in parsing.asked and any(each.is_sequence for each in parsing.asked):
            for noun, count in more.items():
                parsing.account.leave(noun, parsing.source, count)
            return None
        whole = super().parse(record, parsing)
        assert isinstance(whole, TextSpans)
        # Predictions that found no relation are still scored on relations.
        if any(more.values()) or (parsing.one_author and "confidence" in record):
            return records.linked_spans(record, whole.spans or ())
        return SpansAlone(whole.spans)

    def takes(self, given: Set[Task]) -> bool:
        return given <= {SPANS, RELATIONS}

    def dataset(self, joined: JoinedAnswers, corpus: Corpus) -> tuple[Dataset, Ints]:
        graphs = clean_graphs(joined, corpus.texts or [None] * len(corpus))
        parts = [each.parts() for each in graphs]
        spans, rows = span_dataset(joined, corpus, parts)
        own = {each.name: getattr(spans, each.name) for each in fields(spans)}
        return RelationDataset(**own, graphs=tuple(graphs[row] for row in rows.tolist())), rows

    def labelling(self, joined: JoinedAnswers, corpus: Corpus) -> Sequence[Value]:
        warn_of_lookalikes(set(joined.labels), joined)
        return [each.value() for each in clean_graphs(joined, corpus.texts or [None] * len(corpus))]

    def preview(self, answer: Answer) -> list[str]:
        graph, text = Graph.of(answer.value), answer.text or ""
        return [f"{each.surface(text)}/{each.label}" for each in graph.numbered()] + [
            f"{head.surface(text)} -{name}-> {tail.surface(text)}"
            for (head, tail), name, _ in graph.layer(RELATION)
        ]

    def totals(self, dataset: Dataset) -> dict[str, int]:
        assert isinstance(dataset, RelationDataset)
        links = Counter(f"{LAYERS[len(x.ends)]}s" for each in dataset.graphs for x in each.links)
        return {"spans": sum(len(each.entities) for each in dataset.graphs), **links}


VALUES = RelationValues()
