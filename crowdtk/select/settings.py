"""The `select` section of a config."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from crowdtk.errors import UsageError
from crowdtk.settings import setting

Strategy = Literal["gain", "paper", "even", "random"]
Kind = Literal["items", "words", "proportions"]

DEFAULT_BATCH = 10
_MOST_COST = 1e12


@dataclass(frozen=True)
class Costs:
    """Prices in any one unit, such as cents or seconds."""

    item: float = setting(1.0, "The price of labelling one item.", least=0, most=_MOST_COST)
    token: float = setting(0.0, "What each token or word adds to that.", least=0, most=_MOST_COST)
    word: float = setting(1.0, "The price of labelling a word or phrase.", above=0, most=_MOST_COST)
    proportion: float = setting(
        1.0, "The price of estimating a label's share.", above=0, most=_MOST_COST
    )

    def __post_init__(self) -> None:
        if not self.item and not self.token:
            raise UsageError("an item would cost nothing", "raise costs.item or costs.token")


@dataclass(frozen=True)
class Terms:
    """What one annotator charges and can take."""

    rate: float = setting(1.0, "Multiplies the cost of each question.", above=0, most=_MOST_COST)
    capacity: int | None = setting(None, "Their own limit, in place of `select.capacity`.", least=0)


@dataclass(frozen=True)
class PaperSettings:
    """The PAN paper's selector."""

    candidates: int = setting(
        25, "The number of random candidates that are scored for every ten requests.", least=10
    )
    samples: int = setting(3, "The number of answers that are drawn for each candidate.", least=1)
    iterations: int = setting(1, "The rounds of updates after each drawn answer.", least=1)


@dataclass(frozen=True)
class ReplaySettings:
    """Buying recorded answers again."""

    strategies: tuple[Strategy, ...] = setting(
        ("gain", "even", "random"), "The strategies to compare."
    )
    steps: int = setting(
        12,
        "The number of growing batches that spend the budget, unless `batch` is set.",
        least=1,
        most=10_000,
    )
    repeats: int | None = setting(
        None,
        "Runs to average. Null is 3, or fewer if they score 5,000 gold items.",
        least=1,
        most=1000,
    )
    expert: str | None = setting(None, "Let the gold play this trusted annotator.")

    def __post_init__(self) -> None:
        if not self.strategies:
            raise UsageError("there is no strategy to replay", "name at least one")


@dataclass(frozen=True)
class SelectSettings:
    """Choosing the next questions, in `active-select` and `replay`."""

    strategy: Strategy = setting(
        "gain",
        "With gain, the requests that should remove the most errors for their cost come first. "
        "paper uses the PAN paper's sampled utility, even prefers the items with the fewest "
        "answers, and random chooses blindly.",
    )
    batch: int | None = setting(
        None, f"The most requests at once. Null is {DEFAULT_BATCH}, or what a budget buys.", least=1
    )
    budget: float | None = setting(None, "The most that all requests may cost.", least=0)
    ask: tuple[Kind, ...] = setting(
        (),
        "The kinds of question. Empty means items, with words if the method can use them, and "
        "proportions under the paper's strategy.",
    )
    items: tuple[str, ...] = setting((), "Ask only about these items.")
    available: tuple[str, ...] = setting((), "Ask only these annotators, who may be new.")
    capacity: int | None = setting(None, "The most requests for any one annotator.", least=0)
    costs: Costs = setting(Costs(), "What each kind of question costs.")
    annotators: Mapping[str, Terms] = setting(
        {},
        "The rates and capacities of single annotators, as in `{expert: {rate: 8, capacity: 20}}`.",
    )
    paper: PaperSettings = setting(PaperSettings(), "For the strategy `paper`.")
    replay: ReplaySettings = setting(ReplaySettings(), "For `replay`.")
