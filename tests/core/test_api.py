import json
import pickle
import typing
from functools import partial

import numpy as np
import pandas as pd
import pytest

import crowdtk

VOTES = [
    {"item": item, "annotator": who, "label": label}
    for item, labels in {"t1": "xxy", "t2": "yyy"}.items()
    for who, label in zip("abc", labels, strict=True)
]


def test_the_public_names_all_exist():
    assert all(getattr(crowdtk, name).__doc__ for name in crowdtk.__all__)
    with pytest.raises(AttributeError):
        _ = crowdtk.nothing


def test_aggregate_gives_what_the_command_prints(run, samples):
    inputs = (samples / "votes.csv", samples / "items.jsonl")
    printed = [json.loads(line) for line in run("aggregate", *inputs).stdout.splitlines()]
    given = list(crowdtk.aggregate(*inputs))
    assert [each["label"] for each in given] == [each["label"] for each in printed]
    assert [each["confidence"] for each in given] == [each["confidence"] for each in printed]


def test_records_and_frames_agree():
    frame = pd.DataFrame(VOTES).rename(columns={"item": "task", "annotator": "worker"})
    frame.loc[len(frame)] = ["t1", "d", np.nan]
    from_frame = crowdtk.aggregate(frame, method="mv")
    assert list(from_frame) == list(crowdtk.aggregate(VOTES, method="mv"))
    assert pd.DataFrame(from_frame)["label"].tolist() == ["x", "y"]
    assert "1 empty answer" in from_frame.notes[0]


def test_options_reach_the_fit():
    result = crowdtk.aggregate(VOTES, method="ir", trust="c", settings={"ir.iterations": 2})
    assert next(iter(result))["label"] == "y"
    assert result.metrics()["settings"]["ir"]["iterations"] == 2


def test_mistakes_are_named():
    with pytest.raises(crowdtk.UsageError, match="did you mean 'method'"):
        crowdtk.aggregate(VOTES, metod="mv")
    with pytest.raises(crowdtk.UsageError, match=r"input\.task"):
        crowdtk.aggregate(VOTES, task="ratings")
    with pytest.raises(crowdtk.DataError, match="<input 1>:2"):
        crowdtk.aggregate([VOTES[0], {"item": "t1", "annotator": "b", "lable": "x"}])


def test_simulate_train_predict_and_evaluate_chain_together(samples, tmp_path):
    gold = samples / "gold.conll"
    crowd = crowdtk.simulate_crowd(gold, settings={"annotators": 4, "expertise": 0.9})
    crowdtk.train(crowd).save(tmp_path / "model")
    model = crowdtk.load_model(tmp_path / "model")
    assert crowdtk.evaluate(model.predict(crowd), gold)["f1"] > 0.95
    assert len(model.crfsuite_attributes(["Rome", "fell"])) == 2


def test_read_writes_what_it_read(tmp_path):
    crowdtk.read(VOTES).write(tmp_path / "votes.csv")
    assert list(crowdtk.read(tmp_path / "votes.csv")) == VOTES


def test_reports_requests_and_comparisons(samples, tmp_path):
    votes, gold = samples / "votes.csv", samples / "gold.jsonl"
    report = crowdtk.build_report(votes, method="ir")
    report.write(tmp_path / "page.html")
    assert len(report.findings["annotators"]) == 6
    assert (tmp_path / "page.html").read_text().lower().startswith("<!doctype html>")
    assert len(crowdtk.active_select(votes, method="ir", settings={"batch": 3})) == 3
    compared = crowdtk.compare(votes, gold=gold, settings={"methods": ["mv", "ir"]})
    assert {row["method"] for row in compared["rows"]} == {"mv", "ir"}


def test_records_and_files_keep_their_order_and_get_the_commands_notes(write):
    first = [{"item": "first", "annotator": "a", "label": "x"}]
    result = crowdtk.aggregate(first, write("v.csv", "item,annotator,label\nt,A,x\n"), method="mv")
    assert [each["item"] for each in result] == ["first", "t"]
    assert any("names look alike" in note for note in result.notes)


