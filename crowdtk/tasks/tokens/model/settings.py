"""Sembler's settings. configs/sembler-paper.yaml gives the values that make the paper's model."""

from dataclasses import dataclass
from typing import Literal

from crowdtk.settings import setting
from crowdtk.text.features import DEFAULT_TEMPLATES, parse_template


@dataclass(frozen=True)
class SemblerSettings:
    """A CRF over the text, times a model of each annotator, fitted by EM."""

    templates: tuple[str, ...] = setting(
        DEFAULT_TEMPLATES,
        "Token features: word, lower, shape, prefixN or suffixN at an [offset], joined by |.",
    )
    min_count: int = setting(2, "Leave out the features that occur less often than this.", least=1)
    penalty: float = setting(2.0, "The L2 penalty on the CRF's weights.", above=0)
    folds: int = setting(
        4,
        "Each sentence's prior comes from a CRF trained on the other folds, so that it cannot "
        "echo the sentence's own votes. 1 trains on everything, as the paper does.",
        least=1,
        most=20,
    )
    pool_mentions: bool | None = setting(
        None, "Tell the CRF how each word's other mentions are labelled. If null, only auto does."
    )
    transitions: bool = setting(True, "Learn which label follows which.")
    touching: float = setting(
        1.0,
        "The log odds against a span that begins where another of its type ends.",
        least=0,
        most=50,
        only="spans",
    )

    annotators: Literal["moves", "confusion"] = setting(
        "moves",
        "moves: judge where annotators begin, continue and end spans, and judge the type once per "
        "span. confusion: the paper's confusion matrix over tags, which plain tags always use.",
    )
    silence: Literal["learned", "against", "abstain"] = setting(
        "learned",
        "What an O says. learned: the votes show how often each annotator misses each type, and so "
        "how far their silence means no. against: it means no in the vote that the fit starts "
        "from, for every type that `covers` allows. "
        "abstain: it means that the annotator does not know, as it does for rules.",
    )
    shrinkage: float = setting(
        4.0, "The pseudo-votes that draw each annotator toward the whole crowd.", least=0
    )
    smoothing: float = setting(
        0.001, "The pseudo-votes in each cell of a confusion matrix.", above=0
    )
    correlation: float = setting(
        0.25,
        "How far annotators share mistakes: n votes count as n / (1 + correlation * (n - 1)). "
        "At 0, near-copies are not looked for either.",
        least=0,
        most=1,
    )
    one_coin: float = setting(
        0.5,
        "How far a confusion matrix over tags gives way to a single accuracy per annotator. This "
        "keeps a rare tag from coming to mean that a token is contested.",
        least=0,
        most=1,
    )
    anchor: float = setting(
        6.0,
        "The log odds that a unanimous vote adds to its label in a tiny corpus. They fade as the "
        "corpus grows. 0 leaves everything to the model.",
        least=0,
        most=50,
    )
    min_votes: int = setting(
        0,
        "The paper's pruning: a token's candidates are the labels with this many votes, or else "
        "those with the most. 0 keeps all.",
        least=0,
    )

    iterations: int | None = setting(
        None,
        "The most rounds of EM. If null, they are 2 for sembler and 4 for auto.",
        least=1,
        most=10**6,
    )
    tolerance: float = setting(
        1e-4, "Stop when the objective's relative change is below this.", least=0
    )
    crf_steps: int = setting(6, "The steps of L-BFGS on the CRF per round.", least=1, most=10**6)
    annotator_steps: int = setting(
        2, "The updates of the annotator model per round.", least=1, most=1000
    )
    fit_tokens: int = setting(
        2_000_000,
        "A larger corpus is fitted on a sample of this many tokens (fewer with over 16 tags), and "
        "then labelled in batches.",
        least=1,
    )

    decode: Literal["spans", "path", "crf"] = setting(
        "spans",
        "spans: keep the spans likelier than `threshold`, or each token's likeliest plain tag. "
        "path: the likeliest sequence. crf: the CRF alone relabels the text, as in the paper.",
    )
    threshold: float | None = setting(
        None,
        "The least confidence of a span under `decode: spans`. Raise it for precision, and lower "
        "it for recall. Unset, the fit chooses the one with the best expected F1.",
        least=0.01,
        most=1,
        only="spans",
    )
    calibrate: bool = setting(
        True,
        "Lower the confidences as far as annotators share mistakes, and recalibrate them on the "
        "experts' answers.",
    )

    @property
    def rounds(self) -> int:
        return self.iterations or 2

    def __post_init__(self) -> None:
        for template in self.templates:
            parse_template(template)
