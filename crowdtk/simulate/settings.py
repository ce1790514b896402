"""What a simulated crowd is like."""

from dataclasses import dataclass

from crowdtk.errors import UsageError
from crowdtk.settings import setting

MAX_ANNOTATORS = 1_000_000
DEFAULT_ANNOTATORS = 5
REAL_DIFFICULTY = 0.5  # about where a vote gains as much from a simulated crowd as from a real one


@dataclass(frozen=True)
class SpanErrors:
    """What becomes of a span that is not marked rightly. The first four are relative weights."""

    ignore: float = setting(1.0, "The span is left unmarked.", least=0)
    boundary: float = setting(1.0, "The span gains or loses one token at one end.", least=0)
    split: float = setting(1.0, "The span is cut into two adjacent spans.", least=0)
    type: float = setting(0.0, "The span is given another type.", least=0)
    spurious: float = setting(
        0.0, "The number of spans that are invented for each such mistake.", least=0, most=100
    )
    redraw: bool = setting(
        False,
        "Replace a boundary move that cannot happen, such as losing a span's only token, by "
        "another. Otherwise that span stays right.",
    )

    def __post_init__(self) -> None:
        if not self.ignore + self.boundary + self.split + self.type:
            raise UsageError("every kind of span error has weight 0", "give one of them a weight")


@dataclass(frozen=True)
class SimulateSettings:
    """How `simulate` turns gold into a crowd."""

    annotators: int | None = setting(
        None,
        f"The size of the crowd. If null, it is {DEFAULT_ANNOTATORS}, or one for each of several "
        "expertise values, or as many as the `like` model has.",
        least=1,
        most=MAX_ANNOTATORS,
    )
    expertise: tuple[float, ...] = setting(
        (0.7,),
        "The chance of a right label, span or grade. Annotators take several values in turn.",
        least=0,
        most=1,
    )
    per_item: float | None = setting(
        None,
        "The mean number of annotators on an item. If null, it is all of them, or 5 with `like`.",
        above=0,
    )
    sample: int | None = setting(None, "Use this many gold items, chosen at random.", least=1)
    copies: int = setting(1, "Repeat the items under new ids, to try a larger job.", least=1)
    like: str | None = setting(
        None, "A saved model, whose annotators' skills, errors and workloads the crowd takes."
    )

    skill_spread: float = setting(
        0.0, "The standard deviation of annotators' log odds of being right.", least=0, most=10
    )
    workload_spread: float = setting(
        0.0, "The standard deviation of their log workloads; needs per_item.", least=0, most=10
    )
    spammers: float = setting(0.0, "The share who answer without reading.", least=0, most=1)
    adversaries: float = setting(0.0, "The share who are wrong on purpose.", least=0, most=1)
    bias: float = setting(
        0.0,
        "The share of wrong classes or tags that are the annotator's favourite. For ratings, the "
        "standard deviation of the raters' biases, in standard deviations of the gold.",
        least=0,
        most=1,
    )
    shared_errors: float = setting(
        0.0,
        "The share of decisions that follow the crowd's common reading, right or wrong.",
        least=0,
        most=1,
    )
    difficulty: float | None = setting(
        None,
        "How much mistakes gather on hard items, from 0 (not at all) to 1. "
        f"If null, it is 0, or {REAL_DIFFICULTY} with `like`.",
        least=0,
        most=1,
    )
    errors: SpanErrors = setting(
        SpanErrors(), "The relative weights of the ways in which a span goes wrong."
    )

    word_labels: int = setting(0, "The number of word labels.", least=0, most=10_000_000)
    word_items: int = setting(5, "A labelled word occurs in at least this many items.", least=1)
    proportions: int = setting(0, "How many annotators estimate each label's share.", least=0)
    measurement_noise: float = setting(
        0.05,
        "The standard deviation of a word label's or proportion's value, times the expertise.",
        least=0,
    )

    def __post_init__(self) -> None:
        if not self.expertise:
            raise UsageError("simulate.expertise is empty", "give a number from 0 to 1")
        if self.spammers + self.adversaries > 1:
            raise UsageError("spammers and adversaries outnumber the crowd", "give shares up to 1")