def test_a_frames_named_index_is_read():
    frame = pd.DataFrame(VOTES).set_index(["item", "annotator"])
    assert list(crowdtk.read(frame)) == VOTES


def test_pythons_own_values_are_understood():
    vote = {"item": "t", "annotator": "a", "text": "ab c", "label": np.nan}
    assert next(iter(crowdtk.read([vote | {"label": {"y", "x"}}])))["label"] == ["x", "y"]
    (read,) = crowdtk.read([vote | {"spans": [(np.int64(0), np.int64(2), "X")]}])
    assert read["spans"] == [{"start": 0, "end": 2, "label": "X"}]


def test_records_with_no_answers_are_told():
    assert "no answers" in crowdtk.aggregate([{"item": "t", "text": "Hi"}]).notes[0]


@pytest.mark.parametrize(
    "options", [{"resamples": -1}, {"resamples": 10**9}, {"resamples": 2.5}, {"settings": "seed=1"}]
)
def test_bad_options_are_usage_errors(options):
    with pytest.raises(crowdtk.UsageError):
        crowdtk.evaluate(VOTES[:1], VOTES[:1], **options)


def test_new_votes_are_read_in_the_models_tags():
    vote = {"item": "s", "annotator": "a", "tokens": ["to", "go", "oh"], "labels": ["B", "V", "I"]}
    model = crowdtk.train([vote], method="mv")
    new = vote | {"tokens": ["oh", "to"], "labels": ["I", "B"]}
    assert next(iter(model.predict([new], trust="a")))["labels"] == ["I", "B"]
    with pytest.raises(crowdtk.DataError, match="<input 1>:1: the model has no label 'Q'"):
        model.predict([new | {"labels": ["Q", "B"]}])


@pytest.mark.parametrize("method", ["ir,mv", ["ir", "mv"]])
def test_compare_takes_its_methods_and_tells_of_the_input(method):
    blank = {"item": "t1", "annotator": "d", "label": None}
    compared = crowdtk.compare([*VOTES, blank], gold=VOTES[:1], method=method)
    assert [row["method"] for row in compared["rows"]] == ["ir", "mv"]
    assert "1 empty answer" in compared["notes"][0]


NUMBERED = pd.DataFrame({"task": [7, 7, 10, 10], "worker": [1, 2, 1, 2], "label": [0, 0, 2, 2]})


def test_the_signatures_can_be_inspected():
    for name in ("aggregate", "evaluate", "train", "active_select", "read", "compare", "replay"):
        assert "return" in typing.get_type_hints(getattr(crowdtk, name))


def test_a_frame_comes_back_in_its_own_types():
    result = crowdtk.aggregate(NUMBERED, method="mv")
    frame = result.to_pandas()
    assert frame[["item", "label"]].to_dict("list") == {"item": [7, 10], "label": [0, 2]}
    assert frame["probabilities"][1] == {0: 0.0, 2: 1.0}
    assert (result.ids, result.labels) == ([7, 10], [0, 2])
    assert [each["item"] for each in result] == ["7", "10"]
    assert crowdtk.read(NUMBERED).to_pandas()["annotator"].tolist() == [1, 2, 1, 2]


def test_digits_that_were_text_stay_text():
    frame = crowdtk.aggregate(NUMBERED.astype({"label": str}), method="mv").to_pandas()
    assert frame[["item", "label"]].to_dict("list") == {"item": [7, 10], "label": ["0", "2"]}


def test_a_wide_frame_with_gaps_is_read():
    wide = pd.DataFrame({"id": [1, 2, 3], "ann": [0, 1, 1], "bo": [0, None, 1], "cy": [1, 1, 0]})
    frame = crowdtk.aggregate(wide, method="mv").to_pandas()
    assert frame[["item", "label"]].to_dict("list") == {"item": [1, 2, 3], "label": [0, 1, 1]}
    assert frame["label"].dtype == np.int64


