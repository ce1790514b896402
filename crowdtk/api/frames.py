"""Results as pandas data frames, with ids and labels in the types that the caller gave them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from crowdtk.api.inputs import framed
from crowdtk.api.records import Record
from crowdtk.data.account import Account, Interpretation
from crowdtk.errors import UsageError

ROLES = ("item", "annotator", "label")

# The type in which the input gave each role, and under `label:QUESTION` each question's labels.
Types = Mapping[str, type]

_LOOKED_AT = 100  # cells, in case the first ones are empty lists
_NAME = "name:"  # before a column's name, it stands for the type of that name itself
# The parts of a layout whose cells give each role, and those whose columns' names do.
_IN_CELLS = {"item": ("item",), "annotator": ("annotator",), "label": ("label", "votes")}
_IN_NAMES = {"item": ("items",), "annotator": ("annotators",), "label": ("counts",)}


def column_types(given: Any) -> dict[str, type]:
    """The type of each column of a frame, or of each field of a list of records."""
    given = framed(given)
    if hasattr(given, "column_names") and hasattr(given, "columns"):
        arrow = zip(given.column_names, given.columns, strict=True)
        kinds = {name: _arrow_type(each) for name, each in arrow}
    elif hasattr(given, "to_dicts"):
        kinds = {each.name: _type(each.drop_nulls()[:_LOOKED_AT].to_list()) for each in given}
    elif hasattr(given, "columns"):
        levels = (given.index.get_level_values(at) for at in range(given.index.nlevels))
        columns = [*((each.name or "", each) for each in levels), *given.items()]
        kinds = {name: _pandas_type(each) for name, each in columns}
    elif isinstance(given, Sequence) and given and isinstance(given[0], Mapping):
        kinds = {name: _type(value) for name, value in given[0].items()}
    else:
        return {}
    found = {str(name): kind for name, kind in kinds.items() if kind is not None}
    return found | {f"{_NAME}{name}": _type(name) or str for name in kinds}


def _arrow_type(column: Any) -> type | None:
    is_view = "_view" in str(column.type)  # of text, which Arrow cannot filter
    return str if is_view else _type(column.drop_null()[:_LOOKED_AT].to_pylist())


def _pandas_type(column: Any) -> type | None:
    """pandas turns integers with gaps into floats."""
    filled = column.dropna()
    if column.dtype.kind == "f" and len(filled) < len(column) and not np.any(filled % 1):
        return int if len(filled) else None
    return _type(filled.take(range(min(len(filled), _LOOKED_AT))).tolist())


def _type(value: Any) -> type | None:
    """The Python type of a value, or of the first one in lists."""
    if isinstance(value, list | tuple | set | np.ndarray):
        return next(filter(None, map(_type, value)), None)
    return None if value is None else type(value.item() if isinstance(value, np.generic) else value)


def role_types(columns: Mapping[str, Mapping[str, type]], account: Account) -> Types:
    """The one type in which all the inputs gave each role. `columns` is by the input's name."""
    found: dict[str, set[type]] = defaultdict(set)
    for name, types in columns.items():
        read = account.interpretations.get(name) or Interpretation()
        for role in ROLES:
            keys = _sources(role, read)
            found[role].update(types[key] for key in keys if key in types)
            if role == "item" and len(read.roles.get("item", ())) > 1:
                found[role].add(str)
        for question in types.keys() & set(read.roles.get("label", ())):
            found[f"label:{question}"].add(types[question])
    found = {role: kinds - {float} if int in kinds else kinds for role, kinds in found.items()}
    return {role: kinds.pop() for role, kinds in found.items() if len(kinds) == 1}


def _sources(role: str, read: Interpretation) -> list[str]:
    """The keys of `column_types` that tell the role's type in this layout."""

    def columns(parts: Sequence[str]) -> list[str]:
        return [name for part in parts for name in read.roles.get(part, ())]

    cells, names = columns(_IN_CELLS[role]), columns(_IN_NAMES[role])
    if role == "label" and read.layout == "one-hot":
        cells, names = [], cells
    elif role == "label" and not cells:
        cells = columns(("annotators", "items"))
    return [*cells, *(_NAME + name for name in names)] or [role]


def typed(names: Iterable[str | None], kind: type | None) -> list[Any]:
    """The names in the caller's type if all of them fit it, and otherwise as they are."""
    given, parse = list(names), _parser(kind)
    if parse is not None:
        with suppress(ValueError, KeyError, TypeError):
            values = {name: parse(name) for name in set(given) if name is not None}
            return [None if name is None else values[name] for name in given]
    return given


def to_pandas(records: Iterable[Record], types: Types) -> Any:
    try:
        import pandas
    except ImportError:
        raise UsageError("to_pandas needs pandas", "run `pip install pandas`") from None
    rows = [dict(each) for each in records]
    for role in ("item", "annotator"):
        _restore(rows, (role,), types.get(role))
    by_question = defaultdict(list)
    for row in rows:
        by_question[row.get("question")].append(row)
    for question, own in by_question.items():
        kind = types.get("label") or types.get(f"label:{question}")
        _restore(own, ("label", "labels", "probabilities"), kind)
    frame = pandas.DataFrame(rows, columns=None if rows else ["item"])
    for role in filter(frame.__contains__, ROLES):
        values = [row.get(role) for row in rows]
        if set(map(type, values)) in ({int, type(None)}, {bool, type(None)}):
            frame[role] = pandas.array(values)  # or else a gap would turn them into floats
    if "tied" in frame:
        frame["tied"] = [row.get("tied", False) for row in rows]
    return frame


def _restore(rows: Sequence[Record], fields: Sequence[str], kind: type | None) -> None:
    """Give the caller's type to the names in these fields, which may be in lists or be keys."""
    if _parser(kind) is None:
        return
    cells = [(row, field, row[field]) for row in rows for field in fields if row.get(field)]
    names = list({n for *_, cell in cells for n in ([cell] if isinstance(cell, str) else cell)})
    value = dict(zip(names, typed(names, kind), strict=True))
    for row, field, cell in cells:
        if isinstance(cell, dict):
            row[field] = {value[name]: share for name, share in cell.items()}
        else:
            row[field] = value[cell] if isinstance(cell, str) else [value[name] for name in cell]


def _parser(kind: type | None) -> Callable[[str], Any] | None:
    if kind is bool:
        return lambda name: {"true": True, "false": False}[name.lower()]
    if kind in (int, float):
        return kind
    from datetime import date

    return kind.fromisoformat if kind is not None and issubclass(kind, date) else None
