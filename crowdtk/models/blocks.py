"""Sets of annotators who agree with each other more than their skill explains.

If annotators err independently, the kappa of two is the product of their skills, and the kappas
with outsiders predict the kappa within any set (Spearman's tetrad condition):

    kappa[a, b] = kappa[a, x] * kappa[b, y] / kappa[x, y]

A block is a cluster whose kappas are well above that. Two blocks mirror each other: either may be
the one that shares mistakes while the other is merely good. So a lone block is only named, unless
its members are near-copies.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from crowdtk.data.evidence import Evidence, Votes
from crowdtk.numeric.arrays import Bools, Floats, Ints, distinct, normalised, sums

_MOST_ANNOTATORS = 64  # the busiest; a block among the others decides few labels
_LEAST_OVERLAP = 30  # sites, below which a pair's kappa is mostly noise
_LEAST_EXCESS = 0.15  # of kappa; the difficulty of items alone gives ordinary crowds some
_STANDARD_ERRORS = 4.0  # many clusters are tried
_COPY_KAPPA = 0.95  # people who work alone seldom reach it on a task where others disagree
_PANEL_SHARE = 0.5  # of the sites, which each member of a block of non-copies must have answered
_SHOWN = 6  # names of a block in a note


class Block(NamedTuple):
    """Annotators who err together."""

    members: tuple[int, ...]
    kappa: float  # among the members
    expected: float  # what their kappas with the other annotators predict
    are_copies: bool

    @property
    def correlation(self) -> float:
        """Between the members' errors: the part of their expected disagreement that is missing."""
        if self.are_copies:
            return 1.0
        return max(self.kappa - self.expected, 0) / max(1 - self.expected, 1 - _COPY_KAPPA)


def find_blocks(evidence: Evidence, copy_kappa: float = _COPY_KAPPA) -> tuple[Block, ...]:
    """The disjoint blocks among the annotators who are neither trusted nor in a declared group."""
    n_annotators, chosen = (
        len(evidence.annotators),
        busiest(evidence, evidence.votes, _LEAST_OVERLAP),
    )
    if len(chosen) < 4:
        return ()
    kappa, overlap = _kappas(evidence, chosen)
    workload = sums(evidence.votes.annotator, n_annotators)
    family = evidence.family[chosen]
    overlap[family[:, None] == family] = 0
    taken = sums(evidence.family, n_annotators)[family] > 1
    # Where annotators meet on different items, those items' difficulty looks like a block.
    on_panel = workload[chosen] >= _PANEL_SHARE * len(distinct(evidence.votes.site)[0])
    clusters = [
        each
        for each in _clusters(kappa, overlap, ~taken)
        if on_panel[each].all() or _mean_kappa(kappa, overlap, each) >= copy_kappa
    ]
    blocks = []
    while found := [(*pair, each) for each in clusters if (pair := _excess(kappa, overlap, each))]:
        within, expected, inside = max(
            found, key=lambda each: (each[0] >= copy_kappa, _size(*each))
        )
        blocks.append(Block(tuple(chosen[inside].tolist()), within, expected, within >= copy_kappa))
        # A block's own kappas must not vouch for its mirror image.
        overlap[np.ix_(inside, inside)] = 0
        clusters = [each for each in clusters if not (each & inside).any()]
    return tuple(sorted(blocks))


def with_copies(family: Ints, blocks: Sequence[Block]) -> Ints:
    """`Evidence.family`, in which each block of near-copies is a family too."""
    family = family.copy()
    for block in blocks:
        if block.are_copies:
            family[list(block.members)] = block.members[0]
    return family


def block_notes(
    blocks: Sequence[Block], annotators: Sequence[str], *, discounted: bool = False
) -> tuple[str, ...]:
    """What to tell the user. Near-copies count as one, and other blocks may be `discounted`."""

    def listed(chosen: list[Block]) -> str:
        shown = (
            ", ".join(annotators[each] for each in block.members[:_SHOWN])
            + (f" and {len(block.members) - _SHOWN} more" if block.members[_SHOWN:] else "")
            for block in chosen
        )
        return "; ".join(shown)

    notes = []
    if copies := [block for block in blocks if block.are_copies]:
        notes.append(f"near-copies of each other count as one annotator: {listed(copies)}")
    if others := [block for block in blocks if not block.are_copies]:
        outcome = (
            "Each set counts for less" if discounted else "They may share mistakes, or be good"
        )
        notes.append(
            f"some annotators agree more than their skill explains: {listed(others)}. {outcome}; "
            "--group, or an expert's answers with --trust, would settle it"
        )
    return tuple(notes)


def busiest(evidence: Evidence, votes: Votes, least: int) -> Ints:
    """The named annotators with the most of `votes`, and at least so many, in ascending order."""
    is_named = np.array([name not in evidence.anonymous for name in evidence.annotators], bool)
    workload = sums(votes.annotator, len(is_named)) * (is_named & ~evidence.trusted)
    chosen: Ints = np.sort(np.argsort(-workload, kind="stable")[:_MOST_ANNOTATORS])
    return np.extract(workload[chosen] >= least, chosen)


