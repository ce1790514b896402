import numpy as np

from crowdtk.config import load_config
from crowdtk.data.posterior import Posterior
from crowdtk.models.fit import Fit
from crowdtk.pipeline import Aggregation
from crowdtk.select.market import Market
from crowdtk.select.plan import plan
from crowdtk.select.selector import Selector
from crowdtk.tasks.spans.data import SpanConsensus
from tests.records import read_records


def test_of_two_layers_variants_of_a_span_the_guess_is_the_likelier():
    nested = [[0, 5, "X"], [0, 1, "Y"]]
    vote = {"item": "d", "annotator": "ann", "text": "a b c", "spans": nested}
    dataset = read_records([vote]).dataset

    def layer(best, confidence):
        known = np.ones(3, bool)
        return Posterior(np.eye(5)[best], np.array(best), known, None, np.array([confidence]))

    consensus = SpanConsensus(dataset, (layer([1, 2, 2], 0.9), layer([1, 0, 0], 0.4)))
    config = load_config(flags={"select": {"available": ["bo"], "ask": "items"}})
    result = Aggregation(consensus, tuple(map(Fit, consensus.posteriors)), ())
    (request,) = plan(Selector(Market(dataset, config)), result).requests
    assert request["guess"] == [{"start": 0, "end": 5, "label": "X"}]
