"""Tasks go out, a stand-in for each tool answers them, and its export is read back unedited."""

import csv
import html
import json

import pytest

from crowdtk.reading.read import read_questions
from crowdtk.reading.settings import InputSettings
from crowdtk.tools.requests import TOOLS, write_tasks


def units(text):
    return len(text.encode("utf-16-le")) // 2


def label_studio(path, answers):
    tasks = json.loads(path.read_text())
    for number, (task, answer) in enumerate(zip(tasks, answers, strict=True), 900):
        text = task["data"]["text"]
        values = (
            [{"choices": [answer]}]
            if isinstance(answer, str)
            else [
                {"start": text.index(word), "end": text.index(word) + len(word), "labels": [label]}
                for word, label in answer
            ]
        )
        result = [{"from_name": "label", "to_name": "text", "value": each} for each in values]
        task |= {"id": number, "annotations": [{"completed_by": {"email": "di"}, "result": result}]}
    return "export.json", json.dumps(tasks)


def doccano(path, answers):
    tasks = [json.loads(line) for line in path.read_bytes().splitlines()]
    for number, (task, answer) in enumerate(zip(tasks, answers, strict=True), 900):
        assert task["label"] == []  # doccano would credit a label to whoever imports it
        task |= {"id": number, "Comments": []}
        if isinstance(answer, str):
            task["Comments" if answer.endswith("%") else "label"] = [answer]
        else:
            starts = (units(task["text"].partition(word)[0]) for word, _ in answer)
            task["label"] = [
                [at, at + units(w), to] for at, (w, to) in zip(starts, answer, strict=True)
            ]
    return "di.jsonl", tasks


def prodigy(path, answers):
    tasks = [json.loads(line) for line in path.read_bytes().splitlines()]
    for task, answer in zip(tasks, answers, strict=True):
        text = task["text"]
        task |= {"_input_hash": len(text), "answer": "accept", "_annotator_id": "round2-di"}
        if isinstance(answer, str):
            assert answer in [option["id"] for option in task["options"]]
            task["accept"] = [answer]
        else:
            task["spans"] = [
                {"start": text.index(word), "end": text.index(word) + len(word), "label": label}
                for word, label in answer
            ]
    return "round2.jsonl", tasks


def mturk(path, answers):
    assert max(path.read_text()) <= "\uffff"
    with path.open(newline="") as stream:
        header, *rows = csv.reader(stream)
    lines = [["HITId", "WorkerId", *(f"Input.{name}" for name in header), "Answer.taskAnswers"]]
    for number, (row, answer) in enumerate(zip(rows, answers, strict=True)):
        assert not any(cell.startswith(("=", "'")) or "<" in cell for cell in row)
        text, given = html.unescape(row[header.index("text")]), {"label": answer}
        if not isinstance(answer, str):
            starts = (units(text.partition(word)[0]) for word, _ in answer)
            given = {
                "entities": [
                    {"startOffset": at, "endOffset": at + units(word), "label": label}
                    for at, (word, label) in zip(starts, answer, strict=True)
                ]
            }
        lines.append([f"HIT{number}", "di", *row, json.dumps([{"label": given}])])
    quoted = (",".join('"' + cell.replace('"', '""') + '"' for cell in line) for line in lines)
    return "batch.csv", "\n".join(quoted)


STAND_INS = {"label-studio": label_studio, "doccano": doccano, "prodigy": prodigy, "mturk": mturk}


@pytest.fixture(params=TOOLS)
def round_trip(request, load, write, tmp_path):
    def ask(original, requests, answers, **settings):
        tasks = tmp_path / "tasks"
        before = load(original, **settings)
        write_tasks(requests, before.dataset, tasks, request.param)
        after = load(original, write(*STAND_INS[request.param](tasks, answers)), **settings)
        assert after.items == before.items
        assert after.texts == before.texts or not before.texts
        assert all(after.votes[key] == before.votes[key] for key in before.votes)
        new = {item: said for (item, name), said in after.votes.items() if name == "di"}
        claims = after.dataset.measurements
        assert {each.annotator for each in claims} <= {"di"}
        return new, {(each.kind, each.pattern, each.label, each.value) for each in claims}

    return ask


def test_classes_words_and_proportions(round_trip, write):
    text = '=1+1 <b>"sunny"</b> &amp;\n😀'
    answers = [
        {"item": item, "annotator": "ann", "label": "x", "text": text} for item in ("07", "8")
    ]
    original = write("votes.jsonl", [*answers, {"item": "bare", "annotator": "ann", "label": "y"}])
    requests = [
        {"item": "8", "annotator": "di", "gain": 0.5, "guess": "x"},
        {"item": "8", "annotator": "bo", "gain": 0.4, "guess": "x"},
        {"item": "07", "annotator": "di", "gain": 0.3},
        {"item": "bare", "annotator": None, "gain": 0.3},
        {"word": "sunny", "annotator": "di", "gain": 0.2, "guess": "y", "text": text},
        {"proportion": None, "label": "x", "annotator": "di", "gain": 0.1, "guess": 0.61},
    ]
    assert round_trip(original, requests, ["y", "x", "x", "y", "25%"]) == (
        {"8": "y", "07": "x", "bare": "x"},
        {("word", "sunny", "y", 1.0), ("proportion", "", "x", 0.25)},
    )


