"""The joined items as a corpus. Text stands in for missing tokens, and tokens for missing text."""

import numpy as np

from crowdtk.data.corpus import Corpus, Tokens
from crowdtk.data.items import Items, ItemVersions
from crowdtk.data.table_columns import Numbering
from crowdtk.numeric.arrays import offsets, ranges
from crowdtk.text.tokens import tokenise


def document_corpus(versions: ItemVersions, items: Items) -> Corpus:
    texts = items.texts
    if len(versions.word):
        texts = list(texts)
        for item, version in enumerate(items.token_version.tolist()):
            if texts[item] is None and (own := versions.tokens_of(version)) is not None:
                texts[item] = " ".join(own)
    return Corpus(items.ids, _if_any(texts))


def token_corpus(versions: ItemVersions, items: Items) -> Corpus:
    first, word = versions.first_token[items.token_version], versions.word
    count, words = versions.token_count[items.token_version], versions.words
    if len(missing := np.flatnonzero(count < 0)):
        found, names = tokenise([items.texts[item] or "" for item in missing.tolist()]), Numbering()
        first[missing], count[missing] = len(word) + found.starts[:-1], np.diff(found.starts)
        names.numbers(words)
        word, words = np.concatenate([word, names.numbers(found.words)[found.word]]), list(names)
    starts = offsets(count)
    if starts[-1] != len(word) or (starts[:-1] != first).any():
        word = word[ranges(first, first + count)]
    return Corpus(items.ids, _if_any(items.texts), Tokens(words, word, starts))


def _if_any(texts: list[str | None]) -> list[str | None] | None:
    return None if texts.count(None) == len(texts) else texts