def test_a_consensus_is_looked_up_shown_and_pickled():
    result = crowdtk.aggregate(VOTES, method="mv")
    assert result["t2"] == list(result)[1]
    assert ("t1" in result, "t3" in result, result["t1"] in result) == (True, False, True)
    np.testing.assert_allclose(result.probabilities, [[2 / 3, 1 / 3], [0, 1]])
    assert repr(result) == "<Consensus: 2 items (classes, 2 labels); 0 notes>"
    again = pickle.loads(pickle.dumps(result))
    assert (list(again), again.metrics()) == (list(result), result.metrics())
    sure, unsure = result.split(0.9)
    assert (sure.ids, unsure.ids) == (["t2"], ["t1"])


def test_models_answers_and_requests_pickle(samples):
    model = crowdtk.train(samples / "votes.csv", samples / "items.jsonl")
    new = [{"item": "n", "text": "what a lovely day"}]
    assert list(pickle.loads(pickle.dumps(model)).predict(new)) == list(model.predict(new))
    for result in (crowdtk.read(VOTES), crowdtk.active_select(VOTES, settings={"available": "d"})):
        assert list(pickle.loads(pickle.dumps(result))) == list(result) != []


def test_what_was_read_keeps_a_tools_own_ids(samples, tmp_path):
    export = samples / "exports" / "label-studio.json"
    crowdtk.aggregate(export, method="mv").write(tmp_path / "a.json", "label-studio")
    crowdtk.aggregate(crowdtk.read(export), method="mv").write(tmp_path / "b.json", "label-studio")
    assert (tmp_path / "a.json").read_text() == (tmp_path / "b.json").read_text()


def test_requests_are_a_list_with_notes_and_take_a_pool():
    requests = crowdtk.active_select(VOTES, pool=[{"item": "t2", "annotator": "d"}])
    assert isinstance(requests, list)
    assert [(each["item"], each["annotator"]) for each in requests] == [("t2", "d")]
    assert any("no answers yet from 'd'" in note for note in requests.notes)


@pytest.mark.parametrize(
    ("options", "note"),
    [
        ({"settings": {"ir.iterations": 9}}, "that is for --method ir"),
        ({"settings": {"mv.ties": "random"}}, "that is for --method mv"),
        ({"settings": {"auto.classes.text": False}}, "on classes, choices"),
        ({"settings": {"select.batch": 3}}, "active-select"),
        ({"groups": {"llm": "anotator1"}}, "did you mean 'annotator1'"),
        ({"covers": {"annotator1": "PEER"}}, "did you mean 'PER'"),
    ],
)
def test_a_setting_without_effect_is_told(samples, options, note):
    assert note in " ".join(crowdtk.aggregate(samples / "ann.conll", **options).notes)


def test_settings_that_take_effect_get_no_note(samples):
    options = {"settings": {"auto.sequences.threshold": 0.5}, "trust": "annotator1", "seed": 3}
    assert "no effect" not in " ".join(crowdtk.aggregate(samples / "ann.conll", **options).notes)


def test_a_fits_options_are_told_where_nothing_is_fitted():
    (note,) = crowdtk.evaluate(VOTES[:1], VOTES[:1], method="pan")["notes"]
    assert note.startswith("method has no effect")
    notes = crowdtk.train(VOTES).predict(VOTES, settings={"auto.classes.text": False}).notes
    assert notes[0].startswith("auto.classes.text has no effect")


WIDE = pd.DataFrame({"a": [1, 2, 1], "b": [1, 2, 2], "c": [1, 2, 1]}, index=[30, 10, 20])
LONG = WIDE.rename_axis("item").reset_index().melt("item", var_name="worker", value_name="label")


@pytest.mark.parametrize(
    ("frame", "layout"),
    [
        (WIDE, "auto"),
        (WIDE.mask(np.eye(3, dtype=bool)[[0, 2, 1]]), "auto"),
        (WIDE.T.rename_axis("annotator"), "transposed"),
        (pd.DataFrame({label: (label == WIDE).sum(axis=1) for label in (1, 2)}), "counts"),
        (pd.DataFrame({"id": WIDE.index, "votes": list(WIDE.to_numpy())}), "list"),
        (LONG[["item", "worker"]].join(pd.get_dummies(LONG["label"], dtype=int)), "one-hot"),
    ],
)
def test_integers_come_back_from_every_layout(frame, layout):
    found = crowdtk.aggregate(frame, method="mv", settings={"input.layout": layout}).to_pandas()
    assert found[["item", "label"]].to_numpy().tolist() == [[30, 1], [10, 2], [20, 1]]
    assert found["label"].dtype.kind == "i"


