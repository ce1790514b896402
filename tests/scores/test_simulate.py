import json
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import crowdtk
from crowdtk import pipeline
from crowdtk.config import load_config
from crowdtk.data.answers import Answer, Labelling, Span
from crowdtk.data.labels import tag_spans
from crowdtk.errors import UsageError
from crowdtk.metrics.annotators import profiles
from crowdtk.metrics.scores import score
from crowdtk.reading.read import read, read_labelling
from crowdtk.simulate.assignment import assign
from crowdtk.simulate.settings import SimulateSettings
from crowdtk.simulation import simulate
from crowdtk.tasks import CHOICES, CLASSES, SPANS, TOKENS
from crowdtk.tasks.choices.answer import Choices
from crowdtk.tasks.classes.answer import Label
from crowdtk.tasks.spans.answer import TextSpans
from crowdtk.tasks.tokens.answer import Tags

FOUR_CLASSES = Labelling(
    CLASSES, [Answer(str(at), value=Label("abcd"[at % 4])) for at in range(2000)]
)


def simulated(gold, **settings):
    config = load_config().changed({"simulate": settings})
    return simulate(gold, config.section(SimulateSettings), np.random.default_rng(0))


def sentence(tags):
    tokens = [f"w{at}" for at in range(len(tags.split()))]
    return Labelling(TOKENS, [Answer("s", tokens=tokens, value=Tags(tags.split()))])


def shares(tags, **settings):
    answers = simulated(sentence(tags), annotators=2000, **settings).dataset.answers()
    return {key: n / 2000 for key, n in Counter(" ".join(a.value.tags) for a in answers).items()}


def only(kind, **more):
    return {"ignore": 0, "boundary": 0, "split": 0, kind: 1, **more}


def rightness(result):
    """[items, annotators] for FOUR_CLASSES, where everyone answers everything."""
    votes = result.dataset.layers[0].votes
    return (votes.label == votes.site % 4).reshape(len(FOUR_CLASSES.answers), -1)


def test_the_default_errors_are_the_sembler_papers():
    expected = {"O B-G I-G O": 0.4, "O O O O": 0.2, "O B-G B-G O": 0.2}
    expected |= dict.fromkeys(["B-G I-G I-G O", "O B-G I-G I-G", "O O B-G O", "O B-G O O"], 0.05)
    assert shares("O B-G I-G O", expertise=0.4) == pytest.approx(expected, abs=0.025)


def test_an_impossible_move_leaves_the_span_right_or_is_redrawn():
    expected = {"O O": 1 / 2, "B-G I-G": 1 / 8, "B-G O": 3 / 8}
    assert shares("B-G O", expertise=0) == pytest.approx(expected, abs=0.03)
    redrawn = shares("B-G O", expertise=0, errors={"redraw": True})
    assert redrawn == pytest.approx({"O O": 1 / 2, "B-G I-G": 1 / 2}, abs=0.03)


def test_wrong_types_and_invented_spans():
    assert shares("B-A O B-B", expertise=0, errors=only("type")) == {"B-B O B-A": 1}
    found = shares("B-A O", expertise=0, errors=only("ignore", spurious=0.3))
    assert found == pytest.approx({"O O": 0.7, "O B-A": 0.3}, abs=0.03)


def test_segmentation_stays_a_segmentation_in_its_own_scheme():
    found = shares("B E S B M E", expertise=0.5)
    assert {"S S S B M E", "B M E B M E", "S B E B M E"} < found.keys()
    for tags in found:
        assert sum(end - start for start, end, _ in tag_spans(tags.split())) == 6
        assert tags[0] in "BS"
        assert tags[-1] in "ES"


def test_plain_tags_are_noised_one_by_one():
    expected = {"NN VB": 0.64, "NN NN": 0.16, "VB VB": 0.16, "VB NN": 0.04}
    assert shares("NN VB", expertise=0.8) == pytest.approx(expected, abs=0.03)


def test_character_spans_keep_their_text_and_nesting():
    spans = [Span(1, 16, "ORG"), Span(9, 16, "LOC")]
    gold = Labelling(SPANS, [Answer("d", text=" Bank of England\tsaid so", value=TextSpans(spans))])
    for answer in simulated(gold, expertise=1).dataset.answers():
        assert (answer.text, answer.value.spans) == (gold.answers[0].text, spans)
    noisy = simulated(gold, expertise=0, annotators=100).dataset.answers()
    assert {(6, 16, "ORG"), (9, 21, "LOC")} < {span[:3] for a in noisy for span in a.value.spans}


