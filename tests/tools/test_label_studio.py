import json

import pytest

from crowdtk.reading.read import read_questions
from crowdtk.reading.settings import InputSettings


def span(start, end, label, text=None, control="label"):
    value = {"start": start, "end": end, "labels": [label]} | ({"text": text} if text else {})
    return {"from_name": control, "to_name": "text", "type": "labels", "value": value}


def choice(*labels, control="topic"):
    return {
        "from_name": control,
        "to_name": "text",
        "type": "choices",
        "value": {"choices": labels},
    }


def by(user, *results, **more):
    return {"completed_by": user, "result": results, **more}


def task(number, text, *annotations, **more):
    return {"id": number, "data": {"text": text}, "annotations": annotations, **more}


@pytest.fixture
def export(write):
    return lambda *tasks, name="project.json": write(name, json.dumps(tasks, indent=1))


def test_only_submitted_annotations_are_votes(load, export):
    bob = span(0, 3, "PER", "Bob")
    annotations = [
        by(1, bob),
        by({"id": 2, "email": "bo@example.org", "first_name": "Bo"}),
        by(3, bob, was_cancelled=True),
        by(4, bob, skipped=True),
        by(5, bob, reviews=[{"accepted": False}]),
        by(6, bob, reviews=[{"accepted": False}], last_action="updated"),
    ]
    extras = {"drafts": [by(7, bob)], "predictions": [{"result": [bob]}]}
    read = load(export(task(1, "Bob left", *annotations, **extras), task(2, "Unseen")))
    assert read.votes == {
        ("1", "1"): [("Bob", "PER")],
        ("1", "6"): [("Bob", "PER")],
        ("1", "bo@example.org"): [],
    }
    assert read.items == ["1", "2"]
    assert read.skipped == {"cancelled": 2, "rejected": 1, "draft": 1, "predicted": 1}


def test_ground_truth_is_gold_or_an_expert_and_never_a_vote(load, export):
    path = export(task(1, "Hi", by(1, choice("x"), ground_truth=True), by(2, choice("y"))))
    assert (load(path).votes, load(path).gold) == ({("1", "2"): "y"}, {"1": "x"})
    assert load(path, export_gold="trust").dataset.layers[0].experts == {"gold"}


@pytest.mark.parametrize(
    ("text", "start", "end", "surface", "expected"),
    [
        ("😀 Bob", 2, 5, "Bob", (2, 5)),
        ("😀 Bob", 3, 6, "Bob", (2, 5)),
        ("Hi\r\nBob", 3, 6, "Bob", (4, 7)),
        ("see Bob (1999)", 3, 7, " Bob", (4, 7)),
        ("see Bob", 4, 7, None, (4, 7)),
        ("我在北京", 2, 4, "北京", (2, 4)),
        ("New\nYork", 0, 8, "New\\nYork", (0, 8)),
    ],
)
def test_offsets_are_code_points_in_the_untouched_text(
    load, export, text, start, end, surface, expected
):
    read = load(export(task(1, text, by(1, span(start, end, "X", surface)))))
    (answer,) = read.dataset.answers()
    assert (answer.text, [each[:2] for each in answer.value.spans]) == (text, [expected])


def test_a_taxonomy_beside_spans_is_read_only_when_named(load, export):
    taxonomy = {"from_name": "kind", "type": "taxonomy", "value": {"taxonomy": [["a", "b"]]}}
    path = export(task(1, "Bob", by(1, span(0, 3, "PER"), taxonomy)))
    assert load(path).votes == {("1", "1"): [("Bob", "PER")]}
    assert "not read: 'kind'" in load(path).notes
    assert load(path, label_column="kind").votes == {("1", "1"): "a > b"}


def test_two_questions_need_a_flag(load, refusal, export):
    path = export(task(1, "Bob", by(1, span(0, 3, "PER"), choice("news"))))
    assert "--label-column topic" in refusal(path)
    assert "did you mean 'topic'" in refusal(path, label_column="topik")
    assert load(path, label_column="Topic").votes == {("1", "1"): "news"}


def test_boxes_are_refused_by_name(refusal, export):
    box = {"from_name": "box", "type": "rectanglelabels", "value": {"x": 1, "y": 2}}
    assert "'rectanglelabels', which cannot be aggregated" in refusal(
        export(task(1, "a", by(1, box)))
    )