def test_choices_and_each_question_keep_their_types():
    frame = LONG.rename(columns={"label": "grade"}).assign(digit="7")
    found = crowdtk.aggregate(frame, method="mv", settings={"input.questions": ["grade", "digit"]})
    assert found.to_pandas()["label"].tolist()[:2] == [1, "7"]
    choices = LONG.assign(label=[[each, 5] for each in LONG["label"]])
    assert crowdtk.aggregate(choices, method="mv").to_pandas()["label"][0] == [1, 5]


def test_predictions_and_simulations_keep_the_types():
    model = crowdtk.train(LONG.assign(text=LONG["item"].map({30: "up", 10: "down", 20: "up up"})))
    predicted = model.predict(pd.DataFrame({"item": [5], "text": ["up"]})).to_pandas()
    assert predicted[["item", "label"]].to_numpy().tolist() == [[5, 1]]
    crowd = crowdtk.simulate_crowd(pd.DataFrame({"task": [4, 5], "label": [1, 2]})).to_pandas()
    assert (set(crowd["item"]), set(crowd["label"])) == ({4, 5}, {1, 2})


def test_a_candidate_may_be_named_by_a_number():
    votes = [
        {"item": at, "annotator": who, "label": at % 2} for at in range(30) for who in (1, 2, 3)
    ]
    assert crowdtk.audit_labels(votes, candidates=3)["candidates"]["3"]["passed"]


def test_anonymous_votes_stay_anonymous_in_a_converted_file(tmp_path):
    votes = crowdtk.read([{"id": at, "votes": list("xxyx"[at:] + "y")} for at in range(4)])
    votes.write(tmp_path / "votes.csv")
    assert crowdtk.build_report(tmp_path / "votes.csv").findings["overview"]["anonymous"]


@pytest.mark.parametrize(
    ("command", "settings", "note"),
    [
        (crowdtk.aggregate, {"input.task": "ratings", "ratings.average": "mean"}, "--method mv"),
        (partial(crowdtk.compare, gold=LONG[:3], method="mv"), {"pan.iterations": 3}, "method pan"),
        (crowdtk.simulate_crowd, {"errors.split": 0}, "simulating spans"),
        (crowdtk.simulate_crowd, {"input.keep_columns": ["worker"]}, "keep_columns has no"),
    ],
)
def test_each_command_tells_of_its_idle_settings(command, settings, note):
    result = command(LONG[:3], settings=settings)
    assert note in " ".join(result["notes"] if isinstance(result, dict) else result.notes)


def test_a_series_is_a_column_of_labels():
    votes, gold = LONG.set_index(["item", "worker"])["label"], WIDE["b"].rename_axis("task")
    found = crowdtk.aggregate(votes, gold=gold, method="mv")
    assert (found.ids, found.scores["accuracy"]) == ([30, 10, 20], pytest.approx(2 / 3))


@pytest.mark.parametrize("library", ["pyarrow", "polars"])
def test_other_libraries_frames_keep_their_types(library):
    module, columns = pytest.importorskip(library), LONG.to_dict("list")
    columns["label"][0] = None
    frame = module.table(columns) if library == "pyarrow" else module.DataFrame(columns)
    found = crowdtk.aggregate(frame, method="mv").to_pandas()
    assert found[["item", "label"]].to_numpy().tolist() == [[30, 1], [10, 2], [20, 1]]


def test_records_may_name_their_columns_as_a_hugging_face_dataset_does():
    dataset = type("Dataset", (list,), {"column_names": list(VOTES[0])})(VOTES)
    assert crowdtk.aggregate(dataset, method="mv").ids == ["t1", "t2"]


def test_a_series_of_gold_goes_by_its_index_where_the_items_are_numbered_from_zero():
    votes = pd.DataFrame({"item": [2, 0, 1], "annotator": "a", "label": ["z", "x", "y"]})
    found = crowdtk.aggregate(votes, gold=pd.Series(["x", "y"]))
    assert found.scores["accuracy"] == 1
    assert crowdtk.evaluate(found, pd.Series(["x", "y", "z"]))["accuracy"] == 1


