"""Taggers trained straight from the crowd, and the speed of `predict` beside CRFsuite."""

import json
import time
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import crowdtk, in_child, table

TOKENS = 1_000_000
HEADER = ("precision", "recall", "F1", "seconds to train")


def run(data: Path) -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        methods = ("mv", "ir", "sembler", "auto")
        table(
            "Taggers trained on ner-mturk, scored on unseen sentences",
            ("method", *HEADER),
            ((each, *tagger_scores(data, folder, "--method", each)) for each in methods),
        )
        table(
            "Tagging a million tokens of CoNLL with the same features and weights",
            ("tagger", "seconds", "CPU seconds", "MB"),
            _speeds(data, folder),
        )


def tagger_scores(data: Path, folder: Path, *flags: str) -> list[float]:
    """Train on the crowd, and tag the gold's tokens with its labels stripped."""
    gold, model = data / "ner-mturk" / "tagger-gold.conll", folder / "tagger.model"
    _, cost = crowdtk("train", data / "ner-mturk" / "crowd.conll", *flags, "-o", model)
    _write_tokens(_sentences(gold), folder / "test.conll")
    crowdtk("predict", model, folder / "test.conll", "-o", folder / "predicted.conll")
    scores = json.loads(
        crowdtk("evaluate", folder / "predicted.conll", "--gold", gold, "--json")[0]
    )
    return [*(100 * scores[name] for name in ("precision", "recall", "f1")), cost.seconds]


def _speeds(data: Path, folder: Path):
    model, exported, text = folder / "model", folder / "crfsuite", folder / "million.conll"
    crowd = data / "ner-mturk" / "crowd.conll"
    by_path = ("--method", "sembler", "--set", "decode=path")  # as CRFsuite decodes
    crowdtk("train", crowd, *by_path, "-o", model, "--crfsuite", exported)
    sources = (crowd, data / "ner-mturk" / "tagger-gold.conll", data / "bc2gm" / "gold.conll")
    sentences, size = [], 0
    for sentence in cycle([each for path in sources for each in _sentences(path)]):
        sentences.append(sentence)
        if (size := size + len(sentence)) >= TOKENS:
            break
    _write_tokens(sentences, text)
    ours, theirs = folder / "ours.conll", folder / "theirs.conll"
    yield "crowdtk predict, whole process", *crowdtk("predict", model, text, "-o", ours)[1]
    printed, cost = in_child(tag_with_crfsuite, model, exported, text, theirs)
    if _sentences(ours, column=1) != _sentences(theirs, column=1):
        raise RuntimeError("the two taggers disagree")
    yield "python-crfsuite, whole process", *cost
    yield "python-crfsuite, `tag` calls alone", "", float(printed), ""


def tag_with_crfsuite(model_file: str, exported: str, text: str, output: str) -> None:
    """Prints the CPU time inside `tag`: no reading, features, confidences or writing."""
    import pycrfsuite

    from crowdtk.store.file import load_model
    from crowdtk.tools.crfsuite import crfsuite_attributes

    model, tagger, tagging = load_model(model_file), pycrfsuite.Tagger(), 0.0
    with tagger.open(exported), Path(output).open("w", encoding="utf-8") as stream:
        for words in _sentences(Path(text)):
            attributes = crfsuite_attributes(model.questions, words)
            started = time.thread_time()
            tags = tagger.tag(attributes)
            tagging += time.thread_time() - started
            stream.writelines([*map("{}\t{}\n".format, words, tags), "\n"])
    print(tagging)


def _sentences(path: Path, column: int = 0) -> list[list[str]]:
    blocks = (block.splitlines() for block in path.read_text("utf-8").split("\n\n"))
    sentences = (
        [line.split("\t")[column] for line in lines if line and not line.startswith("# ")]
        for lines in blocks
    )
    return [sentence for sentence in sentences if sentence]


def _write_tokens(sentences: list[list[str]], path: Path) -> None:
    path.write_text("".join("\n".join(words) + "\n\n" for words in sentences), "utf-8")