def test_choices_are_lost_and_added_alike():
    answers = [Answer(str(at), value=Choices(["abcdef"[at % 5], "f"])) for at in range(1000)]
    result = simulated(Labelling(CHOICES, answers), annotators=1, expertise=0.8)
    found = score(Labelling(CHOICES, list(result.dataset.answers())), result.gold)
    assert (found["precision"], found["recall"]) == pytest.approx((0.8, 0.8), abs=0.03)


@pytest.mark.parametrize("setting", ["shared_errors", "difficulty"])
def test_related_errors_leave_each_accuracy_as_it_was(setting):
    apart = rightness(simulated(FOUR_CLASSES, expertise=[0.5, 0.8]))
    related = rightness(simulated(FOUR_CLASSES, expertise=[0.5, 0.8], **{setting: 0.7}))
    for right in (apart, related):
        assert right.mean(axis=0) == pytest.approx([0.5, 0.8], abs=0.03)
    assert abs(np.corrcoef(apart.T)[0, 1]) < 0.06 < 0.2 < np.corrcoef(related.T)[0, 1]


def test_no_expertise_value_goes_unused():
    with pytest.raises(UsageError, match="more expertise values"):
        simulated(FOUR_CLASSES, annotators=2, expertise=[0.9, 0.8, 0.7])


def test_each_annotator_answers_as_their_parameters_say():
    result = simulated(
        FOUR_CLASSES, annotators=4, spammers=0.25, adversaries=0.25, skill_spread=1, bias=1
    )
    first, _, adversary, spammer = result.annotators
    given = np.array(list("abcd"))[result.dataset.layers[0].votes.label].reshape(-1, 4).T
    true = np.array([answer.value.name for answer in FOUR_CLASSES.answers])
    aimed = [adversary["aims_at"][label] for label in true]
    assert (given[0] == true).mean() == pytest.approx(first["expertise"], abs=0.03)
    assert set(given[0][(given[0] != true) & (true != first["favourite"])]) == {first["favourite"]}
    assert (given[2] == aimed).mean() == pytest.approx(adversary["expertise"], abs=0.03)
    assert (given[3] == spammer["favourite"]).mean() > 0.8
    assert (given[3] == true).mean() == pytest.approx(0.25, abs=0.03)


def test_a_fit_recovers_the_annotators():
    result = simulated(FOUR_CLASSES, expertise=[0.5, 0.7, 0.8, 0.9, 0.9])
    fitted = pipeline.aggregate(result.dataset, load_config(flags={"method": "ir"}))
    estimated = [each["reliability"] for each in profiles(fitted)]
    assert estimated == pytest.approx([each["expertise"] for each in result.annotators], abs=0.06)


@given(st.lists(st.floats(1e-6, 1e6), min_size=1, max_size=9), st.floats(0.1, 1))
def test_nobody_answers_an_item_twice(workload, part):
    per_item = part * len(workload)
    item, annotator = assign(50, np.array(workload), per_item, np.random.default_rng(0))
    assert (np.diff(item * len(workload) + annotator) > 0).all()
    assert (np.abs(np.bincount(item, minlength=50) - per_item) < 1).all()


def test_workloads_are_followed_until_someone_has_every_item():
    _, annotator = assign(4000, np.array([100.0, 3, 2, 1]), 3, np.random.default_rng(0))
    assert np.bincount(annotator) / 4000 == pytest.approx([1, 1, 2 / 3, 1 / 3], abs=0.03)
    _, annotator = assign(600, np.ones(4), 2, np.random.default_rng(0))
    assert len(set(map(tuple, annotator.reshape(-1, 2)))) == 6


def test_batches_and_copies_line_up_with_the_gold(samples, monkeypatch):
    monkeypatch.setattr("crowdtk.simulate.votes._BATCH_VOTES", 100)
    result = simulated(read_labelling(samples / "gold.conll"), expertise=1, copies=3, per_item=2)
    true = {answer.item: answer.value.tags for answer in result.gold.answers}
    answers = list(result.dataset.answers())
    assert (len(true), len(answers)) == (180, 360)
    assert all(answer.value.tags == true[answer.item] for answer in answers)


