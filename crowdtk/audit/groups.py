"""The groups into which a column divides the items, and the prompts that they share."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from crowdtk.data.corpus import digests
from crowdtk.data.dataset import Dataset
from crowdtk.data.table_columns import NameColumn
from crowdtk.errors import UsageError
from crowdtk.numeric.arrays import Bools, Floats, Ints, keyed, sums

MAX_GROUPS = 10_000
_LEAST_SHARED = 0.25  # of the items must share a prompt, for that to be more than coincidence
BLANK = "(blank)"  # the group of the items that have no value
# What several systems were asked. A column of these is named so, or with `_id` added.
_PROMPT_NAMES = ("prompt", "question", "query", "problem", "instruction", "doc", "document")


@dataclass(frozen=True, eq=False)
class Groups:
    """Each item has a group and a prompt. Where groups share none, an item is its own prompt."""

    column: str
    names: Sequence[str]
    group: Ints  # [items] into `names`
    ids: Sequence[str]  # [items]
    prompts: Sequence[str]  # [items]
    paired_by: str | None = None  # where the prompts come from, if groups share them

    @classmethod
    def of(cls, dataset: Dataset, column: str, paired_by: str | None = None) -> "Groups":
        values = item_values(dataset, column)
        if values is None:
            raise UsageError(f"--by {column}: the input has no values in such a column")
        names, group = _coded([each or BLANK for each in values])
        if len(names) > MAX_GROUPS:
            cause = f"--by {column} makes {len(names):,} groups, and the limit is {MAX_GROUPS:,}"
            raise UsageError(cause, "name a column such as the system or the language")
        ids = dataset.corpus.ids
        for source, prompts in _possible_prompts(dataset, values, column, paired_by):
            own = [prompt or item for prompt, item in zip(prompts, ids, strict=True)]
            found = cls(column, names, group, ids, own, source)
            if found._shared() > (_LEAST_SHARED if paired_by is None else 0):
                return found
        if paired_by is not None:
            cause = f"--paired-by {paired_by}: no two groups share a value of that column"
            raise UsageError(cause, "name the column of the prompt, or drop the flag")
        return cls(column, names, group, ids, ids)

    @classmethod
    def one(cls, ids: Sequence[str]) -> "Groups":
        """All items together."""
        return cls("", ("",), np.zeros(len(ids), np.int64), ids, ids)

    def unpaired(self) -> "Groups":
        return replace(self, prompts=self.ids, paired_by=None)

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def sizes(self) -> Floats:
        return sums(self.group, len(self))

    @cached_property
    def prompt(self) -> Ints:
        """[items] A number for each prompt."""
        return np.arange(len(self.ids)) if self.paired_by is None else _coded(self.prompts)[1]

    @cached_property
    def blocks(self) -> Sequence[str]:
        """[items] The items of a block are drawn together: one of each group's, on one prompt."""
        if self.paired_by is None:
            return self.ids
        cell = keyed(self.prompt, self.group)
        if len(np.unique(cell)) == len(cell):
            return self.prompts
        turns = places_within(cell, digests(self.ids)).tolist()
        return [f"{prompt} {turn}" for prompt, turn in zip(self.prompts, turns, strict=True)]

    @cached_property
    def block(self) -> Ints:
        """[items] A number for each block."""
        return self.prompt if self.blocks is self.prompts else _coded(self.blocks)[1]

    def means(self, values: Floats, items: Ints | slice = slice(None)) -> Floats:
        """[groups, columns] The means of [items, columns] values; 0 for a group without any."""
        group = self.group[items]
        totals = np.array([sums(group, len(self), column) for column in values.T])
        means: Floats = (
            totals.reshape(-1, len(self)).T / sums(group, len(self)).clip(min=1)[:, None]
        )
        return means

    def centred(self, values: Floats, items: Ints | slice = slice(None)) -> Floats:
        """The values less the means of their groups."""
        centred: Floats = values - self.means(values, items)[self.group[items]]
        return centred

    def weights(self, sample: Ints) -> Floats:
        """[sample] For how many of its group's other items each stands, with a mean of one."""
        checked = sums(self.group[sample], len(self))
        others = (self.sizes / checked.clip(min=1) - 1)[self.group[sample]]
        return others / others.mean() if others.any() else np.ones(len(sample))

    def variance_of_total(self, centred: Floats, sample: Bools) -> Floats:
        """[columns] How the total of centred values varies over random samples like this one.

        Such a sample has as many items in each group, and as many pairs in one block.
        """
        rate = (sums(self.group, len(self), sample) / self.sizes)[self.group]
        alone: Floats = (rate * (1 - rate)) @ centred**2
        if self.paired_by is None:
            return alone
        drawn, whole = sums(self.block, 0, sample), sums(self.block, 0)
        together = drawn @ (drawn - 1) / max(float(drawn @ (whole - 1)), 1)
        by_block = np.array([(sums(self.block, 0, column) ** 2).sum() for column in centred.T])
        effect = by_block / (centred**2).sum(axis=0).clip(min=np.finfo(float).tiny)
        return alone * (1 + together * (effect - 1).clip(min=0))

    def _shared(self) -> float:
        """The share of the items whose prompt another group has too."""
        _, first = np.unique(keyed(self.prompt, self.group), return_index=True)
        return float((sums(self.prompt[first], 0)[self.prompt] > 1).mean())


