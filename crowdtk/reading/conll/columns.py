"""Which columns of a CoNLL file hold the token and the answers."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from crowdtk.data.account import Interpretation, listed
from crowdtk.data.labels import OUTSIDE, split_tag
from crowdtk.errors import DataError
from crowdtk.numeric.arrays import Ints, offsets
from crowdtk.reading.conll.sentences import TOKEN_HEADING, UNSEEN_TAG, Parser, Sentences
from crowdtk.reading.layout.asking import AmbiguousLayoutError, Pins, as_flags
from crowdtk.reading.settings import InputSettings

_SILENT = {OUTSIDE, "_", "-"}
_LEAST_TOKENS = 20  # in fewer, annotators may have no tag in common by chance
_CHUNKS = ("B-NP", "I-NP")
_LEAST_AGREEMENT = 0.2  # on the marked tokens, below which two columns are layers and not people


@dataclass(frozen=True)
class ColumnChoice:
    token: int = 0
    label: int | None = None  # one annotator's column
    voters: tuple[int, ...] = ()  # without either, each column after the token is an annotator


def choose(
    parser: Parser, sample: Sentences, settings: InputSettings, among_copies: bool = False
) -> ColumnChoice:
    """`among_copies` says that there are several files, so a header row names no annotators."""
    if (header := sample.headers[0]) is not None:
        if settings.wide_columns and set(settings.wide_columns).isdisjoint(header):
            cause = f"no column {settings.wide_columns[0]!r}"
            raise DataError(cause, f"use one of: {listed(header)}", parser.file.source(1))
        if unread := {name: "" for name in header if name not in (settings.wide_columns or header)}:
            told = Interpretation(None, {"annotators": settings.wide_columns}, unread)
            parser.file.account.describe(parser.file.name, told)
        return ColumnChoice()
    names = list(parser.heading or map(str, range(1, int(sample.widths[0]) + 1)))
    columns = _Chooser(parser, sample, names).columns(settings, among_copies)
    if parser.heading or (
        len(names) > 2 and columns != ColumnChoice()
    ):  # else it is our own format
        parser.file.account.describe(parser.file.name, _interpretation(columns, names))
    return columns


def _interpretation(columns: ColumnChoice, names: list[str]) -> Interpretation:
    voters = columns.voters or range(columns.token + 1, len(names))
    read = [names[at] for at in (voters if columns.label is None else [columns.label])]
    roles = {
        "text": [names[columns.token]],
        "annotators" if columns.label is None else "label": read,
    }
    unread = {name: "" for at, name in enumerate(names) if name not in read and at != columns.token}
    return Interpretation(None, roles, unread, flags=as_flags(_pins(columns, names)))


def _pins(columns: ColumnChoice, names: list[str]) -> Pins:
    pins: dict[str, str | list[str]] = {"text_column": names[columns.token]}
    if columns.label is not None:
        pins["label_column"] = names[columns.label]
    elif columns.voters:
        pins["wide_columns"] = [names[at] for at in columns.voters]
    return pins


class _Chooser:
    def __init__(self, parser: Parser, sample: Sentences, names: list[str]) -> None:
        self.parser, self.sample, self.names = parser, sample, names
        self.is_even = sample.widths == len(names)
        self.rows = sample.first[np.repeat(self.is_even, sample.lengths)]

    def columns(self, settings: InputSettings, among_copies: bool) -> ColumnChoice:
        token = self._token(settings)
        if settings.wide_columns:
            chosen = (_position(each, self.names, self.parser) for each in settings.wide_columns)
            return ColumnChoice(token, voters=tuple(sorted(set(chosen))))
        if settings.label_column is not None:
            return ColumnChoice(token, _position(settings.label_column, self.names, self.parser))
        cells = {at: self._cells(at) for at in range(token + 1, len(self.names))}
        tags = {at: cells[at] - {UNSEEN_TAG} for at in cells}
        if len(tags) < 2:
            return ColumnChoice(token, token + 1 if tags and among_copies else None)
        if _are_layers(list(cells.values())) or (among_copies and self.parser.heading):
            return self._among_layers(token, _candidates(tags) or [token + 1], among_copies)
        if len(self.rows) >= _LEAST_TOKENS and _share_nothing(list(tags.values())):
            return self._among_layers(token, _candidates(tags), among_copies)
        voters = _sharing(tags)
        return ColumnChoice(token, voters=() if len(voters) == len(tags) else voters)

    def _codes(self, at: int) -> Ints:
        codes: Ints = self.sample.cell[self.rows + at]
        return codes

    def _cells(self, at: int) -> set[str]:
        codes = np.flatnonzero(np.bincount(self._codes(at)))
        return {self.sample.words[code] for code in codes.tolist()}

    def _token(self, settings: InputSettings) -> int:
        if settings.text_column is not None:
            return _position(settings.text_column, self.names, self.parser)
        named = (at for at, name in enumerate(self.names[:2]) if TOKEN_HEADING.fullmatch(name))
        return next(named, int(self._begins_with_numbers()))

    def _begins_with_numbers(self) -> bool:
        """Whether the first column counts each sentence's tokens, and the second holds no tags."""
        if len(self.names) < 2 or len(self.rows) < 2:
            return False
        if not all(
            each.isascii() and each.isdecimal() and len(each) < 10 for each in self._cells(0)
        ):
            return False
        steps = np.diff([int(self.sample.words[code]) for code in self._codes(0).tolist()])
        steps[offsets(self.sample.lengths[self.is_even])[1:-1] - 1] = 1
        second = self._cells(1) - {UNSEEN_TAG}
        later = set().union(*map(self._cells, range(2, len(self.names))))
        # Tokens recur among their lemmas, but no text counts up through each of its sentences.
        is_short = self.is_even.sum() < 2 or len(self.rows) < _LEAST_TOKENS
        is_tagged = _spell_spans(second) or (is_short and 2 * len(second & later) >= len(second))
        return bool((steps == 1).all()) and len(second) > 1 and not is_tagged

    def _among_layers(self, token: int, candidates: list[int], among_copies: bool) -> ColumnChoice:
        """Beside parts of speech and chunks, the one column of entities, or the several people."""
        if len(candidates) == 1:
            self.parser.file.account.warn(
                f"{self.parser.file.name}: the answers are from the CoNLL column "
                f"{self.names[candidates[0]]!r} of {listed(self.names)}; "
                "--label-column chooses another"
            )
            return ColumnChoice(token, candidates[0])
        crowd = ColumnChoice(token, voters=tuple(candidates))
        if not (among_copies and self.parser.heading) and all(
            self._agrees(at, candidates) for at in candidates
        ):
            return crowd
        readings = [
            (f"{self.names[at]!r} is the answer", ColumnChoice(token, at)) for at in candidates
        ]
        readings.insert(0, (f"{listed(self.names[at] for at in candidates)} are annotators", crowd))
        offered = [(meaning, _pins(each, self.names)) for meaning, each in readings]
        source = self.parser.file.source(int(self.sample.lines[0]))
        raise AmbiguousLayoutError.among("several columns could be the answer", offered, source)

    def _agrees(self, at: int, columns: list[int]) -> bool:
        """Whether another column often has the tag that this one gives. If not, the run asks."""
        words = np.array(self.sample.words, object)
        rows = self.rows[:20_000]
        own = words[self.sample.cell[rows + at]]
        rows = rows[marked := ~np.isin(own, [*_SILENT, UNSEEN_TAG])]
        same = [
            words[self.sample.cell[rows + each]] == own[marked] for each in columns if each != at
        ]
        return not len(rows) or bool(np.any(same, axis=0).mean() >= _LEAST_AGREEMENT)


