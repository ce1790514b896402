"""The only use of how people answered: it may show that the user must be asked."""

from collections.abc import Sequence

import numpy as np

from crowdtk.data.account import listed
from crowdtk.numeric.arrays import Floats, Ints
from crowdtk.reading.layout import headers, names
from crowdtk.reading.layout.cells import compared
from crowdtk.reading.layout.column import FEW_ROWS, Column, named, spaced
from crowdtk.reading.layout.layout import CandidateLayout
from crowdtk.reading.layout.sheet import Sheet

_SAMPLE_ROWS = 2000
_MOST_COLUMNS = 30  # among more, one stray column hardly changes a result
_CHANCE = 0.05  # agreement beyond chance that still counts as none
_OFTEN_OUTVOTED = 5  # an annotator who never is, while the others are this often, may be their sum


def doubted(sheet: Sheet, found: list[CandidateLayout]) -> list[CandidateLayout]:
    """The candidates, the best with a doubt if its answers speak against it, and a new rival."""
    best, layout = found[0], found[0].layout
    if best.doubt or sheet.flags.answers:
        return found
    columns = [sheet[name] for name in layout.answers]
    if sheet.grid.is_headless and layout.shape in ("long", "wide", "transposed", "one-hot"):
        is_plain = (
            layout.shape == "long"
            and len(sheet.columns) == 2 + len(layout.annotator)
            and len(sheet) >= FEW_ROWS
        )
        if is_plain and layout.annotator:
            said = columns[0].cells.codes
            on_item, by_person = (sheet.groups(each)[0] for each in (layout.item, layout.annotator))
            is_plain = _alike(on_item, said) > max(_CHANCE, _alike(by_person, said))
        return found if is_plain else [best._replace(doubt="there is no header row"), *found[1:]]
    if layout.shape != "wide" or len(sheet) < FEW_ROWS or columns[0].is_free_text:
        return found
    parts = dict(zip(layout.answers, headers.parted(layout.answers, layout.questions), strict=True))
    columns = [each for each in columns if parts[each.name][0] == parts[layout.answers[0]][0]]
    people = [parts[each.name][1] for each in columns]
    votes = _votes(columns, spaced(len(sheet), _SAMPLE_ROWS))
    are_named = layout.annotator or any(names.is_someones(each.name) for each in columns)
    is_seen = np.count_nonzero(votes >= 0) > len(votes) and len(np.unique(votes[votes >= 0])) > 1
    noise = 1 / np.sqrt(np.count_nonzero(votes >= 0) + 1)
    if (
        is_seen
        and not (sheet.flags.shape or are_named)
        and _agreement(columns, votes) < _CHANCE + noise
    ):
        doubt = f"{listed(named(columns), 6)} agree no more than by chance"
        return [best._replace(doubt=f"{doubt}, and may be no annotators"), *found[1:]]
    for at, person in enumerate(people if 2 < len(people) <= _MOST_COLUMNS else ()):
        is_named = names.is_someones(person) or names.is_numbered(person)
        if not is_named and (reason := _stands_out(columns, votes, at)):
            rival = best.but(0, answers=tuple(e for e in layout.answers if parts[e][1] != person))
            doubt = f"{columns[at].name!r} {reason}, and may be no annotator"
            return [best._replace(doubt=doubt), rival, *found[1:]]
    return found


def _stands_out(columns: Sequence[Column], votes: Ints, at: int) -> str:
    own, others = votes[:, at], np.delete(votes, at, axis=1)
    if columns[at].is_constant:
        return "never varies"
    outvoted = [_outvoted(votes, each) for each in range(votes.shape[1])]
    is_partisan = ((others == own[:, None]).any(axis=1) | (own < 0)).all()
    if (
        not outvoted[at]
        and np.delete(outvoted, at).mean() >= _OFTEN_OUTVOTED
        and (is_partisan or len(columns) > 3)
    ):
        return "always sides with the others' majority"
    highest = others.max(axis=1, keepdims=True)
    is_agreed = ((others == highest) & (others >= 0)).all(axis=1)
    if is_agreed.sum() >= FEW_ROWS and (own[is_agreed] < 0).all():
        return "is filled only where the others disagree"
    rest = [each for each in columns if each is not columns[at]]
    pairs = (np.column_stack([own, each]) for each in others.T)
    level = max(_agreement([columns[at], e], pair) for e, pair in zip(rest, pairs, strict=True))
    is_apart = level < _CHANCE and _agreement(rest, others) > 6 * _CHANCE
    return "agrees with nobody" if is_apart and np.count_nonzero(own >= 0) >= 3 * FEW_ROWS else ""


def _outvoted(votes: Ints, at: int) -> int:
    """The rows in which more of the others give some label than give this column's, counting it."""
    own, others = votes[:, at, None], np.delete(votes, at, axis=1)
    sizes = np.max([((others == e[:, None]) & (others >= 0)).sum(axis=1) for e in others.T], axis=0)
    return int(np.count_nonzero((own[:, 0] >= 0) & (sizes > (others == own).sum(axis=1) + 1)))


def _votes(columns: Sequence[Column], rows: Ints) -> Ints:
    """[rows, columns] The rank of each cell among all the labels, or -1."""
    cells = [
        [each.cells.names[code] for code in each.cells.codes[rows].tolist()] for each in columns
    ]
    spelled = {cell: compared(cell) for own in cells for cell in set(own)}
    are_numbers = all(each.span is not None for each in columns)
    order = sorted(set(spelled.values()) - {""}, key=_by_size if are_numbers else None)
    rank = {"": -1} | {label: at for at, label in enumerate(order)}
    return np.array([[rank[spelled[cell]] for cell in own] for own in cells], np.int32).T


def _by_size(label: str) -> float:
    return float(label) if label.lstrip("-").replace(".", "", 1).isdecimal() else np.inf


def _agreement(columns: Sequence[Column], votes: Ints) -> float:
    """Beyond chance within rows: on the label, or for numbers on their order."""
    rows, _ = np.nonzero(votes >= 0)
    said = votes[votes >= 0]
    if any(each.span is None for each in columns) or len(np.unique(said)) <= 2:
        return _alike(rows, said)
    centred: Floats = (said - said.mean()) / said.std()
    sizes = np.bincount(rows)
    products = np.square(np.bincount(rows, centred)).sum() - np.square(centred).sum()
    return float(products / max((sizes * (sizes - 1)).sum(), 1))


def _alike(groups: Ints, said: Ints) -> float:
    """Fleiss's kappa of the answers within the groups; 1 where nothing shows otherwise."""
    sizes = np.bincount(groups).astype(float)
    _, same = np.unique(
        groups.astype(np.int64) * (said.max(initial=0) + 1) + said, return_counts=True
    )
    pairs, chance = (
        (sizes * (sizes - 1)).sum(),
        np.square(np.bincount(said) / max(len(said), 1)).sum(),
    )
    if not pairs or chance == 1:
        return 1.0
    return float(((same * (same - 1)).sum() / pairs - chance) / (1 - chance))