def places_within(group: Ints, key: Ints) -> Ints:
    """Each entry's place among those of its group, in the order of `key`."""
    order = np.lexsort((key, group))
    places = np.empty(len(order), np.int64)
    places[order] = np.arange(len(order)) - np.searchsorted(group[order], group[order])
    return places


def prompt_columns(columns: Iterable[str]) -> list[str]:
    """Those whose names say that they hold prompts, the likeliest first."""
    plain = {re.sub(r"[\W_]", "", each).lower(): each for each in sorted(columns)}
    names = (name + end for end in ("id", "") for name in _PROMPT_NAMES)
    return [plain[name] for name in names if name in plain]


def item_values(dataset: Dataset, column: str) -> list[str | None] | None:
    """[items] The column's value for each item, or None if no item has one."""
    if (cells := dataset.fields.get(column)) is None or not (cells.codes >= 0).any():
        return None
    item, codes = dataset.answered()[0][cells.codes >= 0], cells.codes[cells.codes >= 0]
    own = np.full(len(dataset.corpus), -1)
    own[item] = codes
    if len(differing := np.flatnonzero(own[item] != codes)):
        at = item[differing[0]]
        one, other = (cells.names[each] for each in (codes[differing[0]], own[at]))
        cause = f"item {dataset.corpus.ids[at]!r} has both {one!r} and {other!r} in {column!r}"
        remedy = f"if those are different items, add {column} to --item-column"
        raise UsageError(cause, remedy)
    values: list[str | None] = NameColumn(own, cells.names).cells().tolist()
    kept, ids = dataset.kept.get(column, {}), dataset.corpus.ids
    for unanswered in np.flatnonzero(own < 0).tolist():
        if (value := kept.get(ids[unanswered])) is not None:
            values[unanswered] = str(value).strip() or None
    return values


def _possible_prompts(
    dataset: Dataset, groups: Sequence[str | None], by: str, stated: str | None
) -> Iterator[tuple[str, Sequence[str | None]]]:
    """Each source of prompts and their names: the stated column, or else the likely ones."""
    if stated is not None:
        yield stated, item_values(dataset, stated) or [None] * len(groups)
        return
    if rest := _without_groups(dataset.corpus.ids, groups):
        yield "the items' ids", rest
    for column in prompt_columns(dataset.fields.keys() - {by}):
        with suppress(UsageError):
            yield column, item_values(dataset, column) or [None] * len(groups)
    if dataset.corpus.texts is not None:
        yield "the items' texts", dataset.corpus.texts


def _without_groups(ids: Sequence[str], groups: Sequence[str | None]) -> list[str] | None:
    """The ids less their group's name, if they hold it, as `p17|B` and `B-17.txt` do."""
    named = list(zip(ids, (each or "" for each in groups), strict=True))
    if all(item.endswith(name) for item, name in named):
        return [item.removesuffix(name) for item, name in named]
    if all(name in item for item, name in named):
        return [item.replace(name, "", 1) for item, name in named]
    return None


def _coded(values: Sequence[str]) -> tuple[list[str], Ints]:
    """The distinct values in order, and the index of each value among them."""
    names = sorted(set(values))
    index = {name: at for at, name in enumerate(names)}
    return names, np.fromiter(map(index.__getitem__, values), np.int64, len(values))
