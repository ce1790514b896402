"""A crowd's comparisons."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from crowdtk.data.answers import Answer
from crowdtk.data.dataset import Dataset
from crowdtk.data.panel import Panel
from crowdtk.numeric.arrays import Bools, Floats, Ints
from crowdtk.tasks.comparisons import COMPARISONS
from crowdtk.tasks.comparisons.answer import Comparison, Form, Outcome


@dataclass(frozen=True, eq=False)
class ComparisonDataset(Dataset):
    """Its items are the prompts. An answer that names none has an item to itself."""

    task = COMPARISONS

    people: Panel
    options: tuple[str, ...]  # sorted
    item: Ints  # [answers]
    annotator: Ints
    share: Floats
    form: Ints
    size: Ints  # how many options it compares
    option: Ints  # [sum of sizes]
    tier: Ints

    @property
    def panel(self) -> Panel:
        return self.people

    def with_panel(self, panel: Panel) -> Self:
        return replace(self, people=panel)

    @property
    def label_names(self) -> tuple[str, ...]:
        return self.options

    @property
    def result_ids(self) -> tuple[str, ...]:
        return self.options

    def answered(self) -> tuple[Ints, Ints]:
        return self.item, self.annotator

    def appearances(self) -> Ints:
        """[options] In how many answers each was compared."""
        return np.bincount(self.option, minlength=len(self.options))

    def answers(self) -> Iterator[Answer]:
        names, end = [self.options[each] for each in self.option.tolist()], 0
        tiers, shapes = self.tier.tolist(), zip(self.form.tolist(), self.size.tolist(), strict=True)
        for answer, (form, size) in zip(self.blank_answers(), shapes, strict=True):
            own = slice(end, end := end + size)
            answer.value = Comparison(tuple(names[own]), Outcome(Form(form), tuple(tiers[own])))
            yield answer

    def _with_answers(self, keep: Bools) -> Self:
        slots = np.repeat(keep, self.size)
        return replace(
            self,
            item=self.item[keep],
            annotator=self.annotator[keep],
            share=self.share[keep],
            form=self.form[keep],
            size=self.size[keep],
            option=self.option[slots],
            tier=self.tier[slots],
        )

    def _with_items(self, items: Ints) -> Self:
        return replace(self, item=np.searchsorted(items, self.item))
