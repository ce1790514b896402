"""Ids that name different texts, and which of those texts are only edits of one another."""

import re
import unicodedata
from collections import Counter

import numpy as np

from crowdtk.data.account import Account
from crowdtk.data.answer_table import AnswerTable
from crowdtk.reading.join.contents import ItemContents
from crowdtk.text.alignment import is_edit, is_similar

MAX_COMPARED = 100  # after so many clashes, any difference is taken for one

Clash = tuple[int, int]  # two versions


def find_clashes(table: AnswerTable, contents: ItemContents) -> list[Clash]:
    """Pairs of versions with one id and different texts. Tokens need only be similar."""
    ids, texts = table.versions.ids, table.versions.texts
    first: dict[tuple[str, int, bool], int] = {}
    question = _questions(table)
    clashes: list[Clash] = []
    for version in (each for each in contents.stated if ids[each]):
        has_text = texts[version] is not None
        other = first.setdefault((ids[version], question[version], has_text), version)
        if other == version:
            other = first.get((ids[version], question[version], not has_text), version)
        if other != version and (one := contents.of(other)) != (two := contents.of(version)):
            exact = has_text and texts[other] is not None
            if all(table.part_of_version(each).is_matched for each in (other, version)):
                continue
            if exact or len(clashes) > MAX_COMPARED or not is_similar(one, two):
                clashes.append((other, version))
    return clashes


def _questions(table: AnswerTable) -> list[int]:
    """[versions] A question that was answered on each. Questions may show different texts."""
    question = np.zeros(len(table.versions.ids), np.int32)
    if sum(bool(each.tasks) for each in table.catalogue.questions.values()) > 1:
        question[table.version] = table.question
    return list(question.tolist())


def without_edits(
    clashes: list[Clash], contents: ItemContents, account: Account, is_told: bool
) -> list[Clash]:
    """The clashes that are not one text, edited.

    Texts made from a template are all alike, so a likeness counts only where neither text has
    another id, and where most ids that recur do name one text. If `is_told` to join on
    ids, only a text that is plainly another id's still clashes.
    """
    if not clashes:
        return clashes
    ids, texts = contents.versions.ids, contents.by_version
    owners = Counter(
        text for text, _ in {(texts[at], ids[at]) for at in contents.stated if ids[at]}
    )
    recurring = sum(times > 1 for times in Counter(ids[at] for at in contents.stated).values())
    are_few = 2 * len({ids[first] for first, _ in clashes}) <= recurring

    def is_same(first: int, second: int) -> bool:
        one, other = texts[first], texts[second]
        is_unique = owners[one] == owners[other] == 1
        if is_told:
            return is_unique or is_similar(one, other)
        is_alike = _letters(one) == _letters(other) or (are_few and is_edit(one, other))
        return is_unique and is_alike

    edits = {second: first for first, second in clashes if is_same(first, second)}
    texts.update({second: texts[first] for second, first in edits.items()})
    kind = "copies of an item whose text differs taken for that item by their id"
    account.repair_all(kind, contents.versions.places.take(np.array(list(edits), np.int64)))
    return [(first, second) for first, second in clashes if second not in edits]


def _letters(text: str) -> str:
    """The text without its case, punctuation and Unicode form, unless nothing else is left."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text).casefold()) or text
