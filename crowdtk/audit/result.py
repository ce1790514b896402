"""What an audit found about one question."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from crowdtk.data.consensus import DECIMALS
from crowdtk.tasks.interface.scoring import Quantity


class Figure(NamedTuple):
    """An estimate for the whole data set, with its 95% interval."""

    value: float
    interval: tuple[float, float]


class AnnotatorFigure(NamedTuple):
    """One annotator's accuracy, F1 or error, from the sampled items that they answered."""

    value: float
    interval: tuple[float, float]
    checked: int


class CurvePoint(NamedTuple):
    """The quality of the items that one `--min-confidence` accepts. Each interval stands alone."""

    min_confidence: float
    share: float  # of the data set's items that are accepted
    checked: int  # of the accepted items that are in the sample
    value: float
    interval: tuple[float, float]


class Cut(NamedTuple):
    """A `--min-confidence` at which the accepted items meet the target, with 95% assurance."""

    min_confidence: float
    items: int
    to_review: int


class Verdict(NamedTuple):
    """The alternative annotator test of one candidate."""

    winning_rate: float
    advantage_probability: float
    passed: bool
    people: int  # who had enough items to be tested
    epsilon: float


class Standing(NamedTuple):
    """One group's figures, which are None if too few of its items were checked."""

    items: int
    checked: int
    rank: int | None
    rank_interval: tuple[int, int] | None
    figures: Mapping[Quantity, Figure | None]  # the main figure comes last
    difference: Mapping[Quantity, Figure | None]  # from the group that is `versus`

    def to_dict(self) -> dict[str, Any]:
        found: dict[str, Any] = {"items": self.items, "checked": self.checked}
        found |= {"too_few": self.rank is None}
        found |= {"rank": self.rank, "rank_interval": self.rank_interval}
        difference = {"difference": by_field(self.difference)} if self.difference else {}
        return found | by_field(self.figures) | difference


class Leaderboard(NamedTuple):
    """The figures of the groups into which the column `by` divides the items."""

    by: str
    paired_by: str | None
    ranked_by: Quantity
    versus: str | None
    standings: Mapping[str, Standing]  # from the first rank down

    def to_dict(self) -> dict[str, Any]:
        groups = {name: each.to_dict() for name, each in self.standings.items()}
        found = {"by": self.by, "paired_by": self.paired_by, "ranked_by": self.ranked_by.path}
        return {**found, "versus": self.versus, "groups": groups}


@dataclass(frozen=True)
class Audit:
    """`figures` is empty where there was no sample, and only candidates were tested."""

    question: str | None
    items: int  # in the data set
    metric: str = ""  # the name of the main figure
    sample: int = 0  # the random items that an expert answered
    set_apart: int = 0  # the expert's other items, such as those of a review queue
    is_random: bool = True  # False where the sample doesn't look it, so that no figure holds
    figures: Mapping[str, Figure] = field(default_factory=dict)  # `metric` comes first
    unchecked: Figure | None = None  # `metric` without the items that a trusted expert settled
    right_answer: str = ""  # what `accuracy` counts, where it is not the main figure
    quantities: Mapping[Quantity, Figure] = field(default_factory=dict)  # their true values
    in_consensus: Mapping[str, float] = field(default_factory=dict)  # its own shares or counts
    annotators: Mapping[str, AnnotatorFigure] = field(default_factory=dict)
    curve: tuple[CurvePoint, ...] = ()  # from the most confident items to all of them
    target: float | None = None
    accepted: Cut | None = None
    more_answers: int | None = None  # that might vouch for a cut, where none is
    candidates: Mapping[str, Verdict] = field(default_factory=dict)
    leaderboard: Leaderboard | None = None
    notes: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """What `audit --json` prints."""
        found: dict[str, Any] = {} if self.question is None else {"question": self.question}
        found["items"] = self.items
        if self.figures:
            found |= {"metric": self.metric, "sample": self.sample, "set_apart": self.set_apart}
            found |= {"random": self.is_random, **self.figures}
        if self.unchecked is not None:
            found["unchecked"] = self.unchecked
        found |= by_field(self.quantities)
        for name in ("in_consensus", "annotators", "curve", "candidates"):
            if getattr(self, name):
                found[name] = getattr(self, name)
        if self.leaderboard is not None:
            found |= self.leaderboard.to_dict()
        if self.target is not None:
            found |= {"target": self.target, "accepted": self.accepted}
            found["more_answers"] = self.more_answers
        plain: dict[str, Any] = as_json(found | {"notes": self.notes})
        return plain


def by_field(figures: Mapping[Quantity, Figure | None]) -> dict[str, Any]:
    """The figures as they stand in the JSON, with those of labels in one object."""
    found: dict[str, Any] = {}
    for quantity, known in figures.items():
        figure = known or {"value": None, "interval": None}
        if quantity.label is None:
            found[quantity.field] = figure
        else:
            found.setdefault(quantity.field, {})[quantity.label] = figure
    return found


def as_json(value: Any) -> Any:
    """With dicts and lists for tuples, and numbers rounded as they are written."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {key: as_json(each) for key, each in value.items()}
    if isinstance(value, tuple):
        return list(map(as_json, value))
    return round(value, DECIMALS) if isinstance(value, float) else value
