"""The comparisons in a table's cells. Pairs are read a column at a time, since logs are long."""

from ast import literal_eval
from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np
import orjson

from crowdtk.data import records as checked
from crowdtk.data.account import listed
from crowdtk.data.answer_table import AnswerValues
from crowdtk.data.answers import Value
from crowdtk.data.table_columns import NameColumn, Numbering, Places, constant
from crowdtk.errors import DataError
from crowdtk.numeric.arrays import Bools, Ints, distinct
from crowdtk.tasks.comparisons import COMPARISONS
from crowdtk.tasks.comparisons.answer import (
    BEST,
    LEFT_WINS,
    MIDDLE,
    RIGHT_WINS,
    TIED,
    WORST,
    Comparison,
    Form,
    OptionValue,
    Outcome,
    subject_of,
)
from crowdtk.tasks.interface.values import Parsing
from crowdtk.text.sides import TIE, side_of

Cells = Mapping[str, NameColumn]

_NOUNS = ("model", "system", "option")
SIDES = (("left", "right"), *((f"{n}_{a}", f"{n}_{b}") for n in _NOUNS for a, b in ("ab", "12")))
ONE_HOT = ("winner_model_a", "winner_model_b", "winner_tie")
OUTCOMES = (LEFT_WINS, RIGHT_WINS, TIED)  # by side

_NONE = -1
_TICKS = {"1": 1, "1.0": 1, "true": 1, "0": 0, "0.0": 0, "false": 0}


def parsed_columns(cells: Cells, parsing: Parsing) -> AnswerValues:
    """Each row may hold any form of answer."""
    if parsing.one_author and "option" in cells and "value" in cells:
        return _by_row({"value": cells["value"]}, parsing, _option_value)
    blank = NameColumn(constant(-1, len(parsing.places)), [])
    left, right = (_merged(cells, side, blank) for side in zip(*SIDES, strict=True))
    pairs = _pairs(left, right, cells, _merged(cells, ("winner", "label"), blank), parsing)
    if (pairs.task.codes >= 0).all():
        return pairs
    lists = ("ranking", "options", "best", "worst", *("winner", "loser") * ("loser" in cells))
    others = _by_row({name: cells.get(name, blank) for name in lists}, parsing, _of_several)
    rows = np.arange(len(blank.codes))
    return pairs.followed_by(others).take(np.where(pairs.task.codes < 0, rows + len(rows), rows))


def _merged(cells: Cells, columns: Collection[str], blank: NameColumn) -> NameColumn:
    """On each row, the first of those columns that is filled."""
    found = blank
    for own in (cells[name] for name in columns if name in cells):
        is_used = (found.codes < 0) & (own.codes >= 0)
        codes = np.where(is_used, own.codes + len(found.names), found.codes)
        found = NameColumn(codes, [*found.names, *own.names])
    return found


