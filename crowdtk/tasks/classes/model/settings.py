"""The settings of the default model for classes."""

from dataclasses import dataclass

from crowdtk.settings import setting

ERROR_CORRELATION = 0.3  # between two annotators' errors on one item


@dataclass(frozen=True)
class ClassSettings:
    """The default model for classes."""

    text: bool = setting(True, "Learn a prior from the items' texts. Word labels count either way.")
    text_overrules: bool | None = setting(
        None,
        "Let the text and word labels overrule votes even where hardly any item has two. "
        "Null does so where several annotators often contradict a sure classifier.",
    )
    error_correlation: float = setting(
        ERROR_CORRELATION,
        "How alike the errors on one item are. Lower makes probabilities bolder; 0 suits "
        "annotators who are truly independent.",
        least=0,
        most=1,
    )
    contested_items: bool = setting(
        True,
        "Also fit a model with clear and contested items, where there are 100 items per label and "
        "different annotators answer different items.",
    )
    iterations: int = setting(20, "The most rounds of EM.", least=1)
