"""Ranges of tokens as short texts to quote."""

from itertools import pairwise

from crowdtk.data.corpus import Corpus
from crowdtk.text.document_words import is_unspaced

LONGEST = 160  # characters of one quotation


def text_of(corpus: Corpus, start: int, end: int) -> str:
    """The text of a range of tokens, on one line."""
    tokens = corpus.tokens
    assert tokens is not None
    if start == end:
        return ""
    if tokens.offsets is not None:
        whole = corpus.text(int(corpus.item_of[start])) or ""
        return " ".join(whole[tokens.offsets[start, 0] : tokens.offsets[end - 1, 1]].split())
    words: list[str] = [tokens.words[word] for word in tokens.word[start:end].tolist()]
    return words[0] + "".join(
        word if all(map(is_unspaced, last[-1:] + word[:1])) else f" {word}"
        for last, word in pairwise(words)
    )


def quotation(text: str) -> str:
    """The text, with its middle cut if it is long."""
    return text if len(text) <= LONGEST else f"{text[: LONGEST // 2]} … {text[-LONGEST // 2 :]}"