def _pairs(
    left: NameColumn, right: NameColumn, cells: Cells, winner: NameColumn, parsing: Parsing
) -> AnswerValues:
    options = Numbering()
    one, other = left.numbers_in(options), right.numbers_in(options)
    names, is_pair = list(options), (one >= 0) | (other >= 0)
    is_said = winner.mapped(np.array([*(w not in parsing.missing for w in winner.names), False]))
    parsing.account.given_labels.update(parsing.rename.keys() & set(winner.names))
    named = winner.mapped(np.array([*(options.get(w, _NONE) for w in winner.names), _NONE]))
    mapped = spelled = winner.mapped(
        np.array([*(side_of(parsing.rename.get(w, w)) for w in winner.names), _NONE])
    )
    # Where some option is called A, the winner A of B and C is a slip, and not the left side.
    spelled = np.where((named >= 0) & (spelled != TIE), _NONE, spelled)
    outcome = np.where(named == one, 0, np.where(named == other, 1, spelled))
    is_mapped = winner.mapped(np.array([*(w in parsing.rename for w in winner.names), False]))
    outcome = np.where(is_mapped & (mapped >= 0), mapped, outcome)
    outcome = np.where(is_said, outcome, _ticked(cells, parsing.places))
    is_answer = is_pair & (is_said | (outcome >= 0))

    for row in _first(is_answer & ((one < 0) | (other < 0))):
        raise DataError("this pair lacks an option", "name both", parsing.places[row])
    for row in _first(is_answer & (one == other)):
        cause = f"{names[one[row]]!r} is compared with itself"
        raise DataError(cause, "remove the row, or name the two apart", parsing.places[row])
    for row in _first(is_answer & (outcome < 0)):
        said, both = winner.names[winner.codes[row]], (names[one[row]], names[other[row]])
        cause = f"the winner {said!r} is neither {both[0]!r} nor {both[1]!r}"
        remedy = "write one of them, left, right or tie, or map it to a side with input.rename"
        raise DataError(cause, remedy, parsing.places[row])

    labels = np.column_stack([one, other, len(names) + outcome])[is_answer].ravel()
    subject = NameColumn(constant(-1, len(one)), [])
    if parsing.has_items:
        low, high = np.minimum(one, other)[is_answer], np.maximum(one, other)[is_answer]
        keys, key = distinct(low.astype(np.int64) * len(names) + high)
        subjects = [subject_of((names[k // len(names)], names[k % len(names)])) for k in keys.data]
        subject = NameColumn(np.full(len(one), -1), subjects)
        subject.codes[is_answer] = key
    return AnswerValues(
        NameColumn(is_answer.astype(np.int32) - 1, [COMPARISONS.name]),
        3 * is_answer.astype(np.int32),
        NameColumn(labels, [*names, *(each.label for each in OUTCOMES)]),
        constant(None, len(one), object),
        subject,
    )


def _first(is_faulty: Bools) -> list[int]:
    return [int(is_faulty.argmax())] if is_faulty.any() else []


def _ticked(cells: Cells, places: Places) -> Ints:
    """[rows] The outcome that one-hot columns give, if any."""
    outcome = np.full(len(places), _NONE)
    for at, name in enumerate(ONE_HOT):
        if (own := cells.get(name)) is not None:
            tick = own.mapped(np.array([*(_TICKS.get(w.lower(), _NONE) for w in own.names), 0]))
            for row in _first((tick < 0) | ((tick > 0) & (outcome >= 0))):
                cause = f"{listed(ONE_HOT)} do not name one winner"
                raise DataError(cause, "write 1 in one of them, and 0 in the others", places[row])
            outcome[tick > 0] = at
    return outcome


def _by_row(
    cells: Cells, parsing: Parsing, parse: Callable[[Mapping[str, str]], Value | None]
) -> AnswerValues:
    values = []
    try:
        for row in zip(*(each.cells() for each in cells.values()), strict=True):
            filled = (pair for pair in zip(cells, row, strict=True) if pair[1] is not None)
            values.append(parse({name: x for name, x in filled if x not in parsing.missing}))
    except DataError as error:
        raise DataError(error.cause, error.remedy, parsing.places[len(values)]) from None
    return AnswerValues.of(values)


def _option_value(record: Mapping[str, str]) -> OptionValue:
    return OptionValue(checked.number(record["value"], '"value"') if record else None)


def _of_several(record: Mapping[str, str]) -> Comparison | None:
    if "ranking" in record:
        tiers = (each if isinstance(each, list) else [each] for each in _listed(record["ranking"]))
        found = Comparison.of_ranking([list(map(_option, tier)) for tier in tiers])
    elif "winner" in record and "loser" in record:
        found = Comparison.of_ranking([[record["winner"]], [record["loser"]]])
    elif "best" in record or "worst" in record:
        found = _best_worst(record)
    else:
        return None
    return checked_comparison(found)


def checked_comparison(found: Comparison) -> Comparison:
    if len(set(found.options)) < len(found.options):
        twice = next(each for each in found.options if found.options.count(each) > 1)
        raise DataError(f"{twice!r} is compared with itself", "list each option once")
    if len(found.options) == 1:
        remedy = 'list two or more, as in ["B", "A"] or B > A'
        raise DataError(f"{found.options[0]!r} is compared with nothing", remedy)
    return found


def _best_worst(record: Mapping[str, str]) -> Comparison:
    options = tuple(map(_option, _listed(record.get("options", "[]"))))
    ends = {record[key]: tier for key, tier in (("best", BEST), ("worst", WORST)) if key in record}
    if record.get("best") == record.get("worst"):
        raise DataError(f"{record['best']!r} is both the best and the worst", "change one")
    for name in (each for each in ends if each not in options):
        raise DataError(f"{name!r} is not among the options", 'list it in "options"')
    return Comparison(
        options, Outcome(Form.BEST_WORST, tuple(ends.get(x, MIDDLE) for x in options))
    )


def _option(given: object) -> str:
    return checked.name(given, "an option")


def _listed(cell: str) -> list[Any]:
    """A list as JSON or Python writes it, or as in `B > A = C` or `A, B, C`."""
    if not cell.startswith("["):
        if ">" in cell or "=" in cell:
            return [tier.split("=") for tier in cell.split(">")]
        return cell.split(next((mark for mark in "|;" if mark in cell), ","))
    for parse in (orjson.loads, literal_eval):
        try:
            return checked.expect(parse(cell), list, "the cell")
        except (ValueError, SyntaxError, TypeError):
            continue
    raise DataError(f"{cell[:40]!r} is no list", 'write it like ["B", "A"]')
