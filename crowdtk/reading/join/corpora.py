"""The joined items as a corpus. Text stands in for missing tokens, and tokens for missing text."""

import numpy as np

from crowdtk.data.corpus import Corpus, Tokens
from crowdtk.numeric.arrays import offsets, ranges
from crowdtk.reading.join.items import Items
from crowdtk.reading.join.versions import Versions
from crowdtk.text.tokens import tokenise


def item_texts(versions: Versions, items: Items) -> list[str | None]:
    texts = items.texts
    if len(versions.word):
        words, texts = list(versions.words), list(texts)
        for item, version in enumerate(items.token_version.tolist()):
            if texts[item] is None and (own := versions.words_of(version)) is not None:
                texts[item] = " ".join(map(words.__getitem__, own.tolist()))
    return texts


def document_corpus(versions: Versions, items: Items) -> Corpus:
    return Corpus(items.ids, _if_any(item_texts(versions, items)))


def token_corpus(versions: Versions, items: Items) -> Corpus:
    first = versions.first_token.array()[items.token_version].astype(np.int64)
    count = versions.token_count.array()[items.token_version]
    word = versions.word.array()
    if len(missing := np.flatnonzero(count < 0)):
        found = tokenise([items.texts[item] or "" for item in missing.tolist()])
        first[missing], count[missing] = len(word) + found.starts[:-1], np.diff(found.starts)
        word = np.concatenate([word, versions.words.numbers(found.words)[found.word]])
    starts = offsets(count)
    if starts[-1] != len(word) or (starts[:-1] != first).any():
        word = word[ranges(first, first + count)]
    return Corpus(items.ids, _if_any(items.texts), Tokens(list(versions.words), word, starts))


def _if_any(texts: list[str | None]) -> list[str | None] | None:
    return None if texts.count(None) == len(texts) else texts
