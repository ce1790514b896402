"""Each layer is scored by F1. A link is right if its name and its whole spans are."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from crowdtk.data.answers import Answer, Span
from crowdtk.metrics.pairing import PairedItems
from crowdtk.numeric.arrays import Bools
from crowdtk.tasks import RELATIONS, SPANS, TOKENS
from crowdtk.tasks.classes.outcome_tables import label_table
from crowdtk.tasks.classes.outcomes import OutcomeRows, Outcomes, SetOutcomes
from crowdtk.tasks.interface.scoring import Metric, Scoring
from crowdtk.tasks.relations.answer import LAYERS, Graph, LinkTypes
from crowdtk.tasks.spans.answer import TextSpans
from crowdtk.tasks.spans.scoring import SpanScoring
from crowdtk.tasks.tokens.scoring import SpanOutcomes, span_outcomes
from crowdtk.tasks.tokens.span_pairs import comparable_spans

_FIGURES = {"precision": "precision", "recall": "recall", "f1": "F1"}


@dataclass(frozen=True, eq=False)
class LayerOutcomes(SpanOutcomes):
    """Those of the spans, with those of each layer of links that either side has."""

    layers: Mapping[str, SetOutcomes]

    def figures(self) -> dict[str, Any]:
        return super().figures() | {name: each.figures() for name, each in self.layers.items()}

    def details(self, resamples: int, seed: int) -> dict[str, Any]:
        details = super().details(resamples, seed)
        for name, layer in self.layers.items():
            own = layer.details(resamples, seed)
            details[name] = layer.figures() | {"by_label": own["by_label"]}
            for figure, bounds in own.get("intervals", {}).items():
                details["intervals"][f"{name}.{figure}"] = bounds
        return details


class RelationScoring(SpanScoring):
    accepts = (TOKENS, SPANS)
    metrics = (
        *SpanScoring.metrics,
        *(
            Metric(f"{layer}s.{name}", f"{layer} {title}", is_headline=name == "f1")
            for layer in LAYERS.values()
            for name, title in _FIGURES.items()
        ),
    )

    def tally(self, pairs: PairedItems) -> Outcomes:
        if pairs.gold_task is not RELATIONS or pairs.predicted_task is TOKENS:
            return super().tally(pairs)
        graphs = [_graphs(ours, gold) for ours, gold in pairs]
        spans = replace(span_outcomes(_whole_spans(pairs, graphs)), answered=pairs.answered)
        layers = {f"{x}s": _outcomes(pairs.answered, graphs, layer) for layer, x in LAYERS.items()}
        return LayerOutcomes(
            **{each.name: getattr(spans, each.name) for each in fields(spans)},
            layers={name: each for name, each in layers.items() if each.decisions.labels},
        )

    def tables(self, scores: Mapping[str, Any]) -> list[str]:
        layers = [(name, scores[f"{name}s"]) for name in LAYERS.values() if f"{name}s" in scores]
        return [*super().tables(scores), *(f"{x}s:\n{label_table(own)}" for x, own in layers)]


SCORING: Scoring = RelationScoring()


def _graphs(ours: Answer, gold: Answer) -> tuple[Graph, Graph]:
    """Both on the same offsets. A relation is symmetric if either side says so."""
    values = [Graph.of(each.value).value() for each in (ours, gold)]
    both = (replace(each, value=own) for each, own in zip((ours, gold), values, strict=True))
    types = LinkTypes(values[0].types.symmetric | values[1].types.symmetric)
    found, true = (
        Graph.of(replace(value, spans=spans, types=types))
        for value, spans in zip(values, comparable_spans(*both), strict=True)
    )
    return found, true


def _whole_spans(pairs: PairedItems, graphs: Sequence[tuple[Graph, Graph]]) -> PairedItems:
    """Each entity as one range, which equals another's only if all their parts do."""
    predicted, gold = list[Answer](), list[Answer]()
    for both, true in zip(graphs, pairs.gold, strict=True):
        gaps = defaultdict(list)
        for parts in sorted({each.parts for graph in both for each in graph.entities}):
            gaps[parts[0][0], parts[-1][1]].append(parts)
        room = max(map(len, gaps.values()), default=1)
        for side, graph in zip((predicted, gold), both, strict=True):
            spans = [
                Span(room * e.start + gaps[e.start, e.end].index(e.parts), room * e.end, e.label, c)
                for e, c in graph.entities.items()
            ]
            side.append(Answer(true.item, value=TextSpans(spans)))
    return PairedItems(gold, predicted, SPANS, SPANS)


def _outcomes(answered: Bools, graphs: Sequence[tuple[Graph, Graph]], layer: int) -> SetOutcomes:
    rows = OutcomeRows()
    for item, both in enumerate(graphs):
        found, true = (each.layer(layer) for each in both)
        for link in found | true:
            rows.decide(item, *(link.title if link in each else None for each in (true, found)))
            rows.state(item, found.get(link), link in true)
    return SetOutcomes(LAYERS[layer], answered, rows.decisions(), rows.confidences())
