"""One labelling as a spaCy DocBin, which `spacy train` reads.

Spans become `doc.ents` and `doc.spans["sc"]`, plain tags `token.tag_`, and classes, choices and
grades `doc.cats`. The item's id, its confidence and any kept columns go in `doc.user_data`.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any, BinaryIO

import numpy as np
from spacy.tokens import Doc, DocBin
from spacy.util import filter_spans, get_words_and_spaces
from spacy.vocab import Vocab

from crowdtk.data.answers import Answer
from crowdtk.errors import DataError, UsageError, counted
from crowdtk.tasks import SPANS, TOKENS
from crowdtk.tasks.spans.conversion import with_spans
from crowdtk.tasks.tokens.answer import Tags
from crowdtk.text.tokens import tokenise
from crowdtk.tools.imports import labels_of, spans_of
from crowdtk.writing.output import Output
from crowdtk.writing.outputs import only_question
from crowdtk.writing.records import kept_fields
from crowdtk.writing.settings import OutputSettings

SPAN_KEY = "sc"  # where spaCy's span categorizer looks by default


def write_questions(outputs: Sequence[Output], stream: BinaryIO, settings: OutputSettings) -> None:
    output = only_question(outputs)
    if output.annotators[1:]:
        cause = "a DocBin holds one answer per item, and these are several annotators'"
        raise UsageError(cause, "write it with `crowdtk aggregate`")
    docs, vocabulary, counts = DocBin(store_user_data=True), Vocab(), Counter[str]()
    for answer in output.answers:
        if not ((answer.text or "").strip() or any(answer.tokens or ())):
            counts["no text"] += 1
        elif answer.value is None or not answer.value.is_given or _is_unseen(answer):
            counts["no label"] += 1
        else:
            doc = _doc(answer, output, vocabulary)
            scored = {} if answer.confidence is None else {"confidence": answer.confidence}
            doc.user_data = {"item": answer.item, **scored, **kept_fields(output, answer)}
            doc.user_data |= output.notice
            docs.add(doc)
    if counts["no text"] and not len(docs):
        raise DataError("spaCy trains on texts, and no item has one", "add a file with the texts")
    output.notes.extend(
        f"{counted(count, 'item')} with {lack} left out, since spaCy cannot train on them"
        for lack, count in counts.items()
    )
    stream.write(docs.to_bytes())


def _is_unseen(answer: Answer) -> bool:
    """A consensus gives confidence 0 where nobody saw a token."""
    if isinstance(answer.value, Tags):
        return not any(answer.value.tags or ()) or not any(answer.value.confidences or [1])
    return spans_of(answer) == [] and answer.confidence == 0


def _doc(answer: Answer, output: Output, vocabulary: Any) -> Any:
    if output.task is TOKENS:
        return _tagged(answer, output, vocabulary)
    text = answer.text or ""
    edges = np.array([edge for span in spans_of(answer) or () for edge in span[:2]], np.int64)
    words = tokenise([text], (np.zeros_like(edges), edges)).of_item(0)
    doc = Doc(vocabulary, *get_words_and_spaces(words, text))
    if output.task is SPANS:
        _mark(doc, answer, [], output.notes)
    else:
        chosen = labels_of(answer) or ()
        doc.cats = {label: float(label in chosen) for label in output.labels}
    return doc


def _tagged(answer: Answer, output: Output, vocabulary: Any) -> Any:
    assert isinstance(answer.value, Tags)
    spanned, tokens = with_spans(answer, output.labels), answer.tokens or ()
    tags = answer.value.tags or ()
    words = [token for token in tokens if token.strip()]
    doc = Doc(vocabulary, *get_words_and_spaces(words, spanned.text))
    confidences = answer.value.confidences or [1] * len(tokens)
    seen = [tag if confidence else None for tag, confidence in zip(tags, confidences, strict=True)]
    seen = [tag for tag, token in zip(seen, tokens, strict=True) if token.strip()]
    pairs = list(zip((token for token in doc if token.text.strip()), seen, strict=True))
    if set(tags) <= {*output.labels, None}:
        for token, tag in pairs:
            token.tag_ = tag or ""
    else:
        _mark(doc, spanned, [token.i for token, tag in pairs if tag is None], output.notes)
    return doc


def _mark(doc: Any, answer: Answer, unseen: list[int], notes: list[str]) -> None:
    """Tokens that nobody saw are marked as missing, so that spaCy learns nothing from them."""
    found = (doc.char_span(*span[:3], alignment_mode="expand") for span in spans_of(answer) or ())
    doc.spans[SPAN_KEY] = spans = [span for span in found if span]
    if len(entities := filter_spans(spans)) < len(spans):
        notes.append(
            "of overlapping spans, doc.ents holds the longest; "
            f"doc.spans[{SPAN_KEY!r}] holds them all"
        )
    inside = {token.i for span in entities for token in span}
    doc.set_ents(entities, missing=[doc[at : at + 1] for at in unseen if at not in inside])
