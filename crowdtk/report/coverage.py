"""Whether silence about a span means "no", also under a method that does not ask."""

from typing import NamedTuple

from crowdtk.metrics.marks import has_spans
from crowdtk.numeric.arrays import Bools
from crowdtk.pipeline import Aggregation
from crowdtk.tasks.tokens.model.batches import in_batches
from crowdtk.tasks.tokens.model.coverage import WEAK_SILENCE, learn_coverage


class SpanCoverage(NamedTuple):
    covered: Bools | None  # [annotators, types]; None where the fit holds it, or there are no spans
    among_rules: bool  # Each annotator knows only a few of the spans, so misses are no fault.


def span_coverage(result: Aggregation) -> SpanCoverage:
    """From the fit, or else from the part of the default model that reads it off the votes."""
    dataset, parameters = result.consensus.dataset, result.fits[0].parameters
    if not (has_spans(dataset) and dataset.label_names):
        return SpanCoverage(None, False)
    if "silence" in parameters:
        return SpanCoverage(None, parameters["silence"] < WEAK_SILENCE)
    first = dataset.layers[0]
    learned = learn_coverage(in_batches(dataset.corpus, first), first, first.family, "learned")
    return SpanCoverage(learned.covered, learned.usual_silence < WEAK_SILENCE)
