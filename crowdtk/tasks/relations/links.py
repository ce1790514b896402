"""How likely each marked link is, by the class model, and how likely a kept one must be."""

from dataclasses import replace

import numpy as np

from crowdtk.config import Config
from crowdtk.data.corpus import Corpus
from crowdtk.data.evidence import Evidence, Votes
from crowdtk.data.labels import LabelSet
from crowdtk.numeric.arrays import Floats
from crowdtk.tasks import CLASSES
from crowdtk.tasks.classes.data import ClassDataset
from crowdtk.tasks.relations.data import RelationDataset
from crowdtk.tasks.relations.votes import LinkVotes

UNMARKED = 1  # sites on which everyone says no, for each candidate
_ANSWERS = LabelSet(("no", "yes"))


def for_classes(config: Config) -> Config:
    """A method that only tags have gives way to the best for classes."""
    if config.run.method in CLASSES.methods:
        return config
    return replace(config, run=replace(config.run, method="auto"))


def probabilities(votes: LinkVotes, dataset: RelationDataset, config: Config) -> Floats:
    """[candidates] The probability of each link, if its spans are right.

    Somebody said yes to every candidate. On those alone, annotators seem to invent as readily as
    they miss, and never to agree on a no. So the model also gets sites that stand for the links
    that nobody marked, with the same voters as the candidates.
    """
    copies = 1 + UNMARKED
    site = (votes.site + len(votes) * np.arange(copies)[:, None]).ravel().astype(np.int32)
    said = np.pad(votes.yes, (0, len(site) - len(votes.yes)))
    share = None if (votes.share == 1).all() else np.tile(votes.share, copies)
    every = Votes(site, np.tile(votes.annotator, copies), said, share)
    corpus = Corpus(list(map(str, range(copies * len(votes)))))
    evidence = Evidence(_ANSWERS, dataset.annotators, every)
    sites = ClassDataset(corpus, (evidence,), anonymous=dataset.anonymous)
    result = CLASSES.fitting(sites.with_panel(replace(dataset.panel, covers={})), config)
    return result.consensus.probabilities()[: len(votes), 1]


def least_for_best_f1(chance: Floats, support: Floats) -> float:
    """The least chance at which keeping a link raises the expected F1, which is half that F1.

    The true links that everyone missed count too. Their number follows from those that were found
    once and twice (Chao 1987).
    """
    once, twice = (chance[np.ceil(support.round(6)) == times].sum() for times in (1, 2))
    missed = min(once**2 / (2 * twice + 1), chance.sum())
    hits = np.cumsum(np.sort(chance)[::-1])
    return float((hits / (np.arange(1, len(hits) + 1) + hits[-1] + missed)).max())
