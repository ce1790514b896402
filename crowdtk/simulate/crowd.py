"""Simulated annotators and their true parameters."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from crowdtk.errors import UsageError
from crowdtk.numeric.arrays import Bools, Floats, Ints
from crowdtk.simulate.settings import DEFAULT_ANNOTATORS, SimulateSettings

FAVOURITE_RATE = 0.8  # how often a spammer gives their favourite label; otherwise any


@dataclass(frozen=True, eq=False)
class SimulatedCrowd:
    """Parallel arrays, one row per annotator."""

    expertise: Floats
    workload: Floats  # relative
    spammer: Bools
    adversary: Bools
    favourite: Ints  # the label that a spammer or a biased annotator leans to
    shift: Ints  # an adversary aims at the label this far beyond the true one
    originals: tuple[str, ...] = ()  # whom each one imitates

    def __len__(self) -> int:
        return len(self.expertise)

    @property
    def names(self) -> tuple[str, ...]:
        """In sorted order. They tell every reader, in any format, that the crowd is simulated."""
        digits = len(str(len(self)))
        return tuple(f"simulated{number:0{digits}}" for number in range(1, len(self) + 1))


def new_crowd(
    size: int | None, n_labels: int, settings: SimulateSettings, rng: np.random.Generator
) -> SimulatedCrowd:
    """Honest annotators, as the settings describe them."""
    given = settings.expertise
    size = size or (len(given) if given[1:] else DEFAULT_ANNOTATORS)
    if size < len(given):
        raise UsageError("more expertise values than annotators", "give fewer with --expertise")
    expertise = np.resize(np.array(given, np.float64), size)
    if settings.skill_spread:
        raised = expertise * np.exp(rng.normal(0, settings.skill_spread, size))
        expertise = raised / (raised + (1 - expertise))
    return SimulatedCrowd(
        expertise,
        np.exp(rng.normal(0, settings.workload_spread, size)),
        np.zeros(size, bool),
        np.zeros(size, bool),
        rng.integers(max(n_labels, 1), size=size),
        rng.integers(1, max(n_labels, 2), size=size),
    )


def infiltrated(crowd: SimulatedCrowd, settings: SimulateSettings) -> SimulatedCrowd:
    """The crowd with its last annotators turned into adversaries and then spammers."""
    spammers, adversaries = (
        max(math.floor(share * len(crowd) + 0.5), share > 0)
        for share in (settings.spammers, settings.adversaries)
    )
    from_last = np.arange(len(crowd))[::-1]
    spammer = from_last < spammers
    adversary = ~spammer & (from_last < spammers + adversaries)
    return replace(crowd, spammer=spammer, adversary=adversary)


def spammed(
    given: Ints, n_labels: int, who: Ints, crowd: SimulatedCrowd, rng: np.random.Generator
) -> Ints:
    """The labels, with the spammers' replaced by their favourite or by any."""
    blind = np.flatnonzero(crowd.spammer[who])
    favoured = rng.random(len(blind)) < FAVOURITE_RATE
    favourite = crowd.favourite[who[blind]]
    given[blind] = np.where(favoured, favourite, rng.integers(n_labels, size=len(blind)))
    return given


def as_plain(parameters: Floats) -> Any:
    return parameters.round(6).tolist()
