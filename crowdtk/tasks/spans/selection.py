"""Character spans are asked about as tags are."""

from crowdtk.data.answers import Answer
from crowdtk.tasks.interface.selection import Request, Selection
from crowdtk.tasks.tokens.selection import TokenSelection


class SpanSelection(TokenSelection):
    shapes_corpus = True

    def context(self, answer: Answer) -> Request:
        assert answer.value is not None
        spans = answer.value.said()["spans"] or ()
        guess = [{key: span[key] for key in ("start", "end", "label")} for span in spans]
        return {"text": answer.text, "guess": guess}


SELECTION: Selection = SpanSelection()
