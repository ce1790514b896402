from dataclasses import fields

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from seqeval.metrics import classification_report
from sklearn import metrics

from crowdtk.data.answers import Answer, Labelling, Span
from crowdtk.errors import DataError
from crowdtk.metrics import resampling
from crowdtk.metrics.resampling import MAX_GROUPS, difference
from crowdtk.metrics.scores import score
from crowdtk.tasks import CHOICES, CLASSES, SPANS, TOKENS
from crowdtk.tasks.choices.answer import Choices
from crowdtk.tasks.classes.answer import Label
from crowdtk.tasks.spans.answer import TextSpans
from crowdtk.tasks.tokens.answer import Tags

BIO = ["O", "O", "B-A", "I-A", "B-B", "I-B"]


def labelling(task, kind, values, has_ids=True, **columns):
    """Each column is a field of the value's type, or else of the answer."""
    answers = []
    for at, value in enumerate(values):
        cells = {name: column[at] for name, column in columns.items()}
        own = {each.name: cells.pop(each.name) for each in fields(kind) if each.name in cells}
        answers.append(Answer(str(at), value=kind(value, **own), **cells))
    return Labelling(task, answers, has_ids)


def classes(values, **columns):
    return labelling(CLASSES, Label, values, **columns)


def tags(values, **columns):
    return labelling(TOKENS, Tags, [each.split() for each in values], **columns)


def spans(values, **columns):
    marked = [[Span(*span) for span in each] for each in values]
    return labelling(SPANS, TextSpans, marked, **columns)


def sentences(texts, labels, has_ids=False):
    return tags(labels, has_ids=has_ids, tokens=[text.split() for text in texts])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("alphabet", [BIO, [*BIO, "E-A", "S-A", "S-B"]])
@given(data=st.data())
def test_span_scores_equal_seqevals(alphabet, data):
    tag = st.sampled_from(alphabet)
    rows = data.draw(st.lists(st.lists(st.tuples(tag, tag), min_size=1), min_size=1))
    gold, ours = ([[each[side] for each in row] for row in rows] for side in (0, 1))
    gold[0][0] = "B-A"
    found = score(tags(map(" ".join, ours)), tags(map(" ".join, gold)))
    expected = classification_report(gold, ours, output_dict=True, zero_division=0)
    for name, row in {"micro avg": found, **found["by_label"]}.items():
        for figure, theirs in (("precision",) * 2, ("recall",) * 2, ("f1", "f1-score")):
            assert row[figure] == pytest.approx(expected[name][theirs])
    assert found["macro_f1"] == pytest.approx(expected["macro avg"]["f1-score"])
    assert found["overlap_f1"] >= found["f1"]


def test_class_scores_equal_scikit_learns():
    rng = np.random.default_rng(0)
    names = np.array(list("abcd"))
    probabilities = rng.dirichlet(np.ones(4), 300)
    gold, ours = names[rng.integers(3, size=300)], names[probabilities.argmax(axis=1)]
    stated = [dict(zip(names, row, strict=True)) for row in probabilities]
    found = score(classes(ours, probabilities=stated), classes(gold))
    assert found["accuracy"] == pytest.approx(metrics.accuracy_score(gold, ours))
    assert found["macro_f1"] == pytest.approx(metrics.f1_score(gold, ours, average="macro"))
    assert found["log_loss"] == pytest.approx(metrics.log_loss(gold, probabilities, labels=names))
    table = np.zeros((4, 4))
    for cell in found["confusion"]:
        table["abcd".index(cell["gold"]), "abcd".index(cell["predicted"])] = cell["count"]
    assert (table == metrics.confusion_matrix(gold, ours)).all()


def test_choice_scores_equal_scikit_learns():
    gold, ours = np.random.default_rng(0).random((2, 200, 3)) < 0.4
    found = score(
        *(
            labelling(CHOICES, Choices, [list(np.array(list("abc"))[row]) for row in each])
            for each in (ours, gold)
        )
    )
    assert found["accuracy"] == pytest.approx(metrics.accuracy_score(gold, ours))
    assert found["precision"] == pytest.approx(metrics.precision_score(gold, ours, average="micro"))
    assert found["f1"] == pytest.approx(metrics.f1_score(gold, ours, average="micro"))
    assert found["macro_f1"] == pytest.approx(metrics.f1_score(gold, ours, average="macro"))


def test_each_span_error_is_named_once():
    gold = [(0, 2, "A"), (3, 6, "A"), (7, 8, "A"), (9, 10, "B")]
    ours = [(0, 2, "A"), (3, 4, "A"), (4, 6, "A"), (7, 8, "B"), (11, 12, "B")]
    found = score(spans([ours]), spans([gold]))
    assert found["errors"] == {"wrong_boundary": 1, "wrong_type": 1, "missed": 1, "extra": 2}
    assert (found["overlap_precision"], found["overlap_recall"]) == (2 / 5, 2 / 4)


def test_one_long_span_does_not_earn_every_overlap():
    found = score(spans([[(0, 9, "A")]]), spans([[(0, 1, "A"), (2, 3, "A"), (4, 5, "A")]]))
    assert found["overlap_recall"] == 1 / 3


def test_span_calibration():
    ours = [(0, 1, "A", 0.95), (1, 2, "A", 0.95), (2, 3, "A", 0.25)]
    found = score(spans([ours]), spans([[(0, 1, "A")]]))
    assert found["calibration_error"] == pytest.approx((0.9 + 0.25) / 3)
    assert found["log_loss"] == pytest.approx(metrics.log_loss([1, 0, 0], [0.95, 0.95, 0.25]))
    assert [each["right"] for each in found["calibration"]] == [0, 0.5]