def test_the_text_is_the_field_that_holds_the_selection(load, export):
    data = {"source": "A much longer note about where this came from", "body": "Bob left"}
    read = load(export({"id": 1, "data": data, "completions": [by(1, span(0, 3, "PER", "Bob"))]}))
    assert read.texts == ["Bob left"]


def test_choosing_nothing_counts_only_where_several_may_be_chosen(load, export):
    single = load(export(task(1, "a", by(1, choice("x")), by(2))))
    assert (single.votes, single.skipped) == ({("1", "1"): "x"}, {"empty": 1})
    several = load(export(task(1, "a", by(1, choice("y", "x")), by(2))))
    assert several.votes == {("1", "1"): {"x", "y"}, ("1", "2"): set()}


def test_two_peoples_projects_that_both_say_annotator_1(load, export):
    texts = ["first text", "second text"]
    ann = export(*(task(n, t, by(1, choice("x"))) for n, t in enumerate(texts)), name="ann.json")
    bo = export(
        *(task(n, t, by(1, choice("y"))) for n, t in enumerate(texts[::-1])), name="bo.json"
    )
    read = load(ann, bo)
    assert (read.texts, len(read.annotators), len(read.votes)) == (texts, 2, 4)


def test_cloud_storage_holds_a_task_or_an_annotation_a_file(load, write):
    write("bucket/1.json", json.dumps(task(1, "a", by(1, choice("x")))))
    path = write("bucket/2", json.dumps(by(2, choice("y"), task={"id": 1, "data": {"text": "a"}})))
    assert load(path.parent).votes == {("1", "1"): "x", ("1", "2"): "y"}


def row(number, annotator, **controls):
    data = {"text": "Bob left", "source": "news", "id": number}
    return data | controls | {"annotator": annotator, "annotation_id": annotator, "lead_time": 1}


def test_json_min_spans_and_tasks_without_annotations(load, export):
    spans = [{"start": 0, "end": 3, "text": "Bob", "labels": ["PER"]}]
    read = load(export(row(1, 1, ner=spans), row(1, 2), row(2, None)))
    assert read.votes == {("1", "1"): [("Bob", "PER")], ("1", "2"): []}
    assert read.items == ["1", "2"]


def test_json_min_choices(load, export):
    read = load(export(row(1, 1, topic="x"), row(1, 2, topic={"choices": ["x", "y"]})))
    assert read.votes == {("1", "1"): {"x"}, ("1", "2"): {"x", "y"}}
    unanimous = load(export(row(1, 1, topic="x"), row(1, 2, topic="x")))
    assert unanimous.votes == {("1", "1"): "x", ("1", "2"): "x"}


def test_csv_saved_again_by_pandas(load, write_table):
    spans = json.dumps([{"start": 0, "end": 3, "text": "Bob", "labels": ["PER"]}])
    rows = [
        ["", "_data_label", "annotation_id", "annotator", "id", "label", "lead_time", "text"],
        [0, "old", "1.0", "1.0", 7, spans, 2.5, "Bob left"],
        [1, "old", "2.0", "2.0", 7, "", 2.5, "Bob left"],
        [2, "old", "", "", 8, "", "", "Unseen"],
    ]
    read = load(write_table("project.csv", rows))
    assert read.votes == {("7", "1"): [("Bob", "PER")], ("7", "2"): []}
    assert read.items == ["7", "8"]


def test_predictions_fit_the_project_that_they_came_from(run, export):
    result = {**span(0, 3, "PER", "Bob", control="ner"), "to_name": "shown"}
    data = {"body": "Bob left", "source": "news"}
    path = export({"id": 41, "data": data, "annotations": [by(1, result), by(2, result)]})
    (written,) = json.loads(run("aggregate", path, "--method", "mv", "--to", "label-studio").stdout)
    (prediction,) = written["predictions"]
    assert (written["id"], written["data"]) == (41, data | {"crowdtk": "item:41"})
    assert prediction["result"] == [{**result, "id": "span1", "score": 1.0}]
    assert prediction["score"] == 1.0


