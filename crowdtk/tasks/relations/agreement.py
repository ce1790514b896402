"""Agreement on each layer of links, beside that on the spans, and the links in dispute."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from crowdtk.data.consensus import DECIMALS
from crowdtk.data.evidence import Votes
from crowdtk.metrics.agreement.measures import RAW_AGREEMENT
from crowdtk.metrics.agreement.nominal import Codings, ones
from crowdtk.metrics.agreement.pairs import Pairing
from crowdtk.metrics.figures import Figure, Measure
from crowdtk.metrics.sections import Amount, Heading, Section, Table, Text, Words, label_words
from crowdtk.models.fit import Fit
from crowdtk.numeric.arrays import Ints
from crowdtk.tasks.interface.agreement import Agreement, Assessment, Coefficients
from crowdtk.tasks.relations.answer import ATTRIBUTE, LAYERS, RELATION
from crowdtk.tasks.relations.data import RelationConsensus, RelationDataset
from crowdtk.tasks.relations.entities import mappings, markers
from crowdtk.tasks.relations.votes import LinkVotes, ballots_by_item
from crowdtk.tasks.spans.agreement import CharacterSpanCrowd
from crowdtk.tasks.tokens.agreement.span_errors import SpanAssessment
from crowdtk.text.quoting import quotation

MOST_DISPUTED = 500
_UNKNOWN: Figure = {"value": None, "interval": None}
_ONLY_SPANS = (
    "The annotators are judged on their spans, and the page's review changes only spans. "
    "Relations and attributes move with the spans that it keeps."
)
_CONTEXT = 30  # characters on either side of a quotation

# For each layer: agreement on all its links, and on those whose spans both annotators marked.
_MEASURES = {
    RELATION: (
        Measure(
            "relation_f1",
            "relation F1",
            meaning="counts the relations of two annotators that match in type and in both spans",
        ),
        Measure(
            "relation_f1_given_ends",
            "relation F1 given both ends",
            meaning="counts only the relations between spans that both annotators marked",
        ),
    ),
    ATTRIBUTE: (
        Measure(
            "attribute_f1",
            "attribute F1",
            meaning="counts the attributes of two annotators that match in value and in span",
        ),
        Measure(
            "attribute_f1_given_span",
            "attribute F1 given the span",
            meaning="counts only the attributes of spans that both annotators marked",
        ),
    ),
}


class RelationCrowd(CharacterSpanCrowd):
    dataset: RelationDataset

    def coefficients(self, pairing: Pairing) -> Coefficients:
        spans, overall = super().coefficients(pairing), dict[Measure, Figure]()
        by_type = defaultdict[str, dict[Measure, Figure]](dict)
        for layer, measures in _MEASURES.items():
            for measure, votes in zip(measures, self._exact_votes(layer), strict=True):
                if len(votes):
                    titles = sorted({each.link.title for each in votes.candidates})
                    *figures, overall[measure] = _pairwise_f1(votes, titles, pairing)
                    for title, figure in zip(titles, figures, strict=True):
                        by_type[title][measure] = figure
        self._by_type.update(by_type)
        lead = [each for each in list(overall)[:2] if overall[each]["value"] is not None]
        return replace(spans, overall={**spans.overall, **overall}, lead=[*spans.lead, *lead])

    def notes(self, overall: Mapping[Measure, Figure]) -> list[str]:
        return [*super().notes(overall), _ONLY_SPANS]

    def assess(self, consensus: Any, fits: Sequence[Fit[Any]]) -> Assessment:
        assessment = RelationAssessment(consensus, fits, self.editor())
        assessment.by_type = self._by_type
        return assessment

    @cached_property
    def _by_type(self) -> dict[str, dict[Measure, Figure]]:
        """The coefficients of each type of link, once they have been worked out."""
        return {}

    def _exact_votes(self, layer: int) -> Iterator[LinkVotes]:
        """Those of all who answered the item, and those of all who marked the link's spans."""
        ballots = ballots_by_item(self.dataset)
        anybodys = [[{each: each for each in markers(own)}] * len(own) for own in ballots]
        yield LinkVotes.of(ballots, anybodys, layer)
        theirs = [[{each: each for each in x.graph.entities} for x in own] for own in ballots]
        yield LinkVotes.of(ballots, theirs, layer)