def test_a_span_of_tags_is_as_confident_as_its_weakest_token():
    found = score(tags(["B-A I-A O"], confidences=[[0.9, 0.6, 0.1]]), tags(["B-A I-A O"]))
    assert found["calibration_error"] == pytest.approx(0.4)


def test_missing_and_null_predictions_are_wrong_and_told():
    ours, gold = classes(["a", None, "a"]), classes(["a", "a", None, "a"])
    found = score(ours, gold)
    assert (found["accuracy"], found["items"]) == (1 / 3, 3)
    assert (found["missing"], found["unscored"], len(found["notes"])) == (1, 1, 2)
    assert score(ours, gold, skip_missing=True)["accuracy"] == 1 / 2


def test_tokens_that_the_gold_leaves_open_are_not_scored():
    gold = labelling(TOKENS, Tags, [["B-A", None, "O"]])
    assert score(tags(["B-A B-A O"]), gold)["precision"] == 1
    assert score(tags(["B-A O B-A"]), gold)["precision"] == 0.5
    gold = labelling(TOKENS, Tags, [["NOUN", None, "VERB"]])
    assert score(tags(["NOUN NOUN NOUN"]), gold)["accuracy"] == 0.5


def test_schemes_may_differ_but_plain_tags_are_not_spans():
    assert score(tags(["U-A B-A L-A"]), tags(["S-A B-A E-A"]))["f1"] == 1
    assert score(tags(["O O"]), tags(["O N"]))["accuracy"] == 0.5
    with pytest.raises(DataError, match="spell no spans"):
        score(tags(["PER O"]), tags(["B-PER O"]))


def test_tags_meet_character_spans_in_either_direction():
    tagged = sentences(["New York , 東 京"], ["B-L I-L O B-L O"], has_ids=True)
    marked = spans([[(1, 10, "L"), (12, 14, "L")]], text=[" New  York, 東京"])
    for ours, gold in ((tagged, marked), (marked, tagged)):
        found = score(ours, gold)
        assert (found["f1"], found["overlap_f1"]) == (0.5, 1)
    with pytest.raises(DataError, match="NewYork"):
        score(tagged, spans([[]], text=["Newark"]))


def test_spans_on_other_tokens_are_compared_by_character():
    ours, gold = sentences(["Tibet an tea"], ["B-A I-A B-B"]), sentences(["Tibetan tea"], ["B-A O"])
    found = score(ours, gold)
    assert (found["precision"], found["recall"]) == (0.5, 1)
    assert "by character" in found["notes"][0]
    with pytest.raises(DataError, match="token 1"):
        score(sentences(["a b"], ["N N"]), sentences(["ab"], ["N"]))


def test_files_without_ids_match_by_order_or_else_by_text():
    ours = sentences(["a", "b", "c"], ["B-A", "O", "B-B"])
    assert score(ours, ours)["matched_by"] == "order"
    found = score(ours, sentences(["c", "a"], ["B-B", "B-A"]))
    assert (found["matched_by"], found["f1"], found["unscored"]) == ("text", 1, 1)


@pytest.mark.parametrize(
    ("ours", "gold", "message"),
    [
        (sentences(["a b"], ["O O"]), sentences(["a c"], ["O O"]), "token 2 .* 'b', but 'c'"),
        (sentences(["a"], ["N"], True), sentences(["a c"], ["N N"], True), "missing, but 'c'"),
        (spans([[]], text=["one"]), spans([[]], text=["two"]), "reads 'one', but 'two'"),
        (classes("ab"), classes("a", has_ids=False), "give both files ids"),
        (classes("a"), Labelling(CLASSES, [Answer("x", value=Label("a"))]), "no item is in both"),
        (classes("a"), tags(["O"]), "same task"),
        (classes("a"), classes([None]), "gold has no labels"),
        (Labelling(CLASSES, [Answer("0", value=Label("a"))] * 2), classes("a"), "second answer"),
    ],
)
def test_files_that_do_not_belong_together_are_refused(ours, gold, message):
    with pytest.raises(DataError, match=message):
        score(ours, gold)


def test_two_spellings_of_a_label_are_pointed_out():
    assert "'Yes'" in score(classes(["yes"]), classes(["Yes"]))["notes"][0]


@pytest.mark.parametrize("size", [500, 3 * MAX_GROUPS])
def test_the_interval_of_an_accuracy_is_the_binomials(size):
    right = int(0.8 * size)
    found = score(classes("a" * right + "b" * (size - right)), classes("a" * size), 2000)
    low, high = stats.binomtest(right, size).proportion_ci()
    assert found["intervals"]["accuracy"] == pytest.approx([low, high], abs=(high - low) / 10)


def test_the_paired_p_value_is_the_sign_tests():
    gold = classes("a" * 60)
    ours, other = classes("a" * 14 + "b" * 6 + "a" * 40), classes("b" * 14 + "a" * 46)
    gap = score(ours, gold, 10_000, against=other)["against"]["difference"]
    assert gap["value"] == pytest.approx(8 / 60)
    assert gap["p_value"] == pytest.approx(stats.binomtest(14, 20).pvalue, abs=0.01)
    assert gap["interval"][0] < gap["value"] < gap["interval"][1]


def test_equal_predictions_do_not_differ():
    ratio = np.array([[1.0, 2], [0, 3]])
    assert difference(ratio, ratio, resampling.ratio, 50, 0) == {
        "value": 0,
        "interval": [0, 0],
        "p_value": 1,
    }


def test_nothing_to_find_scores_zero_as_in_conlleval():
    found = score(tags(["O O"]), tags(["O O"]), 20)
    assert (found["f1"], found["intervals"]["f1"], found["by_label"]) == (0, [0, 0], {})
