"""What every method returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol

from crowdtk.data.corpus import Corpus
from crowdtk.data.evidence import Evidence
from crowdtk.data.posterior import P
from crowdtk.numeric.arrays import Bools, Floats, Ints
from crowdtk.numeric.convergence import Trace


class Model(Protocol[P]):
    """What a fit learned about text and annotators. Prediction is inference with no votes.

    A model is a frozen dataclass of arrays, strings, numbers, tuples and more such dataclasses,
    so that it can be saved without pickle.
    """

    def infer(self, corpus: Corpus, evidence: Evidence) -> P:
        """Label new items, without a refit.

        The evidence has the fit's labels. Its annotators begin with the fit's; the rest are new.
        """
        ...


@dataclass(frozen=True, eq=False)
class AnnotatorEstimates:
    """What a fit's own annotator model holds, for selection and the report to read."""

    # [annotators] The chance of a right answer; for spans, of marking a true span that they cover.
    accuracy: Floats
    # The probabilities of some annotators' answers: [chosen, true label, given label].
    confusion: Callable[[Ints], Floats] | None = None
    # [annotators, types] Whether the annotator's silence about a type or class counts as a "no".
    coverage: Bools | None = None
    error_correlation: float = 0.0  # between the errors of two annotators on one site
    blocks: tuple[tuple[int, ...], ...] = ()  # undeclared sets of annotators who err together
    # [sites, labels] The marginals before they were flattened for the errors that everyone shares.
    # Against flattened ones, every annotator would look worse than they are.
    untempered: Callable[[], Floats] | None = None


@dataclass(frozen=True, eq=False)
class Fit(Generic[P]):
    """One layer's posterior, and how it was reached."""

    posterior: P
    trace: Trace = field(default_factory=Trace)
    # Builds the model on demand, since only `train` needs one. None where the method learns
    # nothing of the text, and `train` learns from its consensus instead.
    model: Callable[[], Model[P]] | None = None
    notes: tuple[str, ...] = ()  # what the user should be told
    parameters: Mapping[str, Any] = field(default_factory=dict)  # plain data for --metrics
    annotators: AnnotatorEstimates | None = None  # None where the method has no annotator model
