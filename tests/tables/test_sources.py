"""The same answers from files and frames of every kind."""

import io
import json

import openpyxl
import pandas
import pytest

import crowdtk

VOTES = {
    (item, who): label
    for item, own in (("t", "xy"), ("u", "yy"), ("v", "xx"))
    for who, label in zip(("ann", "bo"), own, strict=True)
}
LONG = pandas.DataFrame(
    [(*key, label) for key, label in VOTES.items()], columns=["task", "worker", "label"]
)
WIDE = LONG.pivot(index="task", columns="worker", values="label")
BY_ITEM = WIDE.to_dict("index")


@pytest.mark.parametrize("frame", [LONG, WIDE, WIDE.rename_axis(None), LONG.astype("category")])
def test_frames(seen, frame):
    assert seen(frame).votes == VOTES


def test_a_filtered_frame_keeps_its_index_as_ids(seen):
    assert seen(WIDE.reset_index(drop=True).iloc[[2, 0]]).items == ["2", "0"]


def test_a_rating_may_be_given_as_value(seen):
    answers = [
        {"item": "t", "annotator": "ann", "value": 3},
        {"item": "t", "annotator": "bo", "label": 2},
    ]
    assert seen(answers).votes == {("t", "ann"): "3", ("t", "bo"): "2"}


@pytest.mark.parametrize(
    "document",
    [
        *(json.loads(LONG.to_json(orient=each)) for each in ("columns", "split", "index", "table")),
        LONG.to_dict("list"),
        BY_ITEM,
        {"version": 1, "data": [{"id": item, "labels": own} for item, own in BY_ITEM.items()]},
        [{"id": item, "annotations": list(own.items())} for item, own in BY_ITEM.items()],
        {i: [{"rater": who, "vote": x} for who, x in own.items()] for i, own in BY_ITEM.items()},
        [
            {"id": item, "labels": {x: [who for who in own if own[who] == x] for x in "xy"}}
            for item, own in BY_ITEM.items()
        ],
    ],
)
def test_json_documents(write, seen, document):
    assert seen(write("v.json", json.dumps(document))).votes == VOTES


def test_objects_in_the_cells_of_a_table(write, seen):
    frame = pandas.DataFrame({"id": list(BY_ITEM), "annotations": list(BY_ITEM.values())})
    assert seen(write("v.csv", frame.to_csv(index=False))).votes == VOTES


def test_flags_take_dotted_paths(write, seen):
    rows = [{"a": {"b": item}, "c": {"d": who, "e": x, "f": 1}} for (item, who), x in VOTES.items()]
    flags = {"item_column": "a.b", "annotator_column": "c.d", "label_column": "c.e"}
    assert seen(write("v.jsonl", rows), **flags).votes == VOTES


def test_nested_spans_are_each_annotators(write, seen):
    answers = [{"annotator": who, "spans": [[0, 2, "X"]]} for who in ("ann", "bo")]
    found = seen(write("v.jsonl", [{"id": "d", "text": "Bo ran", "judgments": answers}]))
    assert [(each["annotator"], len(each["spans"])) for each in found.answers] == [
        ("ann", 1),
        ("bo", 1),
    ]


def test_two_lists_of_answers_are_offered(write, seen, offered):
    record = {"id": "t", "expert_votes": [{"label": "x"}] * 2, "crowd_votes": [{"label": "y"}] * 3}
    path = write("v.jsonl", [record, record | {"id": "u"}])
    assert [each.said("t") for each in offered(path)] == [
        ["x"] * 2,
        ["y"] * 3,
    ]


@pytest.mark.parametrize(
    ("records", "message"),
    [
        ([{"item": 1, "annotator": "a", "label": [{"z": [1, 2]}]}], "nested|a choice"),
        (
            [{"item": 1, "annotator": "a", "result": [{"z": [1, 2]}]}],
            "cannot tell what the columns",
        ),
    ],
)
def test_answers_that_cannot_be_read_are_an_error(write, seen, records, message):
    with pytest.raises(crowdtk.DataError, match=message):
        seen(write("v.jsonl", records))


def test_a_file_of_texts_needs_none_of_the_votes_columns(write, seen):
    votes, texts = write("v.csv", "id,a,b\nt,x,y\n"), write("t.csv", "id,text,split\nt,Hi,dev\n")
    found = seen(votes, texts, wide_columns=["a", "b"], keep_columns=["split"])
    assert [(each["text"], each["split"]) for each in found.answers[:1]] == [("Hi", "dev")]


@pytest.mark.parametrize("frame", [LONG, WIDE])
def test_parquet(tmp_path, seen, frame):
    frame.to_parquet(path := tmp_path / "v.parquet")
    assert seen(path).votes == VOTES


def test_a_header_of_two_levels_with_merged_cells(write, seen):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in (["id", "ann", None, "bo"], [None, "topic", "tone", "topic", "tone"]):
        book.active.append(row)
    for number in range(4):
        book.active.append([number, *(["sport", "pos"], ["news", "neg"])[number % 2] * 2])
    for cells in ("A1:A2", "B1:C1", "D1:E1"):
        book.active.merge_cells(cells)
    book.save(content)
    found = seen(write("v.xlsx", content.getvalue()))
    assert (found.annotators, found.questions) == ({"ann", "bo"}, ["topic", "tone"])


def test_r_leaves_the_row_names_out_of_the_header(write, seen):
    assert seen(write("v.tsv", "ann\tbo\nt\tx\ty\nu\ty\ty\nv\tx\tx\n")).votes == VOTES


def test_a_header_and_a_row_over_64_kb(write, seen):
    names = [f"annotator_{at}" + "_" * 90 for at in range(700)]
    assert (
        len(seen(write("w.csv", f"id,{','.join(names)}\nt{',x' * 700}\nu{',y' * 700}\n")).votes)
        == 1400
    )
    text = "word, " * 20_000
    assert seen(write("l.csv", f'id;text;ann;bo\nt;"{text}\n";x;x\n')).said("t") == ["x", "x"]


def test_stray_quotes_far_down_a_tsv_swallow_no_rows(write, seen):
    texts = ["plain"] * 300 + ['"opens', "inside", 'closes"']
    rows = "".join(f"{at}\t{text}\tann\tx\n" for at, text in enumerate(texts))
    assert len(seen(write("v.tsv", "item\ttext\tannotator\tlabel\n" + rows)).votes) == 303


@pytest.mark.parametrize(
    ("content", "tokens", "people"),
    [
        ("1 EU B-ORG O\n2 ran O O\n", ["EU", "ran"], 2),
        ("EU B-NP B-ORG B-ORG\nran B-VP O O\n", ["EU", "ran"], 2),
        ("1 NUM NUM\n2 NUM X\n", ["1", "2"], 2),
    ],
)
def test_conll_columns_that_are_no_annotators(write, seen, content, tokens, people):
    found = seen(write("c.conll", content))
    assert (found.records[0]["tokens"], len(found.annotators)) == (tokens, people)


def test_conll_layers_of_entities_that_never_agree_are_offered(write, seen, offered):
    path = write("c.conll", "Bank NN B-ORG O\nRome NE I-ORG B-LOC\n")
    found = offered(path)[-1]
    assert found.answers[0]["labels"] == ["O", "B-LOC"]
