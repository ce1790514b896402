"""What an annotation says about its regions: their relations, and the choices made on each."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from crowdtk.data.account import Account
from crowdtk.data.answers import Record
from crowdtk.errors import Source
from crowdtk.tasks.relations.answer import StatedLink
from crowdtk.tools.export.fields import label_names
from crowdtk.tools.export.links import UNTYPED
from crowdtk.tools.label_studio.results import Regions, kind_on_span, labels_in


def link_regions(
    controls: Mapping[str, Regions], results: Sequence[Record], source: Source, account: Account
) -> None:
    """Give each control of spans the links among its own regions."""
    owners, at = defaultdict(set), {}
    for name, regions in controls.items():
        for value in regions:
            owners[value["id"]].add(name)
            at[str(value.get("start")), str(value.get("end"))] = value["id"]
    present = {str(each["id"]) for each in results if "id" in each}
    for result in results:
        if result.get("type") == "relation":
            for link in _relations(result, source):
                # Every control is given a relation to a missing region, so that it is refused.
                own = set(controls).intersection(*(owners[x] for x in link.ends if x in present))
                account.leave("relation across controls", source, not own)
                for name in own:
                    controls[name].links.append(link)
        elif kind := kind_on_span(value := result["value"]):
            place, region = (str(value.get("start")), str(value.get("end"))), str(result.get("id"))
            region = region if owners[region] else at.get(place, region)
            account.leave("choice on an unlabelled region", source, not owners[region])
            for name in owners[region]:
                controls[name].links += [
                    StatedLink((region,), result["from_name"], label, _score(result), source)
                    for label in labels_in(kind, [value], source)
                ]


def _relations(result: Record, source: Source) -> Iterator[StatedLink]:
    """An arrow that points both ways is two relations."""
    ends = str(result.get("from_id")), str(result.get("to_id"))
    ways = {"left": [ends[::-1]], "bi": [ends, ends[::-1]]}.get(str(result.get("direction")))
    for label in label_names(result.get("labels"), source) or [UNTYPED]:
        yield from (StatedLink(way, label, "", _score(result), source) for way in ways or [ends])


def _score(result: Mapping[str, Any]) -> float | None:
    score = result.get("score")
    return float(score) if isinstance(score, int | float) and 0 <= score <= 1 else None
