"""The name under which a browser keeps a page's decisions.

It is a digest of the crowd's answers, so two pages share their decisions exactly when they were
made of the same answers to the same texts. The method, the order of the input and the experts'
answers, which grow from round to round, have no part in it. Any other page only offers them.
"""

from collections.abc import Sequence
from hashlib import blake2b

import numpy as np
import orjson

from crowdtk.data.corpus import digests
from crowdtk.data.dataset import Dataset
from crowdtk.metrics.marks import mixed
from crowdtk.tasks.interface.agreement import Editor


def identity(questions: Sequence[tuple[Dataset, Editor]]) -> str:
    named = {dataset.question or "": _digest(dataset, editor) for dataset, editor in questions}
    return blake2b(orjson.dumps(named, option=orjson.OPT_SORT_KEYS), digest_size=8).hexdigest()


def _digest(dataset: Dataset, editor: Editor) -> list[int]:
    corpus, (item, annotator), given = dataset.corpus, dataset.answered(), editor.given
    items = digests(f"{name}\0{corpus.text(at) or ''}" for at, name in enumerate(corpus.ids))
    # Anonymous votes are dealt to their slots anew in each run.
    names = digests("" if name in dataset.anonymous else name for name in dataset.annotators)
    answers, is_crowd = mixed(items[item], names[annotator]), ~dataset.panel.trusted[annotator]
    start, end = (edge - corpus.starts[item[given.answer]] for edge in (given.start, given.end))
    if corpus.tokens is not None and corpus.tokens.offsets is not None:
        # An expert's spans cut tokens too, so only characters keep their places.
        start, end = corpus.tokens.offsets[given.start, 0], corpus.tokens.offsets[given.end - 1, 1]
    marks = mixed(answers[given.answer], start, end, digests(dataset.label_names)[given.type])
    parts = mixed(items), answers[is_crowd], marks[is_crowd[given.answer]]
    return [int(np.sum(each)) for each in parts]