def _pairwise_f1(votes: LinkVotes, titles: Sequence[str], pairing: Pairing) -> list[Figure]:
    """Of each type and last of all, over every pair of annotators who voted on a link."""
    column = {title: number for number, title in enumerate(titles)}
    item, kind = np.array([(item, column[link.title]) for item, link in votes.candidates]).T
    yes = np.flatnonzero(votes.yes)
    gave = ones(yes, kind[votes.site[yes]], (len(votes.site), len(titles)))
    codings = Codings.of(Votes(votes.site, votes.annotator, votes.yes, votes.share), gave, item)
    with np.errstate(invalid="ignore", divide="ignore"):  # An undefined figure is NaN.
        series = codings.among_all(pairing.bootstrap)[RAW_AGREEMENT]
    return pairing.bootstrap.figures(series, codings.shared_items)


class RelationAssessment(SpanAssessment):
    consensus: RelationConsensus
    by_type: Mapping[str, Mapping[Measure, Figure]]

    def changes(self, vote: Any) -> Ints:
        both = zip(self.consensus.graphs, vote.graphs, strict=True)
        links = [len(ours.links.keys() ^ voted.links.keys()) for ours, voted in both]
        return super().changes(vote) + np.array(links, np.int64)

    def sections(self) -> Sequence[Section]:
        ballots = ballots_by_item(self.consensus.dataset)
        chosen = (each.entities for each in self.consensus.graphs)
        mapped = list(map(mappings, chosen, ballots))
        sections = list(super().sections())
        for layer in LAYERS:
            if len(votes := LinkVotes.of(ballots, mapped, layer)):
                sections += [self._types(layer, votes), *self._disputed_links(layer, votes)]
        return sections

    def _types(self, layer: int, votes: LinkVotes) -> Section:
        measures, given = _MEASURES[layer], Counter[str]()
        for (_, link), support in zip(votes.candidates, votes.support.tolist(), strict=True):
            given[link.title] += round(support)
        kept = Counter(link.title for each in self.consensus.graphs for link in each.layer(layer))
        rows: list[list[Text]] = [
            [
                *(label_words(title), Amount(count), Amount(kept[title])),
                *(Amount.of(self.by_type.get(title, {}).get(x, _UNKNOWN), x) for x in measures),
            ]
            for title, count in given.most_common()
        ]
        columns = ["Type", "Given", "Consensus", *(each.heading for each in measures)]
        about = " ".join(f"{each.heading} {each.meaning}." for each in measures)
        table = Table(f"{LAYERS[layer]}s", columns, rows)
        return Section(f"{LAYERS[layer].title()}s", [table], about=about, view="agreement")

    def _disputed_links(self, layer: int, votes: LinkVotes) -> Iterator[Section]:
        """The most evenly split come first."""
        minority = np.minimum(votes.support, votes.voters - votes.support).round(DECIMALS)
        order = np.argsort(-minority, kind="stable")[: np.count_nonzero(minority)].tolist()
        if not order:
            return
        noun, rows = LAYERS[layer], [self._row(votes, at) for at in order[:MOST_DISPUTED]]
        titles = ("Item", noun.title(), "For", "Against", "Consensus")
        columns = [*map(Heading, titles), Heading("Text", minor=True)]
        table = Table(f"disputed-{noun}s", columns, rows, summary_rows=5, total=len(order))
        about = "Those who did not mark its spans count neither for one nor against it."
        yield Section(f"Disputed {noun}s", [table], about=about, view="phrases")

    def _row(self, votes: LinkVotes, site: int) -> list[Text]:
        (item, link), dataset = votes.candidates[site], self.consensus.dataset
        text, rows = dataset.corpus.text(item) or "", votes.rows_of(site)
        head, *tail = (Words(_quoted(each.surface(text)), "quote") for each in link.ends)
        named = zip(votes.annotator[rows].tolist(), votes.yes[rows].tolist(), strict=True)
        sides = defaultdict(list)
        for annotator, yes in sorted(set(named)):
            sides[yes].append(dataset.annotators[annotator])
        first, last = min(each.start for each in link.ends), max(each.end for each in link.ends)
        return [
            Words(dataset.corpus.ids[item], "code"),
            [head, " ", label_words(link.title), *(each for x in tail for each in (" ", x))],
            ", ".join(sides[1]),
            ", ".join(sides[0]),
            "kept" if link in self.consensus.graphs[item].links else "dropped",
            _quoted(text[max(first - _CONTEXT, 0) : last + _CONTEXT]),
        ]


def _quoted(text: str) -> str:
    return quotation(" ".join(text.split()))


AGREEMENT: Agreement = RelationCrowd
