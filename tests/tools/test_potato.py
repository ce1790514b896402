import json

import pytest

from crowdtk.tasks import CHOICES, CLASSES, RATINGS


def state(user, spans=(), **schemes):
    pairs = [
        [{"schema": scheme, "name": name}, value]
        for scheme, inputs in schemes.items()
        for name, value in inputs.items()
    ]
    saved = {
        "user_id": user,
        "instance_id_to_label_to_value": {"d1": pairs},
        "instance_id_to_span_to_value": {"d1": [[span, span["name"]] for span in spans]},
        "instance_id_to_behavioral_data": {"d1": {"total_time_ms": 2500}},
    }
    return json.dumps(saved, indent=2)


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
