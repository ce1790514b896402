"""Coefficients for each pair of annotators, and their means."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from crowdtk.errors import counted
from crowdtk.metrics.agreement.bootstrap import Bootstrap
from crowdtk.metrics.agreement.nominal import Codings
from crowdtk.metrics.figures import Figure, Measure
from crowdtk.numeric.arrays import Floats, Ints, offsets

# Kappa estimates chance from the pair's own labels, so on few sites it is far too low.
LEAST_SHARED_SITES = 20


class Pairing(NamedTuple):
    """Who is compared in pairs, and the resamples of the items behind every interval."""

    annotators: Ints  # the busiest of those who have a name, in ascending order
    named: int  # how many annotators they were chosen from
    bootstrap: Bootstrap


class Pair(NamedTuple):
    annotators: Sequence[int]
    items: int  # on which they can be compared
    example: int  # one of those
    enough: bool  # whether they share enough for a coefficient that corrects for chance
    figures: Mapping[Measure, Figure]


class PairMeasure(NamedTuple):
    codings: Codings
    # From two annotators' rows on the same sites: labels, and [draws, labels + 1] coefficients.
    coefficients: Callable[[Ints, Ints, Bootstrap], tuple[Ints, Floats]]
    corrects_for_chance: bool = True


def pairwise(
    measures: Mapping[Measure, PairMeasure], pairing: Pairing
) -> tuple[dict[Measure, Floats], list[Pair]]:
    """Each measure's [draws, labels + 1] mean over the pairs, and each pair.

    A pair weighs as much as the sites that it shares in the first measure's codings.
    """
    sites, bootstrap = next(iter(measures.values())).codings, pairing.bootstrap
    shape = (len(measures), len(bootstrap.draws), sites.gave.shape[1] + 1)
    totals, weights, pairs = np.zeros(shape), np.zeros(shape), []
    least = min(LEAST_SHARED_SITES, sites.size[sites.voters > 1].sum() / 2)
    walks = [_shared_rows(each.codings, pairing.annotators) for each in measures.values()]
    for who, *shared in zip(combinations(pairing.annotators.tolist(), 2), *walks, strict=True):
        site = sites.site[shared[0][0]]
        if not len(site):
            continue
        item, figures = sites.item[site], {}
        weight = bootstrap.total(item, sites.size[site])
        enough = bool(weight[0, 0] >= least)
        for index, (measure, paired) in enumerate(measures.items()):
            mine, yours = shared[index]
            labels, values = paired.coefficients(mine, yours, bootstrap)
            figures[measure] = bootstrap.figures(values[:, -1:], item)[0]
            if enough or not paired.corrects_for_chance:
                is_known, columns = np.isfinite(values), np.append(labels, -1)
                totals[index][:, columns] += weight * np.where(is_known, values, 0)
                weights[index][:, columns] += weight * is_known
        items = int(np.count_nonzero(np.diff(item))) + 1
        pairs.append(Pair(who, items, int(item[0]), enough, figures))
    return dict(zip(measures, totals / weights, strict=True)), pairs


def pair_bases(
    measures: Mapping[Measure, PairMeasure], pairs: Sequence[Pair], pairing: Pairing, unit: str
) -> dict[Measure, str]:
    """For each measure, a sentence on how many pairs its mean has. `unit` names the sites."""
    busiest, bases = len(pairing.annotators), {}
    among = f", among the {busiest} busiest of {pairing.named:,} annotators" * (
        busiest < pairing.named
    )
    for measure, paired in measures.items() if pairing.named > 2 else ():
        alike = [
            key.title
            for key, each in measures.items()
            if each.corrects_for_chance == paired.corrects_for_chance
        ]
        titles = " and ".join(alike)
        subject = f"{titles[0].upper()}{titles[1:]} {'are' if alike[1:] else 'is'}"
        if used := sum(each.enough or not paired.corrects_for_chance for each in pairs):
            who = f" who share enough {unit}" * (used < len(pairs))
            bases[measure] = (
                f"{subject} averaged over {counted(used, 'pair')} of annotators{who}{among}, with "
                f"each pair weighted by the {unit} that it shares."
            )
        elif paired.corrects_for_chance:
            bases[measure] = (
                f"{subject} not given: no two annotators share {LEAST_SHARED_SITES} {unit}{among}, "
                "and on fewer a kappa is far too low. Alpha is made for such sparse data."
            )
    return bases


def _shared_rows(codings: Codings, paired: Ints) -> Iterator[tuple[Ints, Ints]]:
    """For each pair in turn, the two annotators' rows on the sites that both voted on."""
    site, annotator = codings.site, codings.annotator
    order = np.argsort(annotator, kind="stable")
    starts = offsets(np.bincount(annotator, minlength=paired.max(initial=0) + 1))
    own = [order[starts[each] : starts[each + 1]] for each in paired]
    sites = [site[each] for each in own]
    row_at = np.full(site.max(initial=0) + 1, -1)
    for first in range(len(paired)):
        row_at[sites[first]] = own[first]
        for second in range(first + 1, len(paired)):
            match = row_at[sites[second]]
            yield match[match >= 0], own[second][match >= 0]
        row_at[sites[first]] = -1