def test_a_lone_checkbox_is_pointed_out_and_read_as_choices_on_request(load, export):
    path = export(task(1, "a", by(1, choice("spam")), by(2)))
    assert "add --task choices" in load(path).notes
    assert load(path, task="choices").votes == {("1", "1"): {"spam"}, ("1", "2"): set()}


def test_annotations_without_users_are_anonymous_votes(load, export):
    read = load(export(task(1, "a", *(by(None, choice(label)) for label in "xxy"))))
    assert sorted(read.votes.values()) == ["x", "x", "y"]
    assert "anonymous" in read.notes


def test_a_pairwise_choice_is_a_class_in_each_export(load, export):
    result = {"from_name": "best", "type": "pairwise", "value": {"selected": "left"}}
    assert load(export(task(1, "a", by(1, result)))).votes == {("1", "1"): "left"}
    assert load(export(row(1, 1, best=[result["value"]]))).votes == {("1", "1"): "left"}


@pytest.mark.parametrize(
    "region",
    [
        {"x": 1, "rectanglelabels": ["cat"]},
        {"start": 0.5, "end": 2.0, "channel": 0, "labels": ["A"]},
    ],
)
def test_json_min_with_only_shapes_or_sounds_is_refused(refusal, export, region):
    assert "cannot be aggregated" in refusal(export(row(1, 1, marks=[region])))


def test_relations_are_counted_even_under_strict(load, export):
    path = export(task(1, "Bob", by(1, span(0, 3, "PER"), *[{"type": "relation"}] * 2)))
    assert "2 relations not read" in load(path, task="spans", strict=True).notes


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"result": [choice("y")]}, {"1": "y", "2": "x"}),
        ({"was_cancelled": True}, {"2": "x"}),
        ({"last_action": "rejected"}, {"2": "x"}),
        ({"id": 9, "was_cancelled": True}, {"1": "x", "2": "x"}),
    ],
)
def test_the_latest_state_of_an_annotation_wins(load, export, order, change, expected):
    first = by(1, choice("x"), id=5, created_at="2024-01-01T10:00:00Z")
    later, other = first | {"updated_at": "2024-02-01T10:00:00Z"} | change, by(2, choice("x"))
    paths = [
        export(task(1, "a", each, other), name=f"{at}.json")
        for at, each in enumerate([first, later])
    ]
    assert load(*paths[::order]).votes == {("1", user): expected[user] for user in expected}


def test_predictions_vote_on_request_but_never_our_own(load, export):
    predictions = [{"model_version": name, "result": [choice("y")]} for name in ("v2", "crowdtk")]
    path = export(task(1, "a", by(1, choice("x")), predictions=predictions))
    assert load(path, predictions=True).votes == {("1", "1"): "x", ("1", "v2"): "y"}
    path = export(task(1, "a", by(1, choice("x")), predictions=[175]))
    assert "only the ids" in load(path, predictions=True).notes


def test_a_second_round_is_the_same_items_in_every_format(load, export, write_table):
    data, ours = {"id": "t1", "text": "Soup"}, {"crowdtk": "item:41", "guess": "x", "gain": 0.2}
    path = export(
        {"id": 41, "data": data, "annotations": [by(1, choice("x"))]},
        {"id": 42, "data": data | ours, "annotations": [by(2, choice("y"))]},
    )
    header = ["annotation_id", "annotator", "lead_time", "topic", *data, *ours]
    rows = [[1, 1, 2, "x", *data.values()], [2, 2, 2, "y", *data.values(), *ours.values()]]
    assert load(path).votes == {("41", "1"): "x", ("41", "2"): "y"}
    for read in (load(path, item_column="id"), load(write_table("a.csv", [header, *rows]))):
        assert read.votes == {("t1", "1"): "x", ("t1", "2"): "y"}


def test_only_the_servers_own_users_are_credited(run, export, write):
    votes = write("a.csv", "item,annotator,label,text\n1,cy@example.org,x,a\n1,7,x,a\n")
    output = run("convert", export(task(1, "a", by(4, choice("x")))), votes, "--to", "label-studio")
    credits = [each.get("completed_by") for each in json.loads(output.stdout)[0]["annotations"]]
    assert credits == [4, None, {"email": "cy@example.org"}]
    assert "the answers of '7' to whoever imports them" in output.stderr


