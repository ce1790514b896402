import json

import pytest

from crowdtk.tasks import CHOICES, CLASSES, RATINGS


def state(user, spans=(), clicks=(), more=(), **schemes):
    pairs = [
        [{"schema": scheme, "name": name}, value]
        for scheme, inputs in schemes.items()
        for name, value in inputs.items()
    ]
    saved = {
        "user_id": user,
        "instance_id_to_label_to_value": {"d1": pairs},
        "instance_id_to_span_to_value": {"d1": [[span, span["name"]] for span in spans]},
        "instance_id_to_behavioral_data": {
            "d1": {"total_time_ms": 2500, "annotation_changes": clicks}
        },
    }
    return json.dumps(saved | dict(more), indent=2)


@pytest.mark.parametrize(
    ("inputs", "expected", "task"),
    [
        ({"rude": "true"}, "rude", CLASSES),
        ({"rude": "rude", "free_response": "and loud"}, "rude", CLASSES),
        ({"0": "0"}, "0", CLASSES),
        ({"rude": "1", "kind": False, "loud": "on"}, {"rude", "loud"}, CHOICES),
        ({"select-one": "rude"}, "rude", CLASSES),
        ({"first reply": "rude"}, "rude", CLASSES),
        ({"scale_4": "4"}, "4", RATINGS),
        ({"tone": "37"}, "37", RATINGS),
        ({"tone": "true"}, "tone", CLASSES),
        ({"slider": "37"}, "37", RATINGS),
    ],
)
def test_each_kind_of_input(load, write, inputs, expected, task):
    read = load(write("out/ann/user_state.json", state("ann", tone=inputs)).parent.parent)
    assert (read.votes, read.dataset.task) == ({("d1", "ann"): expected}, task)
    assert read.dataset.history.seconds.tolist() == [2.5]


def test_spans_take_their_texts_from_the_data_file(load, write):
    write(
        "out/ann/user_state.json",
        state("ann", [{"schema": "s", "name": "PER", "start": 0, "end": 3}]),
    )
    folder = write("out/bo/user_state.json", state("bo")).parent.parent
    read = load(folder, write("data.jsonl", [{"id": "d1", "text": "Ida left"}]))
    assert read.votes == {("d1", "ann"): [("Ida", "PER")], ("d1", "bo"): []}


def test_version_1_counts_each_answer_once_and_no_survey(load, write):
    line = {"displayed_text": "Go away", "label_annotations": {"tone": {"rude": "1"}}}
    line |= {"span_annotations": [], "behavioral_data": {"time_string": "Time spent: 0d 0h 1m 5s "}}
    consent = line | {"id": "consent.html", "label_annotations": {"I agree": {"Yes": "1"}}}
    write("out/ann/annotated_instances.jsonl", [consent, line | {"id": "d1"}])
    write("out/ann/annotation_order.txt", "d1\n")
    whole = write("out/annotated_instances.jsonl", [line | {"instance_id": "d1", "user_id": "ann"}])
    for path, skipped in ((whole, {}), (whole.parent, {"survey": 1})):
        read = load(path)
        assert (read.votes, read.texts) == ({("d1", "ann"): "rude"}, ["Go away"])
        assert (read.skipped, read.dataset.history.seconds.tolist()) == (skipped, [65])


@pytest.mark.parametrize(
    "content",
    [
        "user,instance_id,tone:::rude,tone:::kind\nann,d1,1.0,\nbo,d1,,2.0\n",
        "User;Instance_ID;tone:::rude;tone:::kind\nann;d1;1,0;\nbo;d1;;2,0\n",
        "instance_id,user_id,tone.rude,tone.kind\nd1,ann,rude,\nd1,bo,,kind\n",
    ],
)
def test_tables(load, write, content):
    assert load(write("a.csv", content)).votes == {("d1", "ann"): "rude", ("d1", "bo"): "kind"}


def span(start, end, **more):
    return {"schema": "s", "name": "PER", "start": start, "end": end, **more}


def click(time, name, action="select", **more):
    return {"timestamp": time, "schema_name": "tone", "label_name": name, "action": action, **more}


@pytest.fixture
def output(write):
    return lambda *given, **more: (
        write("out/ann/user_state.json", state("ann", *given, **more)).parent.parent
    )


def test_a_page_that_was_passed_has_nothing_on_it(load, write, output):
    order = {"instance_id_ordering": ["d0", "d1", "d2", "d3"], "current_instance_index": 2}
    texts = write("data.jsonl", [{"id": f"d{at}", "text": "Ida left"} for at in range(4)])
    folder = output([span(0, 3)], more=order)
    assert load(folder, texts).votes == {("d0", "ann"): [], ("d1", "ann"): [("Ida", "PER")]}
    assert list(load(folder, texts, empty="unseen").votes) == [("d1", "ann")]
    folder = output([span(0, 3)], more=order | {"current_phase_and_page": ["done", None]})
    assert load(folder, texts).votes["d2", "ann"] == []


def test_only_the_spans_on_the_text_are_read(load, refusal, write, output):
    texts = write("data.jsonl", [{"id": "d1", "text": "Ida left", "reply": "So Bo said"}])
    on_reply = span(3, 5, target_field="reply")
    folder = output([span(0, 3, target_field="text"), on_reply])
    assert load(folder, texts).votes == {("d1", "ann"): [("Ida", "PER")]}
    assert load(folder, texts, text_column="reply").votes == {("d1", "ann"): [("Bo", "PER")]}
    assert "--text-column reply" in refusal(output([on_reply]), texts)


@pytest.mark.parametrize(
    ("names", "clicks", "expected"),
    [
        ("54", [click(1, "5"), click(3, "5"), click(2, "4")], "5"),
        ("xy", [click(1, "x"), click(2, "y", old_value="x")], "y"),
        ("xy", [click(1, "x"), click(2, "y")], {"x", "y"}),
        ("54", [click(1, "3", "deselect")], {"4", "5"}),
    ],
)
def test_the_last_click_on_a_radio_button_stands(load, output, names, clicks, expected):
    folder = output(clicks=clicks, tone={name: name for name in names})
    assert load(folder).votes == {("d1", "ann"): expected}


def test_each_row_of_a_grid_is_a_question_even_where_all_agree(load, output):
    folder = output(quality={"fluency": "3", "accuracy": "5"})
    read = load(folder, label_column="quality.accuracy")
    assert (read.votes, read.dataset.task) == ({("d1", "ann"): "5"}, RATINGS)


@pytest.mark.parametrize(
    ("text", "start"),
    [("  So  Ida left", 3), ("🎉🎉 Ida left", 5), ("a\tb\r\n\nIda", 4), ("\n 🎉  \t Ida", 3)],
)
def test_offsets_count_in_the_text_as_it_was_shown(load, write, output, text, start):
    read = load(output([span(start, start + 3)]), write("data.jsonl", [{"id": "d1", "text": text}]))
    assert (read.votes, read.texts) == ({("d1", "ann"): [("Ida", "PER")]}, [text])


def test_clicks_in_no_known_order_are_all_kept(load, output):
    answers = load(output(tone={"5": "5", "4": "4"})).dataset.answers()
    assert sorted(each.value.name for each in answers) == ["4", "5"]
