"""Which annotators are compared in pairs."""

import numpy as np

from crowdtk.config import Config
from crowdtk.data.dataset import Dataset
from crowdtk.metrics.agreement.bootstrap import Bootstrap
from crowdtk.metrics.agreement.pairs import Pairing
from crowdtk.report.people import is_named
from crowdtk.report.settings import ReportSettings


def pairing(dataset: Dataset, config: Config) -> Pairing:
    settings, annotator = config.section(ReportSettings), dataset.answered()[1]
    answers = np.bincount(annotator, minlength=len(dataset.annotators))
    busiest = np.argsort(-answers, kind="stable")
    named = busiest[(is_named(dataset) & (answers > 0))[busiest]]
    rng = np.random.default_rng(config.run.seed)
    bootstrap = Bootstrap.of(len(dataset.corpus), settings.resamples, rng)
    return Pairing(np.sort(named[: settings.paired]), len(named), bootstrap)