def test_only_a_proportion_is_answered(round_trip, write):
    original = write("votes.csv", "item,annotator,label\n1,ann,x\n")
    requests = [{"proportion": None, "label": "x"}]
    assert round_trip(original, requests, ["0%"]) == ({}, {("proportion", "", "x", 0.0)})


@pytest.mark.parametrize("tags", [["B-LOC", "I-LOC"], ["B-LOC", "E-LOC"]])
def test_conll_sentences_and_phrases(round_trip, write, tags):
    original = write(
        "crowd.conll", f"# annotators = ann\n😀 O\nNew {tags[0]}\nYork {tags[1]}\n\nIt O\nrains O\n"
    )
    requests = [
        {"item": "2", "gain": 2.0, "guess": ["O", "O"]},
        {"item": "1", "gain": 1.0, "guess": ["O", *tags]},
        {"phrase": "New York", "gain": 0.5, "guess": "LOC"},
        {"phrase": "It", "gain": 0.5, "guess": "O"},
    ]
    marked = [("New York", "LOC")]
    assert round_trip(original, requests, [[], marked, marked, []]) == (
        {"1": ["O", *tags], "2": ["O", "O"]},
        {("phrase", "New York", "LOC", 1.0), ("phrase", "It", "O", 1.0)},
    )


def test_parts_of_speech(round_trip, write):
    original = write("crowd.conll", "# annotators = ann\nIt PRON\nrains VERB\n")
    requests = [{"item": "1", "gain": 1.0, "guess": ["PRON", None]}]
    assert round_trip(original, requests, [[("rains", "VERB")]])[0] == {"1": [None, "VERB"]}


def test_character_spans(round_trip, write):
    answer = {"item": "d", "annotator": "ann", "text": " 😀 <Bob>\r\nleft ", "spans": [[4, 7, "P"]]}
    requests = [{"item": "d", "gain": 1.0, "guess": [{"start": 4, "end": 7, "label": "P"}]}]
    new, _ = round_trip(write("spans.jsonl", [answer]), requests, [[("left", "P")]])
    assert new == {"d": [("left", "P")]}


def test_column_flags_are_for_the_original_export(round_trip, exports):
    flags = {"label_column": "sentiment", "item_column": "_unit_id"}
    new, _ = round_trip(exports / "crowdflower.csv", [{"item": "105"}], ["neutral"], **flags)
    assert new == {"105": "neutral"}


def test_a_phrase_is_not_to_be_left_unmarked_for_being_part_of_a_span(load, write, tmp_path):
    dataset = load(write("crowd.conll", "World B-MISC\nCup I-MISC\n")).dataset
    write_tasks([{"phrase": "Cup"}], dataset, tmp_path / "tasks", "doccano")
    assert "longer span" in json.loads((tmp_path / "tasks").read_text())["question"]


@pytest.mark.parametrize("tool", TOOLS)
def test_blind_tasks_hold_no_guess(tool, load, write, tmp_path):
    dataset = load(write("votes.csv", "item,annotator,label\n1,ann,zebra\n")).dataset
    requests = [{"item": "1", "gain": 0.625, "guess": "zebra"}]
    written = {}
    for blind in (False, True):
        write_tasks(requests, dataset, tmp_path / "tasks", tool, blind=blind)
        written[blind] = (tmp_path / "tasks").read_text()
    assert written[True].count("zebra") < written[False].count("zebra")
    assert "0.625" not in written[True]
    assert "model_version" not in written[True]


def test_every_label_studio_task_has_the_projects_fields(load, write, tmp_path):
    result = {"from_name": "best", "to_name": "prompt", "value": {"choices": ["A"]}}
    data = {"prompt": "Why?", "a": "Because", "turns": [{"by": "me"}]}
    export = write("a.json", [{"id": 1, "data": data, "annotations": [{"result": [result]}]}])
    requests = [{"item": "1"}, {"word": "why"}]
    write_tasks(requests, load(export).dataset, tmp_path / "tasks", "label-studio")
    item, word = (each["data"] for each in json.loads((tmp_path / "tasks").read_text()))
    assert item.items() >= data.items()
    assert word.items() >= {"prompt": "why", "a": "", "turns": []}.items()


@pytest.mark.parametrize("tool", ["doccano", "prodigy", "mturk"])
def test_an_answer_returns_to_its_question_among_several(tool, write, tmp_path):
    original = write("first.csv", "HITId,WorkerId,Answer.p,Answer.q\n1,ann,x,x\n")
    settings = InputSettings(questions=("p", "q"))
    datasets = [each.dataset for each in read_questions([original], settings)]
    write_tasks([{"item": "1", "question": "q"}], datasets, tmp_path / "tasks", tool)
    export = write(*STAND_INS[tool](tmp_path / "tasks", ["x"]))
    after = (each.dataset for each in read_questions([original, export], settings))
    assert {each.question: each.annotators for each in after} == {"p": ("ann",), "q": ("ann", "di")}


def test_ratings_and_kept_columns(round_trip, write, tmp_path):
    original = write("votes.csv", "HITId,WorkerId,Answer.q,Input.n\n1,ann,2,90210\n1,bo,4,90210\n")
    settings = {"task": "ratings", "keep_columns": ("n",)}
    assert round_trip(original, [{"item": "1", "guess": "2"}], ["4"], **settings)[0] == {"1": "4"}
    assert "90210" in (tmp_path / "tasks").read_text()
