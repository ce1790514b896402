"""One item's answers combined word by word, as in ROVER (Fiscus 1997)."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from crowdtk.tasks.text.words import Words

_ROUNDS = 3


class Wording(NamedTuple):
    words: Words
    written: Sequence[str]  # each word as its annotator wrote it


def median_text(start: Wording, answers: Sequence[Wording], weights: Sequence[float]) -> Wording:
    """The text with the least weighted distance to the answers that votes on `start` can reach."""

    def cost(text: Wording) -> float:
        pairs = zip(answers, weights, strict=True)
        return sum(weight * Levenshtein.distance(text.words, each.words) for each, weight in pairs)

    best = start
    for _ in range(_ROUNDS):
        voted = _voted(best, answers, weights)
        if voted.words == best.words or not voted.words or cost(voted) >= cost(best):
            break
        best = voted
    return best


def _voted(text: Wording, answers: Sequence[Wording], weights: Sequence[float]) -> Wording:
    """Each word is replaced or deleted, and each gap filled, where that has the most weight."""
    # A place is a word's position, or a gap's and the number of words already put into it.
    changes: defaultdict[tuple[int, float], defaultdict[int | None, float]]
    changes = defaultdict(lambda: defaultdict(float))
    spelled: dict[tuple[tuple[int, float], int], str] = {}
    for answer, weight in zip(answers, weights, strict=True):
        inserted: defaultdict[int, int] = defaultdict(int)
        for edit in Levenshtein.editops(text.words, answer.words):
            kind, ours, theirs = edit.tag, edit.src_pos, edit.dest_pos
            inserted[ours] += kind == "insert"
            place = ours, inserted[ours] if kind == "insert" else float("inf")
            word = None if kind == "delete" else answer.words[theirs]
            changes[place][word] += weight
            if word is not None:
                spelled.setdefault((place, word), answer.written[theirs])
    chosen = {(at, float("inf")): each for at, each in enumerate(zip(*text, strict=True))}
    for place, options in changes.items():
        word = max(options, key=options.__getitem__)
        if options[word] > sum(weights) - sum(options.values()):
            chosen.pop(place, None)
            if word is not None:
                chosen[place] = word, spelled[place, word]
    kept = [chosen[place] for place in sorted(chosen)]
    return Wording(tuple(word for word, _ in kept), [written for _, written in kept])
