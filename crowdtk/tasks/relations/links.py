"""How likely each marked link is, by the class model, and how likely a kept one must be."""

import re
from dataclasses import replace
from itertools import islice

import numpy as np

from crowdtk.config import Config
from crowdtk.data.corpus import Corpus
from crowdtk.data.evidence import Evidence, Votes
from crowdtk.data.labels import LabelSet
from crowdtk.numeric.arrays import Floats
from crowdtk.tasks import CLASSES
from crowdtk.tasks.classes.data import ClassDataset
from crowdtk.tasks.relations.answer import RELATION, Link
from crowdtk.tasks.relations.data import RelationDataset
from crowdtk.tasks.relations.votes import LinkVotes

_SENTENCE_END = re.compile(r"[.!?]\s|[\n。！？]")
_ANSWERS = LabelSet(("no", "yes"))


def for_classes(config: Config) -> Config:
    """A method that only tags have gives way to the best for classes."""
    if config.run.method in CLASSES.methods:
        return config
    return replace(config, run=replace(config.run, method="auto"))


def probabilities(votes: LinkVotes, dataset: RelationDataset, config: Config) -> Floats:
    """[candidates] The probability of each link, if its spans are right.

    Somebody said yes to every candidate, so on those alone annotators never seem to agree on a no.
    Each candidate therefore has a twin on which its voters all say no, and which stands for the
    links that nobody marked.
    """
    site = np.concatenate([votes.site, votes.site + len(votes)])
    said, annotator = np.pad(votes.yes, (0, len(votes.yes))), np.tile(votes.annotator, 2)
    is_silence = (said == 0) & ~dataset.panel.trusted[annotator]
    names = [f"{dataset.corpus.ids[item]} {link}" for item, link in votes.candidates]
    corpus = Corpus([*names, *(f"{each} unmarked" for each in names)], 2 * _texts(votes, dataset))
    panel, found = replace(dataset.panel, covers={}), []
    for weight in _weights_of_silence(votes) if config.method_for(CLASSES).is_calibrated else [1.0]:
        share = np.tile(votes.share, 2) * np.where(is_silence, weight, 1)
        every = Votes(site, annotator, said, None if (share == 1).all() else share)
        layer = Evidence(_ANSWERS, dataset.annotators, every)
        sites = ClassDataset(corpus, (layer,), anonymous=dataset.anonymous).with_panel(panel)
        found.append(CLASSES.fitting(sites, config).consensus.probabilities()[: len(votes), 1])
    higher: Floats = np.max(found, axis=0)
    return higher


def _weights_of_silence(votes: LinkVotes) -> list[float]:
    """The class model takes a crowd to err both ways alike, but it misses more than it invents.

    Where silences outnumber marks, the votes cannot tell whether the links are false or are hard
    to find. So a second fit scales the silences down until both sides weigh the same, and each
    link gets the benefit of the doubt.
    """
    marks = float(votes.support.sum())
    silences = float(votes.voters.sum()) - marks
    return [1.0, marks / silences] if silences > marks else [1.0]


def _texts(votes: LinkVotes, dataset: RelationDataset) -> list[str]:
    """[candidates] A word for each trait, from which the class model learns what is plausible."""
    traits = [_traits(link, dataset.corpus.text(item) or "") for item, link in votes.candidates]
    distinct = sorted({each for own in traits for each in own})
    word = {trait: f"t{number:x}x" for number, trait in enumerate(distinct)}
    return [" ".join(map(word.__getitem__, own)) for own in traits]


def _traits(link: Link, text: str) -> list[str]:
    """The types that it joins, and for a relation its direction and how far apart its ends are."""
    traits: list[object] = [(link.title, *(each.label for each in link.ends))]
    if len(link.ends) == RELATION:
        head, tail = link.ends
        start, end = min(head.end, tail.end), max(head.start, tail.start)
        scale = max(end - start, 0).bit_length()
        sentences = len(list(islice(_SENTENCE_END.finditer(text, start, end), 2)))
        traits += [(link.name, head < tail), scale, ("scale", scale // 2), ("sentences", sentences)]
    return list(map(repr, traits))


def least_for_best_f1(chance: Floats, support: Floats) -> float:
    """The least chance at which keeping a link raises the expected F1, which is half that F1.

    The true links that everyone missed count too. Their number follows from those that were found
    once and twice (Chao 1987).
    """
    once, twice = (chance[np.ceil(support.round(6)) == times].sum() for times in (1, 2))
    missed = min(once**2 / (2 * twice + 1), chance.sum())
    hits = np.cumsum(np.sort(chance)[::-1])
    return float((hits / (np.arange(1, len(hits) + 1) + hits[-1] + missed)).max())