def test_a_consensus_attaches_to_existing_tasks(run, export, write):
    flags = ["--method", "mv", "--to", "label-studio-predictions"]
    votes = write("a.csv", "item,annotator,label\nnew,ann,x\n")
    output = run("aggregate", export(task(41, "a", by(1, choice("x")))), votes, *flags)
    (prediction,) = json.loads(output.stdout)
    assert (prediction["task"], prediction["result"][0]["value"]) == (41, {"choices": ["x"]})
    assert "1 item left out" in output.stderr
    assert "JSON export" in run("aggregate", votes, *flags, code=2).stderr


def test_several_questions_go_back_in_one_prediction(run, export):
    def stars(grade):
        return {"from_name": "stars", "to_name": "text", "value": {"rating": grade}}

    answers = [by(grade, span(0, 3, "PER"), choice("x"), stars(grade)) for grade in (1, 2, 5)]
    flags = ["--questions", "*", "--method", "mv", "--to", "label-studio"]
    (written,) = json.loads(run("aggregate", export(task(1, "Bob", *answers)), *flags).stdout)
    result = written["predictions"][0]["result"]
    assert [each["type"] for each in result] == ["labels", "choices", "rating"]
    assert (result[2]["value"], len({each["id"] for each in result})) == ({"rating": 2}, 3)


def test_a_unanimous_control_among_others_is_found_or_told(load, export, write_table):
    rows = [row(1, user, tone=tone, topic="x") for user, tone in ((1, "a"), (2, "b"))]
    settings = InputSettings(questions=("*",))
    found = read_questions([export(*rows)], settings)
    assert [each.dataset.question for each in found] == ["tone", "topic"]
    table = write_table("a.csv", [list(rows[0]), *(each.values() for each in rows)])
    assert "no two annotators differ in 'topic'" in load(table, questions=("*",)).notes


def test_a_model_labels_a_project_that_nobody_has_annotated(run, export, tmp_path):
    votes = export(*(task(at, f"word{at}", by(1, choice("xy"[at % 2]))) for at in range(4)))
    run("train", votes, "--questions", "topic", "--method", "mv", "-o", tmp_path / "model")
    fresh = export({"id": 0, "data": {"body": "word1"}, "annotations": []}, name="fresh.json")
    output = run("predict", tmp_path / "model", fresh, "--to", "label-studio-predictions")
    (prediction,) = json.loads(output.stdout)
    assert (prediction["task"], prediction["result"][0]["from_name"]) == (0, "topic")
    assert "annotate one task first" in output.stderr


def test_flags_take_paths_into_the_tasks_data(load, export):
    data = {"post": {"key": "a|1", "body": "Soup", "split": "dev"}, "note": "A longer remark"}
    path = export({"id": 1, "data": data, "annotations": [by(1, choice("x"))]})
    read = load(
        path, item_column="data.post.key", text_column="post.body", keep_columns=("post.split",)
    )
    assert (read.items, read.texts) == (["a|1"], ["Soup"])
    assert read.dataset.kept_fields("a|1") == {"post.split": "dev"}


def test_cloud_storage_is_one_export_with_all_its_controls(load, write):
    one = {"id": 1, "data": {"text": "Bob"}}
    write("bucket/1", json.dumps(by(1, choice("x"), task=one)))
    path = write("bucket/2", json.dumps(by(2, choice("x"), span(0, 3, "PER"), task=one)))
    votes = load(path.parent, questions=("label",)).votes
    assert votes == {("1", "1"): [], ("1", "2"): [("Bob", "PER")]}


def test_a_file_that_each_person_uploaded_to_their_own_project_is_one_item(load, write):
    def export(name, project, pets):
        result = [{"from_name": "kind", "to_name": "image", "value": {"choices": [name]}}]
        annotations = [{"completed_by": 1, "result": result}]
        paths = (
            f"/data/upload/{project}/{project}{at:07}-{pet}.jpg" for at, pet in enumerate(pets)
        )
        tasks = [
            {"id": at, "data": {"image": path}, "annotations": annotations}
            for at, path in enumerate(paths, 1)
        ]
        return write(f"{name}.json", tasks)

    read = load(export("ann", 1, ["cat", "dog"]), export("bo", 2, ["dog", "cat"]))
    assert (len(read.items), read.annotators, len(read.votes)) == (2, ["ann", "bo"], 4)
