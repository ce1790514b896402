"""Noisy word labels and proportions, as in section 5.2 of the PAN paper."""

from typing import NamedTuple

import numpy as np

from crowdtk.data.dataset import Dataset
from crowdtk.data.evidence import Measurement
from crowdtk.data.layers import LayeredDataset
from crowdtk.errors import UsageError
from crowdtk.numeric.arrays import Floats, Ints, sums
from crowdtk.simulate.crowd import SimulatedCrowd
from crowdtk.simulate.settings import SimulateSettings
from crowdtk.text.matching import Matcher, WordSettings
from crowdtk.text.words import document_words

_LEAST_EXPERTISE = 0.01  # keeps the noise finite
_DECIMALS = 4


class TrueLabels(NamedTuple):
    """What a measurement may name, and the pairs of a site and a name that are true."""

    names: tuple[str, ...]
    site: Ints
    label: Ints


def measurements(
    truth: LayeredDataset,
    true: TrueLabels,
    crowd: SimulatedCrowd,
    settings: SimulateSettings,
    matching: WordSettings,
    rng: np.random.Generator,
) -> list[Measurement]:
    """Each is a true share plus normal noise in inverse proportion to its author's expertise.

    The author, the word and the label of a word label are all drawn uniformly.
    """
    names, site, label = true
    authors, found = crowd.names, []

    def told(who: Ints, share: Floats) -> list[float]:
        spread = settings.measurement_noise / np.maximum(crowd.expertise[who], _LEAST_EXPERTISE)
        value = np.where(crowd.adversary[who], 1 - share, share) + rng.normal(0, spread)
        value = np.where(crowd.spammer[who], rng.random(len(who)), value)
        rounded: list[float] = value.clip(0, 1).round(_DECIMALS).tolist()
        return rounded

    if settings.word_labels:
        from scipy.sparse import csr_array

        words, word, start = _vocabulary(truth, settings.word_items, matching)
        n_sites = truth.corpus.n_sites
        mentions = csr_array((np.ones(len(word)), (word, start)), shape=(len(words), n_sites))
        labelled = csr_array((np.ones(len(site)), (site, label)), shape=(n_sites, len(names)))
        sizes = (len(crowd), len(words), len(names))
        who, asked, about = rng.integers(sizes, size=(settings.word_labels, 3)).T
        share = (mentions @ labelled)[asked, about] / sums(word, len(words))[asked]
        rows = zip(who, asked, about, told(who, np.ravel(share)), strict=True)
        found += [Measurement(authors[a], "word", words[w], names[k], v) for a, w, k, v in rows]
    who, about = np.divmod(
        np.arange(min(settings.proportions, len(crowd)) * len(names)), len(names)
    )
    shares = sums(label, len(names)) / max(len(truth.evidence.votes), 1)
    estimates = zip(who, about, told(who, shares[about]), strict=True)
    return found + [Measurement(authors[a], "proportion", "", names[k], v) for a, k, v in estimates]


def _vocabulary(truth: Dataset, least: int, matching: WordSettings) -> tuple[list[str], Ints, Ints]:
    """The words that occur in `least` items, one for each stem, and their (word, site) mentions."""
    corpus, matcher = truth.corpus, Matcher(truth.corpus, matching)
    tokens = corpus.tokens or document_words(corpus)
    spelling: dict[str, str] = {}
    for index in np.argsort(-sums(tokens.word, len(tokens.words)), kind="stable").tolist():
        if (text := tokens.words[index]).isalpha() and not matcher.is_stop_word(text):
            spelling.setdefault(matcher.normal(text), text)
    words = sorted(spelling.values())
    matches = matcher.match([Measurement("", "word", text, "") for text in words])
    in_item = np.unique(
        matches.group.astype(np.int64) * len(corpus) + corpus.item_of[matches.start]
    )
    common = np.flatnonzero(sums(in_item // len(corpus), len(words))[matches.group_of] >= least)
    if not len(common):
        cause = f"word labels need words that occur in {least} of the gold's texts, and none does"
        raise UsageError(cause, "give gold that has its texts, or lower simulate.word_items")
    word_of = np.full(len(words), -1)
    word_of[matches.group_of[common]] = np.arange(len(common))
    word = word_of[matches.group]
    return [words[index] for index in common], word[word >= 0], matches.start[word >= 0]
