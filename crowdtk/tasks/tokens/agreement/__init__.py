"""How annotators who tag tokens are compared. Tags that spell spans are compared as spans."""

from crowdtk.data.layers import LayeredDataset
from crowdtk.tasks.interface.agreement import Agreement, Crowd
from crowdtk.tasks.tokens.agreement.spans import SpanCrowd
from crowdtk.tasks.tokens.agreement.tags import TagCrowd


def _crowd(dataset: LayeredDataset) -> Crowd:
    return SpanCrowd(dataset) if dataset.evidence.labels.has_spans else TagCrowd(dataset)


AGREEMENT: Agreement = _crowd
