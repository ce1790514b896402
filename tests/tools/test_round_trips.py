"""Each writer's file gives back the same data through its reader."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdtk.data.answers import Answer, Labelling, Span
from crowdtk.reading.read import read, read_answers, read_labelling
from crowdtk.reading.settings import InputSettings
from crowdtk.tasks import CHOICES, CLASSES, SPANS
from crowdtk.tasks.choices.answer import Choices
from crowdtk.tasks.classes.answer import Label
from crowdtk.tasks.spans.answer import TextSpans
from crowdtk.writing.write import write_dataset, write_labelling

AWKWARD = "ab1 Z-_.,;:|#%/\\\"'<&=@é北😀\t\n\r\x85\u2028"
texts = st.text(AWKWARD, min_size=1, max_size=15).filter(str.strip)
names = st.text(AWKWARD[:-5], min_size=1, max_size=4).map(str.strip).filter(bool)
CASES = [("brat", SPANS)] + [
    (tool, task)
    for tool in ("label-studio", "doccano", "prodigy")
    for task in (CLASSES, CHOICES, SPANS)
]


@st.composite
def answer(draw, task, item, annotator, text, labels):
    label = st.sampled_from(labels)
    if task is CLASSES:
        return Answer(item, annotator, text, value=Label(draw(label)))
    if task is CHOICES:
        return Answer(item, annotator, text, value=Choices(sorted(draw(st.sets(label)))))
    visible = st.sampled_from([at for at, character in enumerate(text) if not character.isspace()])
    edges = draw(
        st.sets(st.tuples(visible, visible).map(lambda pair: tuple(sorted(pair))), max_size=3)
    )
    spans = [Span(first, last + 1, draw(label)) for first, last in sorted(edges)]
    return Answer(item, annotator, text, value=TextSpans(spans))


@st.composite
def crowds(draw, task):
    labels = draw(st.lists(names, min_size=2, max_size=3, unique=True))
    annotators = draw(st.lists(names, min_size=1, max_size=3, unique=True))
    answers = []
    for item in draw(st.lists(names, min_size=1, max_size=3, unique=True)):
        text = draw(texts)
        answers.append(Answer(item, text=text))
        for annotator in draw(st.lists(st.sampled_from(annotators), unique=True)):
            answers.append(draw(answer(task, item, annotator, text, labels)))
    # Two choices in one answer are what tells choices from classes in Label Studio.
    anchor = draw(answer(task, "anchor", annotators[0], "anchor text", labels))
    return [*answers, replace(anchor, value=Choices(labels)) if task is CHOICES else anchor]


def content(dataset):
    answers = {(each.item, each.annotator): each for each in dataset.answers()}
    return dataset.task, dict(zip(dataset.corpus.ids, dataset.corpus.texts, strict=True)), answers


@pytest.mark.parametrize(("tool", "task"), CASES)
@given(data=st.data())
def test_a_crowd(tmp_path_factory, tool, task, data):
    dataset = read_answers(data.draw(crowds(task))).dataset
    path = tmp_path_factory.getbasetemp() / ("crowd.zip" if tool == "brat" else "crowd.json")
    write_dataset(dataset, path, tool)
    settings = InputSettings(empty="nothing" if tool == "brat" else "auto")
    assert content(read([path], settings).dataset) == content(dataset)


@pytest.mark.parametrize(("tool", "task"), CASES)
def test_a_consensus(tmp_path, tool, task):
    fields = {
        CLASSES: [Label("x"), Label("y")],
        CHOICES: [Choices(["x", "y"]), Choices([])],
        SPANS: [TextSpans([Span(2, 5, "PER", 0.75)]), TextSpans([])],
    }[task]
    answers = [
        Answer(f"d{number}", text="😀 Bob", confidence=0.5, value=each)
        for number, each in enumerate(fields)
    ]
    path = tmp_path / ("out.zip" if tool == "brat" else "out.json")
    write_labelling(Labelling(task, answers), path, tool)

    def essence(each):
        is_given = each.value is not None and each.value.is_given
        return each.item, each.text, (each.value.task, each.value.content()) if is_given else None

    back = read_labelling(path).answers
    assert list(map(essence, back)) == list(map(essence, answers))
    assert tool == "brat" or {each.confidence for each in back} == {0.5}


@pytest.mark.parametrize("tool", ["label-studio", "doccano", "prodigy"])
def test_items_without_text(load, run, write, tmp_path, tool):
    votes = write("votes.csv", "item,annotator,label\n007,ann,x\n007,bo,y\n")
    run("convert", votes, "--to", tool, "-o", tmp_path / "out.json")
    read = load(tmp_path / "out.json")
    assert (read.votes, read.texts) == (load(votes).votes, [])
