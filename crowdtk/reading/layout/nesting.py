"""Where in nested records the answers are."""

from collections.abc import Iterable, Sequence

from crowdtk.data.account import listed
from crowdtk.errors import DataError, Source
from crowdtk.reading.layout import names
from crowdtk.reading.layout.asking import AmbiguousLayoutError
from crowdtk.reading.settings import InputSettings
from crowdtk.reading.sources.nested import (
    KEY,
    POSITION,
    Record,
    Run,
    collections_in,
    keys_of,
    spread,
)

MAX_LEVELS = 3  # of lists within lists

_SEARCHED_LEVELS = 20  # so that answers past the limit are refused, and not overlooked
_SAMPLE_ROWS = 5000
_MOST_LABELS = 12
_OFFSETS = frozenset(("start", "end", "begin", "offset"))
_HOLDERS = (names.ANSWER | names.PERSON | {"reviews", "results", "individual"}) - {
    "choices",
    "predictions",
}


def paths_to_answers(sample: Sequence[Record], settings: InputSettings, name: str) -> list[str]:
    """The collections to spread, from the outermost to the one that holds the answers."""
    columns = ",".join(settings.columns.values()).split(",")
    flagged = [f"{each}." for each in (*columns, *settings.questions, *settings.wide_columns)]
    paths: list[str] = []
    while True:
        within = f"{paths[-1]}." if paths else ""
        found = {
            key: each for key, each in collections_in(sample).items() if key.startswith(within)
        }
        chosen = [path for path in found if any(each.startswith(f"{path}.") for each in flagged)]
        if not chosen and not _is_answer([names.own_name(key) for key in keys_of(sample)]):
            chosen = [path for path, members in found.items() if _holds_answers(path, members)]
            chosen = chosen or [path for path, members in found.items() if _lists_votes(members)]
            if not chosen and not _has_answers(keys_of(sample) - found.keys()):
                chosen = [path for path, members in found.items() if _are_labelled(members)]
        if len(chosen) > 1:
            readings = [(f"{each!r} holds the answers", {"label_column": each}) for each in chosen]
            cause = f"several lists could hold the answers: {listed(chosen)}"
            raise AmbiguousLayoutError.among(cause, readings, Source(name))
        if not chosen:
            return paths
        if len(paths := paths + chosen) > MAX_LEVELS:
            cause = f"answers may lie {MAX_LEVELS} lists deep, and {paths[-1]!r} is deeper"
            raise DataError(cause, "write one answer per line", Source(name))
        sample = [row for record in sample for row in spread(record, chosen[0])][:_SAMPLE_ROWS]


def are_items(rows: Sequence[Record], path: str) -> bool:
    """Whether the members of the collection are items, and not the answers on their record."""
    fields = [key.removeprefix(f"{path}.") for key in keys_of(rows) if key.startswith(f"{path}.")]
    is_answered = names.has(names.own_name(path), _HOLDERS) or KEY in fields or _name_people(fields)
    return not is_answered or _lists_votes(rows, f"{path}.")


def _lists_votes(members: Sequence[Record], path: str = "") -> bool:
    """Whether they are items that each list their votes, as the passages for a query may."""
    keys = [key for key in keys_of(members) if key.startswith(path)]
    if _name_people(keys):
        return False
    for key in (e for e in keys if names.has(names.own_name(e), names.ANSWER | names.CRITERION)):
        lists = [own for member in members if isinstance(own := member.get(key), list)]
        flat = [own for own in lists if own and not isinstance(own[0], dict | list)]
        if 5 * sum(len(set(map(str, own))) < len(own) for own in flat) > len(members):
            return "tokens" not in map(names.own_name, keys)
    return False


def spread_all(run: Run, paths: Sequence[str]) -> Run:
    """A row for each answer, with the line of its record."""
    rows, lines = list[Record](), list[int]()
    for record, line in zip(*run, strict=True):
        parents = [record]
        for path in paths[:-1]:
            parents = [row for parent in parents for row in spread(parent, path)]
        for number, parent in enumerate(parents, 1):
            position = f"{line}-{number}" if len(paths) > 1 else str(line)
            rows += spread({**parent, POSITION: position}, paths[-1])
        lines += [line] * (len(rows) - len(lines))
    return rows, lines


def unnested(row: Record, path: str) -> Record:
    """A spread row as one of our own records: the answer's fields beside those of its item."""
    inner = {key: each for key, each in row.items() if key.startswith(f"{path}.")}
    outer = {key: each for key, each in row.items() if key not in inner and key != POSITION}
    return {names.own_name(key): each for key, each in inner.items()} | outer


def _name_people(keys: Iterable[str]) -> bool:
    return any(names.kind_of(key) is names.Kind.ANNOTATOR for key in keys)


def _has_answers(keys: Iterable[str]) -> bool:
    return any(names.has(key, names.ANSWER | names.CRITERION | names.PERSON) for key in keys)


def _has_offsets(keys: Iterable[str]) -> bool:
    return any(names.has(key, _OFFSETS) and not names.has(key, names.TIME) for key in keys)


def _are_labelled(members: Sequence[Record], level: int = 1) -> bool:
    """Whether they, or the members of a list in them, have a field that is named as an answer."""
    inner = collections_in(members).values() if level < _SEARCHED_LEVELS else ()
    is_labelled = _has_answers(keys_of(members)) and not _has_offsets(keys_of(members))
    return is_labelled or any(_are_labelled(each, level + 1) for each in inner)


def _is_answer(keys: list[str]) -> bool:
    return {"annotator", "label"} <= names.known_roles(keys).keys()


def _are_votes_by_name(members: Sequence[Record]) -> bool:
    """Whether names with a number in them, as workers have, each stand beside one of few labels."""
    labels = {str(each[""]) for each in members}
    are_ids = all(any(map(str.isdecimal, str(each[KEY]))) for each in members)
    return are_ids and 1 < len(labels) <= min(_MOST_LABELS, len(members) / 10)


def _holds_answers(path: str, members: Sequence[Record], level: int = 1) -> bool:
    keys = list(keys_of(members))
    if _has_offsets(keys):
        return False
    is_called = names.has(names.own_name(path), _HOLDERS)
    if set(keys) == {KEY, ""} and _are_votes_by_name(members):
        return True
    if is_called or _is_answer(keys) or _name_people(keys):
        return True
    inner = collections_in(members).items() if level < _SEARCHED_LEVELS else ()
    return any(_holds_answers(*each, level + 1) for each in inner)
