"""How a task's answers are parsed, and how one question's answers become its data set."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

from crowdtk.data.account import Account
from crowdtk.data.answer_table import AnswerValues
from crowdtk.data.answers import Answer, Value
from crowdtk.data.corpus import Corpus
from crowdtk.data.dataset import Dataset
from crowdtk.data.joined import JoinedAnswers, LabelSettings
from crowdtk.data.table_columns import NameColumn, Places
from crowdtk.errors import Source
from crowdtk.numeric.arrays import Ints
from crowdtk.tasks.interface import Task

if TYPE_CHECKING:
    from crowdtk.config import Config


@dataclass(slots=True)
class Parsing:
    """What a parser may need to know beside the record."""

    missing: Collection[str]  # the labels that mean that no answer was given
    asked: Collection[Task]  # the tasks that --task or a model asks for
    one_author: bool  # whether the input is gold or predictions
    account: Account
    places: Places
    row: int = 0
    rename: Mapping[str, str] = field(default_factory=dict)  # for `parse_columns`
    has_items: bool = True  # if not, no answer can repeat another, and none needs a subject

    @property
    def source(self) -> Source:
        """For a repair. An error that names no place is given this one."""
        return self.places[self.row]


class Values(ABC):
    """The part `values` of a task. The type of its answers is in the task's module `answer`."""

    task: ClassVar[Task]

    # The fields of a native record that `parse` reads. A record that has the first holds an answer.
    fields: ClassVar[tuple[str, ...]]
    # Sets of `fields` that make an answer. A task with these reads any table or JSON that has one,
    # by `parse_columns`, and only when it is asked for. Its answers need no item or annotator.
    columns: ClassVar[tuple[tuple[str, ...], ...]] = ()
    columns_remedy: ClassVar[str] = ""  # for a table that has none of them
    # The id and the value of such a task's gold or results, by which they are always recognised.
    result_columns: ClassVar[tuple[str, ...]] = ()
    # Whether answers of this task look like another's, so that gold must be told what it is.
    is_declared: ClassVar[bool] = False
    # Whether the answers refer to the item's stated tokens, and not to its text.
    on_tokens: ClassVar[bool] = False
    # Whether the order of a value's labels matters.
    is_ordered: ClassVar[bool] = False
    # Whether, under --task, an annotator's rows for one item are the parts of one answer.
    adds_up: ClassVar[bool] = False
    # Whether an input with thousands of distinct labels is refused, as being free text.
    limits_labels: ClassVar[bool] = True
    # Whether, under --task, a table's columns of prose may be the answers.
    is_free_text: ClassVar[bool] = False

    @abstractmethod
    def parse(self, record: Mapping[str, Any], parsing: Parsing) -> Value | None:
        """The answer in a native record, or None if it holds none of this task.

        The tasks try from the last in `TASKS` to the first.
        """

    def claims(self, record: Mapping[str, Any]) -> bool:
        """For a task with `columns`: whether nobody need ask, as no other task has such records."""
        return False

    def parse_columns(self, cells: Mapping[str, NameColumn], parsing: Parsing) -> AnswerValues:
        """For a task with `columns`: each row's answer, from the cells of its `fields` as text."""
        raise NotImplementedError

    def fields_to_read(self, config: "Config") -> Sequence[str]:
        """When the task is asked for, the columns that its settings name, for `Dataset.fields`."""
        return ()

    def takes(self, given: Set[Task]) -> bool:
        """Whether it can make a data set from a question's answers, which are of those tasks."""
        return given == {self.task}

    def is_implied(self, settings: LabelSettings) -> bool:
        """Whether another setting than --task asks for this task."""
        return False

    def suits(self, joined: JoinedAnswers) -> bool:
        """Whether a flag that was given for several questions can be meant for this one."""
        return True

    def prepared(self, joined: JoinedAnswers, corpus: Corpus) -> JoinedAnswers:
        """The votes and gold of a question, checked, and with their labels in one spelling."""
        return joined

    @abstractmethod
    def dataset(self, joined: JoinedAnswers, corpus: Corpus) -> tuple[Dataset, Ints]:
        """The data set of the votes, and the row of `joined` behind each of its answers.

        `joined.counted` gives the rows in the right order. The annotators are already sorted.
        """

    @abstractmethod
    def labelling(self, joined: JoinedAnswers, corpus: Corpus) -> Sequence[Value]:
        """[rows] The value of each row of gold or predictions, with its labels renamed."""

    def label_column(self, dataset: Dataset) -> NameColumn | None:
        """[answers] Each one's label, if that says all. It makes reading a data set again fast."""
        return None

    @abstractmethod
    def label_counts(self, dataset: Dataset) -> dict[str, int]:
        """For `inspect`: how often each label was given, in the order in which to show them."""

    @abstractmethod
    def preview(self, answer: Answer) -> str | list[str]:
        """For `inspect`: what an annotator's answer says, as one word or a few."""

    def totals(self, dataset: Dataset) -> dict[str, int]:
        """For the account: what it counts beside items and answers, by the plural of its name."""
        return {}

    def doubt(self, dataset: Dataset) -> str | None:
        """Where nobody stated the task, why another may have been meant, after "the labels"."""
        return None
