"""How far annotators agree: overall, on each label and in each pair, with 95% intervals."""

from typing import Any

import numpy as np

from crowdtk.data.dataset import Dataset
from crowdtk.metrics.agreement.bootstrap import Bootstrap
from crowdtk.metrics.agreement.nominal import Codings
from crowdtk.metrics.agreement.pairs import PairMeasure, pairwise
from crowdtk.metrics.agreement.ratings import Scores
from crowdtk.metrics.annotators import DECIMALS
from crowdtk.metrics.marks import MarkVotes, has_spans
from crowdtk.numeric.arrays import Ints
from crowdtk.tasks import RATINGS


def agreement(
    dataset: Dataset,
    mark_votes: MarkVotes | None,
    paired: Ints,
    resamples: int,
    rng: np.random.Generator,
) -> dict[str, Any]:
    """The figures overall, by label, by document and for each pair of the annotators in `paired`.

    Raw agreement, the alphas, Fleiss' kappa and the intraclass correlations use every site with two
    votes or more. Cohen's and the weighted kappa and span F1 are means over the pairs.
    """
    bootstrap, sites = Bootstrap.of(dataset.corpus, resamples, rng), Codings.of_sites(dataset)
    compared, names = sites, dataset.label_names
    measures = {"cohen_kappa": PairMeasure(sites.votes, sites.cohen_kappa, True)}
    with np.errstate(invalid="ignore", divide="ignore"):  # An undefined figure is NaN, then None.
        series = sites.among_all(bootstrap)
        if dataset.task is RATINGS:
            scores = Scores(sites.votes, np.array(dataset.layers[0].labels.values, np.float64))
            series = {name: each[:, -1:] for name, each in series.items() if name != "fleiss_kappa"}
            series, names = scores.among_all(bootstrap) | series, ()
            measures = {"weighted_kappa": PairMeasure(sites.votes, scores.weighted_kappa, True)}
        elif mark_votes is not None and has_spans(dataset):
            compared = Codings.of_spans(dataset, mark_votes)
            measures["span_f1"] = PairMeasure(compared.votes, compared.f1, False)
        means, pairs = pairwise(sites, measures, paired, bootstrap, len(names))
        documents = _documents(dataset, compared) if dataset.task.is_sequence else []
    shared = sites.item[sites.voters > 1]
    figures = {name: bootstrap.figures(each, shared) for name, each in (series | means).items()}
    return {
        "overall": {name: each[-1] for name, each in figures.items()},
        "labels": [
            {"label": label} | {name: each[index] for name, each in figures.items()}
            for index, label in enumerate(names)
        ],
        "pairs": [
            pair | {"annotators": [dataset.annotators[each] for each in pair["annotators"]]}
            for pair in pairs
        ],
        "documents": documents,
    }


def _documents(dataset: Dataset, compared: Codings) -> list[dict[str, Any]]:
    """Every document on which there is something to compare, the least agreed first."""
    ids = dataset.corpus.ids
    value = compared.by_item(len(ids)).round(DECIMALS)
    answers = np.bincount(dataset.answered()[0], minlength=len(ids))
    order = np.lexsort((-answers, value))[: np.isfinite(value).sum()]
    return [
        {"item": ids[item], "answers": int(answers[item]), "agreement": float(value[item])}
        for item in order.tolist()
    ]