def test_measurements_are_the_true_shares_plus_noise():
    texts = ["sunny days"] * 6 + ["the rainy day"] * 4
    labels = "aaaaab" + "bbbb"
    answers = [Answer(str(at), text=texts[at], value=Label(labels[at])) for at in range(10)]
    gold = Labelling(CLASSES, answers)
    exact = simulated(gold, word_labels=50, proportions=1, measurement_noise=0).dataset
    assert {(each.pattern, each.label, each.value) for each in exact.measurements} == {
        *[("sunny", "a", 0.8333), ("sunny", "b", 0.1667), ("days", "a", 0.5), ("days", "b", 0.5)],
        *[("", "a", 0.5), ("", "b", 0.5)],
    }
    noisy = simulated(gold, word_labels=2000, expertise=0.5).dataset.measurements
    assert np.std([m.value for m in noisy if m.pattern == "days"]) == pytest.approx(0.1, abs=0.01)


@pytest.mark.parametrize("name", ["gold.conll", "gold.jsonl", "spans-gold.jsonl"])
def test_the_command_writes_a_seeded_crowd_that_reads_back(run, samples, tmp_path, name):
    gold, people, crowd = (tmp_path / each for each in (name, "people.jsonl", "crowd"))
    command = ["simulate", samples / name, "--sample", 20, "--config", "realistic-crowd"]
    run(*command, "-o", crowd, "--gold-out", gold, "--annotators-out", people)
    assert run(*command).stdout == crowd.read_text() != run(*command, "--seed", 1).stdout
    dataset = read([crowd]).dataset
    assert list(dataset.corpus.ids) == [answer.item for answer in read_labelling(gold).answers]
    stated = {row["annotator"]: row["answers"] for row in map(json.loads, people.open())}
    assert Counter(answer.annotator for answer in dataset.answers()) == +Counter(stated)
    assert sum(stated.values()) == 100
    assert all(name.startswith("simulated") for name in stated)


@pytest.mark.parametrize("name", ["gold.conll", "gold.jsonl"])
def test_a_crowd_like_a_models_is_as_good_as_its_originals(run, samples, tmp_path, name):
    crowd, model = tmp_path / "crowd", tmp_path / "model"
    gold = read_labelling(samples / name)
    texts = [samples / "items.jsonl"] if gold.task is CLASSES else []
    skills = ["--expertise", "0.95,0.95,0.95,0.9,0.4", "--set", "errors.type=1"]
    run("simulate", samples / name, *skills, "-o", crowd)
    run("train", crowd, *texts, "--method", "mv", "-o", model)

    def quality(dataset, truth):
        answers = [each for each in dataset.answers() if each.annotator == "simulated5"]
        found = score(replace(truth, answers=answers), truth)
        return found[found["metric"]]

    imitation = simulated(gold, like=str(model), copies=20)
    original = quality(read([crowd]).dataset, gold)
    assert quality(imitation.dataset, imitation.gold) == pytest.approx(original, abs=0.07)
    other = samples / ("gold.conll" if texts else "gold.jsonl")
    assert "same task" in run("simulate", other, "--like", model, code=1).stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--expertise", "70"], "at most 1"),
        (["--annotators", "0"], "at least 1"),
        (["--annotators", "2", "--per-item", "3"], "--annotators 3"),
        (["--set", "copies=1000000000"], "may hold"),
        (["--set", "word_labels=5"], "texts"),
    ],
)
def test_impossible_crowds_are_refused(run, samples, flags, message):
    assert message in run("simulate", samples / "gold.jsonl", *flags, code=2).stderr


def test_one_crowd_answers_several_questions_about_the_same_items():
    answers = {"same": "ab", "twin": "ab", "stars": "12345", "tags": [["a"], ["a", "b"]]}
    gold = [
        {"item": item, "question": question, "label": labels[item % len(labels)]}
        for item in range(200)
        for question, labels in answers.items()
    ]
    settings = {"input.task": "ratings", "sample": 50, "per_item": 2, "skill_spread": 1}
    crowd = crowdtk.simulate_crowd(gold, settings=settings)
    given = {question: {} for question in answers}
    for each in crowd:
        given[each["question"]][each["item"], each["annotator"]] = each["label"]
    assert len(given["same"]) == 100
    assert all(each.keys() == given["same"].keys() for each in given.values())
    assert given["same"] != given["twin"]
    assert len({(each["annotator"], each["expertise"]) for each in crowd.annotators}) == 5
    tasks = [each["task"] for each in crowdtk.aggregate(crowd, gold=gold).scores["questions"]]
    assert tasks == ["classes", "classes", "ratings", "choices"]