def _sharing(tags: dict[int, set[str]]) -> tuple[int, ...]:
    """The columns without any of chunks or lemmas, which share no labels with the annotators."""

    def is_apart(at: int) -> bool:
        own = tags[at] - _SILENT
        others = set().union(*(each for other, each in tags.items() if other != at))
        return own.isdisjoint(others) and (len(own) > 3 or not own.isdisjoint(_CHUNKS))

    voters = tuple(at for at in tags if not is_apart(at))
    return voters if len(voters) > 1 else tuple(tags)


def _share_nothing(columns: list[set[str]]) -> bool:
    """Whether each has several tags and hardly any of another's, as lemmas and their classes do."""
    own = [each - _SILENT for each in columns]
    return sum(len(each) > 1 for each in own) > 1 and all(
        4 * len(one & other) <= min(len(one), len(other)) for one, other in combinations(own, 2)
    )


def _candidates(tags: dict[int, set[str]]) -> list[int]:
    """The columns that say anything. Beside parts of speech and chunks, the entities."""
    telling = [column for column, seen in tags.items() if seen - _SILENT]
    spans = [column for column, seen in tags.items() if _spell_spans(seen)]
    if not spans or (set(telling) <= set(spans) and not _has_chunks_apart(list(tags.values()))):
        return telling
    entities = [column for column in spans if tags[column].isdisjoint(_CHUNKS)]
    return [column for column in entities if column in telling] or entities or spans


def _spell_spans(tags: set[str]) -> bool:
    """Single letters but O are not enough: they may be plain tags."""
    parts = [split_tag(tag) for tag in tags]
    return None not in parts and any(len(tag) > 1 or tag == OUTSIDE for tag in tags)


def _are_layers(columns: list[set[str]]) -> bool:
    """Whether the columns answer different questions: some spell spans, and others never do."""
    spelling = [tags for tags in columns if _spell_spans(tags - {UNSEEN_TAG})]
    # Someone who gave plain tags to a few tokens may happen to have used only O.
    has_spans = any(UNSEEN_TAG not in tags or max(map(len, tags)) > 1 for tags in spelling)
    columns = [tags - {UNSEEN_TAG} for tags in columns]
    plain = [tags for tags in columns if tags and not any(_spell_spans({tag}) for tag in tags)]
    # One stray label in a short file is a mistake, not a layer.
    has_plain = any(len(tags) > 1 or tags == {"_"} for tags in plain)
    return has_spans and (has_plain or _has_chunks_apart(columns))


def _has_chunks_apart(columns: list[set[str]]) -> bool:
    """Whether a column has the tags of noun phrases, and another marks only other spans."""
    chunks = set().union(*(tags for tags in columns if not tags.isdisjoint(_CHUNKS))) - _SILENT
    types = {tag[2:] for tag in chunks}
    others = ({tag[2:] for tag in tags - _SILENT} for tags in columns if _spell_spans(tags))
    return bool(chunks) and any(own and own.isdisjoint(types) for own in others)


def _position(given: str, names: list[str], parser: Parser) -> int:
    """A column by its name, or its number: from 1 at the left, or from -1 at the right."""
    lowered = [name.lower() for name in names]
    if given.lower() in lowered:
        return lowered.index(given.lower())
    if given in [str(number) for number in range(-len(names), len(names) + 1) if number]:
        return int(given) - 1 if int(given) > 0 else len(names) + int(given)
    remedy = f"use one of: {listed(names)}, where the first is the token"
    raise DataError(f"no column {given!r}", remedy, parser.file.source())
