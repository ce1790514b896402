"""What another answer to a task would be worth.

Most tasks ask about their items, and give an `ItemSelection`. It says what each answer would gain,
and `crowdtk.select` does the rest: costs, limits, pools and the strategies. A task whose requests
are not about items, such as pairs to compare, gives an `OwnSelection` and chooses them itself.
"""

from abc import ABC, abstractmethod
from collections import Counter
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from crowdtk.data.answers import Answer
from crowdtk.data.dataset import Dataset
from crowdtk.errors import UsageError
from crowdtk.models.queries import Candidates, Pool, Queries
from crowdtk.models.repetition import Repetition
from crowdtk.numeric.arrays import Bools, Floats, Ints, sums
from crowdtk.tasks.interface.fitting import Aggregation
from crowdtk.text.matching import Matcher

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from crowdtk.config import Config

Request = dict[str, Any]


class Gains(ABC):
    """One consensus, read for what is worth asking. Gains are in the task's unit of error."""

    errors: float  # expected in the whole consensus
    cells_per_item = 1  # the work of scoring one candidate, which limits their number

    def __init__(self, queries: Queries, result: Aggregation) -> None:
        self.queries, self.consensus = queries, result.consensus
        self.answered = queries.pairs(Pool.answered(result.consensus.dataset))
        self.answers = sums(self.answered.query, len(queries))  # [queries]

    @property
    @abstractmethod
    def stakes(self) -> Floats:
        """[queries] The direct gain of an infallible answer."""

    @property
    @abstractmethod
    def skill(self) -> Floats:
        """[annotators] The share of a typical error that an answer removes."""

    @abstractmethod
    def direct(self, pairs: Candidates) -> Floats:
        """[pairs] The errors that each answer should remove from what its query covers."""

    @property
    def shared(self) -> "csr_array | None":
        """[queries, cases] Errors that recur across items, which one answer may settle at once."""
        return None

    def repetition(self) -> Repetition:
        """The pairs of annotators of whom the second would add little to the first."""
        return Repetition.none()

    def context(self, query: int) -> Request:
        """What a request shows about a query that is no item, with the `guess`."""
        raise NotImplementedError

    def sampled(
        self, pairs: Candidates, samples: int, iterations: int, rng: np.random.Generator
    ) -> Floats:
        """[pairs] For the strategy `paper`: the gains by drawing answers and fitting again."""
        raise NotImplementedError


class Selection(ABC):
    """The part `selection` of a task. A `dataset` is the task's own kind of data set."""

    kinds: ClassVar[tuple[str, ...]] = ("items",)  # that --ask may name

    @abstractmethod
    def unit(self, dataset: Any) -> str:
        """What one error is, such as `label` or `span`."""

    def state(self, errors: str, dataset: Dataset) -> str:
        """A clause that tells how many errors are expected."""
        return f"about {errors} {self.unit(dataset)}s are wrong or missing"


class ItemSelection(Selection):
    """Requests about items, and perhaps about words and the labels' proportions."""

    # Whether answers shape the corpus, as spans cut its tokens. A replay then reads each step anew.
    shapes_corpus: ClassVar[bool] = False

    @abstractmethod
    def gains(self, queries: Queries, result: Aggregation) -> Gains: ...

    def context(self, answer: Answer) -> Request:
        """What a request shows about an item, given the consensus on it."""
        assert answer.value is not None
        (guess,) = answer.value.said().values()
        return ({} if answer.text is None else {"text": answer.text}) | {"guess": guess}

    def check_paper(self, config: "Config") -> None:
        """Refuses the strategy `paper`, unless `Gains.sampled` can follow it."""
        raise UsageError("the paper's strategy is for one class per item", "use --strategy gain")

    def patterns(self, dataset: Any, matcher: Matcher) -> Counter[str]:
        """For the kind `words`: those that are worth a question, and how often each occurs."""
        return Counter()

    def labels_of_matches(self, gold: Any, start: Ints, end: Ints) -> Bools:
        """For the kind `words`: the labels that these ranges of sites have in the gold's data set.

        The result is [matches, labels + 1], and its last column is O.
        """
        raise NotImplementedError

    def declared(self, dataset: Dataset) -> dict[str, Any]:
        """The input settings under which the data set's answers read again with the same labels."""
        return {"labels": dataset.label_names}


class OwnSelection(Selection):
    """Requests that the task chooses itself. Each costs as much as an item, and suits anyone."""

    @abstractmethod
    def errors(self, result: Aggregation) -> float:
        """Those expected in the whole consensus."""

    @abstractmethod
    def requests(self, result: Aggregation, size: int, config: "Config") -> list[Request]:
        """At most so many, best first. Each has its subject's fields and a `gain`."""

    @abstractmethod
    def choose(self, result: Aggregation, offered: Dataset, size: int) -> Ints:
        """For a replay: so many of the offered answers, judged only by what they are about.

        The result's data set and `offered` are both `keep_answers` of one data set.
        """
