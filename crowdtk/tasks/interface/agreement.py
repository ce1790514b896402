"""How a task's annotators are compared with each other.

A task must give its coefficients of agreement and each annotator's reliability. All else has a
default. What only that task has to say, it says in plain sections (see metrics/sections.py).
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

import numpy as np

from crowdtk.data.consensus import Consensus
from crowdtk.data.labels import Spans
from crowdtk.metrics.figures import Estimate, Figure, Measure
from crowdtk.metrics.suspects import Profile, surely_poor
from crowdtk.numeric.arrays import Bools, Floats, Ints

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from crowdtk.metrics.agreement.pairs import Pair, Pairing
    from crowdtk.metrics.disputes import Dispute
    from crowdtk.metrics.marks import AnswerSpans, MarkComparison
    from crowdtk.metrics.sections import Section
    from crowdtk.models.fit import Fit
    from crowdtk.text.matching import WordSettings


@dataclass(frozen=True, eq=False)
class Coefficients:
    """How far the annotators agree. `lead` names the few that suit the data, the best first."""

    overall: Mapping[Measure, Figure]
    lead: Sequence[Measure]
    notes: Sequence[str] = ()  # on the figures as a whole, such as why they are low
    by_label: Mapping[str, Mapping[Measure, Figure]] = field(default_factory=dict)
    pairs: Sequence["Pair"] = ()
    by_item: tuple[Measure, Floats] | None = None  # NaN where an item has nothing to compare
    bases: Mapping[Measure, str] = field(default_factory=dict)  # what one rests on, or lacks


class Quantities(NamedTuple):
    """Answers as numbers whose means can be compared, such as a 1 for the label that was given."""

    measures: Sequence[Measure]
    values: "csr_array"  # [answers, measures]
    is_one_label: bool = False  # each answer is a 1 under the name of its label


class Editor(NamedTuple):
    """What the page needs to show an item and to write an answer to it."""

    labelled: Literal["item", "token", "span"]  # what one label is put on
    given: "AnswerSpans"  # every label of every answer
    is_set: bool = False  # an answer holds any number of labels, and may hold none
    scale: Sequence[float] = ()  # each label's number, where they are ordered
    is_slider: bool = False  # any number on the scale is an answer
    spelling: Sequence[Mapping[str, str]] = ()  # where spans are written as tags: each type's
    covering: bool = False  # spans leave no token out
    nested: bool = False


class Crowd(ABC):
    """One data set's answers, compared with each other. Arrays follow `Dataset.answered`."""

    @abstractmethod
    def coefficients(self, pairing: "Pairing") -> Coefficients:
        """They rest on the answers and on what the user declared, and on nothing that is fitted."""

    @abstractmethod
    def assess(self, consensus: Any, fits: Sequence["Fit[Any]"]) -> "Assessment":
        """Judge each annotator, given the task's own consensus on these answers."""

    def quantities(self) -> Quantities | None:
        """What `report --by` and `--bias` compare between groups of answers."""
        return None

    def fingerprints(self) -> Ints | None:
        """[answers] Equal where two answers to one item say the same.

        None where nobody repeated an answer, so that there is no consistency to show.
        """
        return None

    def editor(self) -> Editor | None:
        """None where items cannot be answered in the page."""
        return None


class Checks(Protocol):
    """The parts of answers that another annotator's answer can check."""

    @property
    def item(self) -> Ints: ...

    @property
    def annotator(self) -> Ints: ...

    def estimate(self, group: Ints, size: int) -> Estimate:
        """The reliability of each group of the checks, such as an annotator's or a batch's."""
        ...


class Assessment(ABC):
    """Each annotator, judged by the others. Sequences have an entry for each annotator."""

    consensus: Consensus
    measure: Measure  # of reliability, which is at most 1 and better when higher
    vote = "majority vote"  # what the method `mv` is called for this task
    blocks: Sequence[Sequence[int]] = ()  # undeclared sets of annotators who err together
    covers: Bools | None = None  # [annotators, labels] the only ones that each is judged on
    model_accuracy: Floats | None = None  # by the fit's own model of the annotators

    @property
    @abstractmethod
    def checks(self) -> Checks: ...

    def checked(self) -> Ints:
        """How many of each one's answers can be checked: those on items that others answered."""
        from crowdtk.metrics.annotators import answers_per_item

        dataset = self.consensus.dataset
        item, annotator = dataset.answered()
        is_shared = answers_per_item(dataset)[item] > 1
        return np.bincount(annotator[is_shared], minlength=len(dataset.annotators))

    def traits(self) -> Mapping[Measure, Estimate]:
        """Further figures on each annotator, such as a rater's bias."""
        return {}

    def tendencies(self, people: Sequence[Profile]) -> Sequence[Sequence[str]] | None:
        """For each of those profiles, a word or two for each trait in which they stand apart."""
        return None

    def spam_evidence(self, people: Sequence[Profile]) -> Sequence[Sequence[str]]:
        """For each of those profiles, why they seem not to do the task; nothing for most."""
        return surely_poor(people, self.measure, guessing=[0.0] * len(people))

    def changes(self, vote: Any) -> Ints:
        """[items] How many labels of the consensus differ from those of the plain vote."""
        ours, voted = (
            [answer.value and answer.value.content() for answer in each.answers()]
            for each in (self.consensus, vote)
        )
        return np.array([one != other for one, other in zip(ours, voted, strict=True)], np.int64)

    def sections(self) -> Sequence["Section"]:
        """What the task adds to the report, in all its forms."""
        return ()


class Mention(NamedTuple):
    """A range of sites that a ruling on a phrase would settle."""

    start: int
    end: int
    labels: Sequence[int]  # the rulings that the consensus meets already; NOTHING is "no span"
    replaced: Sequence[int] = ()  # the labels of the consensus that go, as indices into `chosen`


class LabelAssessment(Assessment):
    """That of a task whose answers put labels on items or tokens, and that has an `Editor`.

    Its report also has confusion maps, disputed phrases, and items to review behind every count.
    """

    editor: Editor
    noun: str  # for one label in an answer, such as "span"

    @property
    @abstractmethod
    def comparison(self) -> "MarkComparison":
        """Each label that an annotator gave or missed, beside that of the consensus."""

    @property
    @abstractmethod
    def chosen(self) -> Spans:
        """The labels of the consensus, as ranges of sites in ascending order."""

    @property
    @abstractmethod
    def site_confidence(self) -> Floats: ...

    @abstractmethod
    def disputes(self, most: int) -> Sequence["Dispute"]:
        """The phrases on which annotators disagree most."""

    @abstractmethod
    def reach(self, phrases: Sequence[str], words: "WordSettings") -> Sequence[Sequence[Mention]]:
        """For each phrase, what `aggregate` changes if an expert rules on it.

        It is empty where the task takes no rulings.
        """

    def belief(self, item: int) -> Sequence[tuple[int, float]] | Figure:
        """The item's likeliest labels with their probabilities, or its value on the scale."""
        return ()

    def unseen(self, answer: int) -> tuple[int, ...]:
        """The positions of the tokens at which that answer's silence is no vote."""
        return ()


# From the task's own kind of data set, whose panel is declared.
Agreement = Callable[[Any], Crowd]
