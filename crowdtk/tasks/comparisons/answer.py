"""What a comparison says, and what gold or a leaderboard says of an option."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from crowdtk.data.answers import Record, Value
from crowdtk.tasks.comparisons import COMPARISONS

TIE = "tie"
_MARK = "\0"  # begins a label that is an outcome, and no option


class Form(IntEnum):
    PAIR = 0  # the options are in the order in which they were shown
    RANKING = 1  # options in one tier are tied
    BEST_WORST = 2  # nothing is said of the order within a tier


class Outcome(NamedTuple):
    """How the options of one answer fared."""

    form: Form
    tiers: tuple[int, ...]  # for each option; a lower tier is better

    @property
    def label(self) -> str:
        """As the answer table holds it, after the options."""
        return _MARK + " ".join(map(str, (self.form.value, *self.tiers)))

    @classmethod
    def of_label(cls, label: str) -> "Outcome | None":
        if not label.startswith(_MARK):
            return None
        form, *tiers = map(int, label[1:].split())
        return cls(Form(form), tuple(tiers))


LEFT_WINS, RIGHT_WINS, TIED = (Outcome(Form.PAIR, tiers) for tiers in ((0, 1), (1, 0), (0, 0)))
BEST, MIDDLE, WORST = range(3)  # the tiers of a best-worst answer


@dataclass(frozen=True, slots=True)
class Comparison(Value):
    task = COMPARISONS

    options: tuple[str, ...] = ()
    outcome: Outcome = TIED

    @classmethod
    def of_ranking(cls, tiers: Sequence[Sequence[str]]) -> "Comparison":
        """The best come first."""
        numbers = tuple(at for at, tier in enumerate(filter(None, tiers)) for _ in tier)
        return cls(tuple(each for tier in tiers for each in tier), Outcome(Form.RANKING, numbers))

    @property
    def is_given(self) -> bool:
        return bool(self.options)

    def said(self) -> Record:
        tiers: dict[int, list[str]] = {}
        for option, tier in zip(self.options, self.outcome.tiers, strict=False):
            tiers.setdefault(tier, []).append(option)
        if not tiers:
            return {"winner": None}
        if self.outcome.form is Form.RANKING:
            return {"ranking": [tier if tier[1:] else tier[0] for tier in tiers.values()]}
        if self.outcome.form is Form.BEST_WORST:
            ends = {"best": tiers.get(BEST), "worst": tiers.get(WORST)}
            return {"options": list(self.options)} | {k: own[0] for k, own in ends.items() if own}
        left, right = self.options
        tie = TIE if TIE not in self.options else "tie (neither)"
        return {"left": left, "right": right, "winner": tiers[0][0] if 1 in tiers else tie}

    def content(self) -> tuple[object, ...]:
        return self.options, self.outcome

    def labels(self) -> Sequence[str]:
        return (*self.options, self.outcome.label)

    @property
    def is_plain(self) -> bool:
        return True

    def subject(self) -> str:
        return subject_of(self.options)


def subject_of(options: Sequence[str]) -> str:
    return "\0".join(sorted(options))


@dataclass(frozen=True, slots=True)
class OptionValue(Value):
    """The item of its answer is the option."""

    task = COMPARISONS

    number: float | None = None

    @property
    def is_given(self) -> bool:
        return self.number is not None

    def said(self) -> Record:
        return {"value": self.number}

    def content(self) -> tuple[object, ...]:
        return (self.number,)

    def labels(self) -> Sequence[str]:
        return ()

    def beyond_labels(self) -> object:
        return (self.number,)