@pytest.mark.parametrize("collection", [set, np.array, pd.Series])
def test_names_may_come_in_any_collection(collection):
    assert crowdtk.aggregate(VOTES, trust=collection(["c"]))["t1"]["label"] == "y"


@pytest.mark.parametrize("command", [crowdtk.active_select, partial(crowdtk.audit_sample, size=2)])
@pytest.mark.parametrize("name", ["out.jsonl", "out.csv"])
def test_requests_carry_the_kept_columns(command, name, tmp_path):
    votes = [each | {"source": f"of {each['item']}"} for each in VOTES[:-1]]
    command(votes, settings={"input.keep_columns": "source"}).write(tmp_path / name)
    assert "of t2" in (tmp_path / name).read_text()


def test_training_says_that_it_keeps_no_columns():
    model = crowdtk.train(LONG, settings={"input.keep_columns": "worker"})
    assert "input.keep_columns has no effect" in " ".join(model.notes)


def test_an_extension_that_is_not_written_is_told(tmp_path):
    consensus = crowdtk.aggregate(VOTES)
    assert "holds jsonl" in consensus.write(tmp_path / "out.feather")[0]
    assert not consensus.write(tmp_path / "out.feather", to="jsonl")


def asked(*rows):
    """A consensus on (item, question, three annotators' labels) rows."""
    votes = [
        {"item": item, "question": question, "annotator": who, "label": label}
        for item, question, labels in rows
        for who, label in zip("abc", labels, strict=True)
    ]
    return crowdtk.aggregate(votes, method="mv", settings={"input.question_column": "question"})


def test_questions_on_some_of_the_items_keep_the_input_order():
    found = asked(
        ("1", "q", "xxx"),
        ("1", "r", "xxx"),
        ("2", "r", "xxx"),
        ("3", "q", "xxx"),
        ("3", "r", "xxx"),
        ("4", "r", "xxx"),
    )
    assert [each["item"] for each in found] == ["1", "1", "2", "3", "3", "4"]
    assert 2 in found
    assert 5 not in found


def test_both_sides_of_a_split_keep_the_input_order():
    found = asked(("1", "q", "xxx"), ("1", "r", "xxy"), ("2", "q", "xxy"), ("2", "r", "xxx"))
    assert [[each["item"] for each in part] for part in found.split(0.9)] == [["1", "2"]] * 2


@pytest.mark.parametrize(
    ("options", "note"),
    [
        ({"groups": {"g": ["a", "b"], "h": ["b", "c"]}}, "'b' is in the groups 'g', 'h'"),
        ({"groups": {"g": "a*"}}, "holds only 'a'"),
        ({"trust": "a", "settings": {"input.exclude": "a"}}, "none of their answers count"),
        ({"trust": "a,b"}, "repeat --trust"),
    ],
)
def test_names_that_do_less_than_they_seem_are_told(options, note):
    (found,) = (each for each in crowdtk.aggregate(VOTES, **options).notes if "exclud" not in each)
    assert note in found


def test_gold_in_an_input_folder_is_told_and_stops_an_audit(write):
    write("in/votes.jsonl", VOTES)
    gold = write("in/checked.jsonl", [{"item": "t1", "annotator": "ex", "label": "y"}])
    assert "is also an input" in " ".join(crowdtk.aggregate(gold.parent, gold=gold).notes)
    with pytest.raises(crowdtk.UsageError, match="is also an input"):
        crowdtk.audit_labels(gold.parent, gold=gold)
    assert crowdtk.audit_labels(gold.parent, gold=gold, trust="ex")["unchecked"]["value"] == 0


def test_commands_that_fit_nothing_send_a_fits_settings_to_those_that_do(samples):
    idle = {"settings": {"auto.classes.text": False}}
    predicted = crowdtk.train(VOTES).predict(VOTES, **idle)
    tested = crowdtk.audit_labels(samples / "panel.csv", candidates="model-*", **idle)
    for notes in (predicted.notes, tested["notes"]):
        assert "text has no effect on this run; that is for commands that fit" in " ".join(notes)