def pair_counts(votes: Votes, chosen: Ints, n_annotators: int) -> tuple[Floats, Floats, Floats]:
    """[chosen, chosen] The sites that each pair shares, and those on which it agrees.

    Then, as [partner, annotator, label], the shares of each one's labels on those sites.
    """
    size, place = len(chosen), np.full(n_annotators, -1, np.int32)
    place[chosen] = np.arange(size)
    votes = votes.where(place[votes.annotator] >= 0)
    annotator, (labels, label) = place[votes.annotator], distinct(votes.label)
    share = np.ones(len(votes)) if votes.share is None else votes.share

    def table(key: Ints, column: Ints, n_columns: int) -> csr_array:
        keys, row = distinct(key)
        return csr_array((share, (row, column)), (len(keys), n_columns))

    saw = table(votes.site, annotator, size)
    said = table(votes.site.astype(np.int64) * len(labels) + label, annotator, size)
    gave = table(votes.site, annotator * len(labels) + label, size * len(labels))
    shares = normalised((saw.T @ gave).toarray().reshape(size, size, len(labels)))
    return (saw.T @ saw).toarray(), (said.T @ said).toarray(), shares


def _kappas(evidence: Evidence, chosen: Ints) -> tuple[Floats, Floats]:
    """[chosen, chosen] Each pair's kappa, and the number of sites behind it (0 if too few)."""
    overlap, agreement, shares = pair_counts(evidence.votes, chosen, len(evidence.annotators))
    room = 1 - np.einsum("abl,bal->ab", shares, shares)
    kappa = 1 - (1 - agreement / np.maximum(overlap, 1)) / np.where(room > 0, room, 1)
    # Agreement on a label that both nearly always give is no evidence, so such sites count less.
    overlap *= np.minimum(2 * room, 1)
    np.fill_diagonal(overlap, 0)
    return kappa, np.where(overlap >= _LEAST_OVERLAP, overlap, 0)


def _clusters(kappa: Floats, overlap: Floats, eligible: Bools) -> Iterator[Bools]:
    """The clusters that average linkage forms, tightest first. Strangers count as kappa 0."""
    members = np.eye(len(kappa), dtype=bool)[eligible]
    closeness = np.where(overlap > 0, kappa, 0)
    while len(members) > 1:
        shares = normalised(members.astype(np.float64))
        linkage = np.triu(shares @ closeness @ shares.T, 1)
        first, second = np.unravel_index(linkage.argmax(), linkage.shape)
        if linkage[first, second] <= 0:
            return
        members[first] |= members[second]
        yield members[first].copy()
        members = np.delete(members, second, axis=0)


def _mean_kappa(kappa: Floats, overlap: Floats, inside: Bools) -> float:
    """Over a cluster's pairs, or 0 if some of them have not met."""
    pairs = np.triu(np.outer(inside, inside), 1)
    return float(kappa[pairs].mean()) if overlap[pairs].all() else 0.0


def _excess(kappa: Floats, overlap: Floats, inside: Bools) -> tuple[float, float] | None:
    """A cluster's mean kappa and the expected one, if the gap is both large and significant."""
    own = overlap[np.ix_(inside, inside)]
    if not own.any() or (prediction := _expected_kappa(kappa, overlap, inside)) is None:
        return None
    within, (expected, variance) = (
        np.average(kappa[np.ix_(inside, inside)], weights=own),
        prediction,
    )
    error = np.sqrt(_kappa_variance(own) + variance)
    if within - expected > max(_LEAST_EXCESS, _STANDARD_ERRORS * error):
        return float(within), expected
    return None


def _expected_kappa(kappa: Floats, overlap: Floats, inside: Bools) -> tuple[float, float] | None:
    """What the outsiders predict, and its variance. None if they hardly agree among themselves."""
    across = overlap[np.ix_(inside, ~inside)]
    met = across.any(axis=0)
    if not (others := overlap[np.ix_(~inside, ~inside)] * np.outer(met, met)).any():
        return None
    among = float(np.average(kappa[np.ix_(~inside, ~inside)], weights=others))
    if among <= _STANDARD_ERRORS * np.sqrt(_kappa_variance(others)):
        return None
    toward = (across * kappa[np.ix_(inside, ~inside)]).sum(axis=0) / across.sum(axis=0).clip(min=1)
    expected = float(np.average(np.outer(toward, toward), weights=others)) / among
    return expected, (expected / among) ** 2 * _kappa_variance(others)


def _kappa_variance(overlap: Floats) -> float:
    """Of a mean over pairs, roughly. They share their sites, so only the largest counts."""
    return float(1 / (4 * overlap.max()))


def _size(within: float, expected: float, inside: Bools) -> float:
    """How much unexplained agreement a cluster holds. Of two mirror images, the tighter wins."""
    return within * (within - expected) * float(np.log1p(inside.sum()))
