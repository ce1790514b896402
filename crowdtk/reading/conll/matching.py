"""Which sentences of a document's copies are the same, though tokens and breaks may differ."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby, pairwise

import numpy as np

from crowdtk.data.answers import Answer
from crowdtk.numeric.arrays import Ints, offsets
from crowdtk.reading.conll.copies import Copy
from crowdtk.tasks.tokens.answer import Tags
from crowdtk.text.alignment import is_similar, matched, reference_of, squeezed

MAX_HOLDERS = 8  # copies remembered for a phrase
# A sentence is found in another copy if this share of its characters is, this close together.
MIN_FOUND, MIN_DENSITY = 0.5, 0.7
CONVINCING_CHARACTERS = 24

Numbered = list[tuple[int, Answer]]


def match(copies: list[Copy]) -> Iterator[tuple[Copy, Numbered]]:
    """Each copy's sentences, cut and numbered as in the most common copy, which comes first.

    A sentence that no earlier copy has gets the next number.
    """
    tokens = reference_of([copy.tokens for copy in copies])
    cuts = Counter(copy.lengths for copy in copies if copy.tokens == tokens)
    lengths = min(cuts, key=lambda each: (-cuts[each], -len(each), each))
    pool = _Pool()
    for copy in sorted(copies, key=lambda each: (each.tokens, each.lengths) != (tokens, lengths)):
        yield copy, pool.place(copy)


class _Pool:
    """The sentences met so far, as text without spaces."""

    def __init__(self) -> None:
        self.texts: list[str] = []
        self.numbers: dict[str, list[int]] = defaultdict(list)
        self.of_copy: list[list[int]] = []
        self.holders: dict[int, list[int]] = defaultdict(list)

    def place(self, copy: Copy) -> Numbered:
        placed: Numbered = []
        unplaced: list[Answer] = []
        times: Counter[str] = Counter()
        for sentence in copy.sentences:
            text = squeezed(sentence.tokens or ())
            if times[text] < len(known := self.numbers.get(text, ())):
                placed.append((known[times[text]], sentence))
                times[text] += 1
            else:
                unplaced.append(sentence)
        taken = {number for number, _ in placed}
        free = [number for number in self._closest(copy) if number not in taken]
        found, new = _recut(unplaced, [self.texts[number] for number in free])
        placed += [(free[position], sentence) for position, sentence in found]
        for sentence in new:
            self.texts.append(squeezed(sentence.tokens or ()))
            self.numbers[self.texts[-1]].append(len(self.texts) - 1)
            placed.append((len(self.texts) - 1, sentence))
        placed.sort(key=lambda each: each[0])
        self.of_copy.append([number for number, _ in placed])
        return placed

    def _closest(self, copy: Copy) -> list[int]:
        """The sentences of the first copy, unless another has far more of this one's phrases."""
        shared: Counter[int] = Counter({0: 0})
        for phrase in copy.phrases():
            shared.update(holders := self.holders[phrase])
            if len(holders) < MAX_HOLDERS:
                holders.append(len(self.of_copy))
        most = max(shared.values())
        closest = min(number for number, count in shared.items() if 2 * count >= most)
        return self.of_copy[closest] if self.of_copy else []


def _recut(sentences: list[Answer], texts: list[str]) -> tuple[Numbered, list[Answer]]:
    """The pieces of `sentences` that lie in each of `texts`, and the sentences found in none."""
    if not sentences or not texts:
        return [], sentences
    own = [squeezed(each.tokens or ()) for each in sentences]
    here, there = matched("".join(own), "".join(texts))
    starts = offsets(np.array(list(map(len, own))))
    text_of = np.searchsorted(offsets(np.array(list(map(len, texts)))), there, "right") - 1
    tokens: list[tuple[int, Answer, int]] = []
    new = []
    for index, (first, last) in enumerate(pairwise(np.searchsorted(here, starts).tolist())):
        sentence = sentences[index]
        if last > first and _is_found(own[index], there[first:last], texts[text_of[first]]):
            owners = _owners(sentence, here[first:last] - starts[index], text_of[first:last])
            tokens += [(owner, sentence, at) for at, owner in enumerate(owners)]
        else:
            new.append(sentence)
    groups = groupby(tokens, lambda each: each[0])
    return [(owner, _joined(list(group))) for owner, group in groups], new


def _is_found(sentence: str, positions: Ints, text: str) -> bool:
    """`positions` are where its characters were found, from within `text` on."""
    common, extent = len(positions), int(positions[-1] + 1 - positions[0])
    if common < MIN_FOUND * len(sentence) or common < MIN_DENSITY * extent:
        return False
    is_edge = text.startswith(sentence) or text.endswith(sentence)
    return common >= CONVINCING_CHARACTERS or is_edge or is_similar(sentence, text)


def _owners(sentence: Answer, found: Ints, text_of: Ints) -> list[int]:
    """Each token goes with its first character that was found, or else with the next one."""
    starts = offsets(np.array([len(squeezed([each])) for each in sentence.tokens or ()]))[:-1]
    owners: list[int] = text_of[np.searchsorted(found, starts).clip(max=len(found) - 1)].tolist()
    return owners


def _joined(tokens: list[tuple[int, Answer, int]]) -> Answer:
    _, first, skipped = tokens[0]
    source = first.source and first.source._replace(line=(first.source.line or 0) + skipped)
    words = [(sentence.tokens or ())[at] for _, sentence, at in tokens]
    tags = [(sentence.value or Tags()).labels()[at] for _, sentence, at in tokens]
    return Answer("", tokens=words, value=Tags(tags), source=source)
