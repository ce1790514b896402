"""The settings of the default model for classes."""

from dataclasses import dataclass

from crowdtk.settings import setting


@dataclass(frozen=True)
class ClassSettings:
    """The default model for classes."""

    text: bool = setting(True, "Learn a prior from the items' texts. Word labels count either way.")
    text_overrules: bool | None = setting(
        None,
        "Let the text and word labels overrule an item's only vote. Null does so as far as items "
        "with a second opinion show that the annotators make mistakes.",
    )
    error_correlation: float = setting(
        0.3,
        "How alike the errors on one item are. Lower makes probabilities bolder; 0 suits "
        "annotators who are truly independent.",
        least=0,
        most=1,
    )
    contested_items: bool = setting(
        True, "Discount annotators who go wrong on the same items, even if no group declares them."
    )
    iterations: int = setting(20, "The most steps in each round of the fit.", least=1)
