"""The leaderboard's values and intervals, on crowds whose truth is known."""

import json
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import crowdtk
from benchmarks.comparisons import arena
from crowdtk.tasks.comparisons import uncertainty

TASK = {"input.task": "comparisons"}
METHODS = ("auto", "bt", "mv")


def values(*inputs, **options):
    return {each["option"]: each["value"] for each in crowdtk.rank(*inputs, **options)}


def error(found, truth):
    return np.sqrt(np.mean([(found[name] - value) ** 2 for name, value in truth.items()]))


def won(frame, odds, seed=1):
    is_left = np.random.default_rng(seed).random(len(frame)) < expit(odds)
    return frame.assign(winner=np.where(is_left, "model_a", "model_b"))


def gaps(frame, truth):
    return frame.model_a.map(truth) - frame.model_b.map(truth)


def pairs(*outcomes):
    return [{"left": winner, "right": loser, "winner": winner} for winner, loser in outcomes]


def test_bt_gives_what_evalica_does(samples):
    """By evalica 0.4.2, as centred logarithms; choix 0.4.1 agrees."""
    expected = {
        "oak": 0.840361,
        "elm": 0.554205,
        "birch": 0.359279,
        "maple": -0.269136,
        "pine": -0.491684,
        "willow": -0.993026,
    }
    assert values(samples / "battles.csv", method="bt") == pytest.approx(expected, abs=1e-5)


def test_two_options_have_the_textbook_interval():
    first, second = crowdtk.rank(pairs(*["ab"] * 30, *["ba"] * 10), method="bt")
    half, reach = np.log(3) / 2, 1.959964 * np.sqrt(1 / 30 + 1 / 10) / 2
    assert first == {
        "option": "a",
        "value": pytest.approx(half, abs=1e-5),
        "interval": pytest.approx([half - reach, half + reach], abs=1e-5),
        "elo": pytest.approx(1000 + 200 * np.log10(3), abs=0.01),
        "rank": 1,
        "rank_interval": [1, 1],
        "comparisons": 40,
        "win_rate": 0.75,
    }
    assert (second["value"], second["rank_interval"]) == (-first["value"], [2, 2])


def test_mv_follows_the_win_rate():
    board = crowdtk.rank(pairs("ab", "ab", "ab", "ba", "cb", "ca"), method="mv")
    assert [(x["option"], x["win_rate"]) for x in board] == [("c", 1), ("a", 0.6), ("b", 0.2)]


@pytest.mark.parametrize("method", METHODS)
def test_unbeaten_options_and_separate_parts_are_finite_and_told_of(method):
    board = crowdtk.rank(pairs(*["ab", "bc", "cb"] * 20, "xy", "yx"), method=method)
    assert np.isfinite([[each["value"], *each["interval"]] for each in board]).all()
    assert (board["a"]["rank"], board["x"]["rank_interval"]) == (1, [1, 5])
    assert board["a"]["part"] != board["x"]["part"]
    assert "parts can't be compared" in board.notes[0]
    assert "'a' never lost" in board.notes[1]


@pytest.mark.parametrize("method", ["auto", "bt"])
def test_intervals_allow_for_recurring_prompts(method):
    held = []
    for seed in range(6):
        frame, truth = arena(seed, 4000, prompts=20, knack=0.7)
        for each in crowdtk.rank(frame, method=method):
            held.append(each["interval"][0] <= truth[each["option"]] <= each["interval"][1])
    assert np.mean(held) > 0.87


def test_spammers_and_a_lean_are_seen_through():
    frame, truth = arena(0, 3000, prompts=0, judges=10)
    frame[["model_a", "model_b"]] = np.sort(frame[["model_a", "model_b"]])
    frame = won(frame, gaps(frame, truth) * 2 * (frame.judge < 5) + 2 * (frame.judge > 6))
    assert error(values(frame), truth) < error(values(frame, method="bt"), truth) / 2


def test_annotators_with_few_answers_do_no_harm():
    frame, truth = arena(0, 1500, prompts=0, judges=600)
    assert error(values(frame), truth) < 1.05 * error(values(frame, method="bt"), truth)


@pytest.mark.parametrize("declared", [{"trust": "ann"}, {"groups": {"llm": "gpt*"}}])
def test_a_few_people_correct_the_bias_that_many_models_share(declared):
    frame, truth = arena(0, 6000, prompts=0, judges=20)
    people = ["ann"] * 2 if "trust" in declared else ["ann", "bo", "cy"]
    frame["judge"] = frame.judge.map(dict(enumerate(people))).fillna(
        "gpt" + frame.judge.astype(str)
    )
    seen = truth | {"m0": truth["m0"] + 1.5, "m1": truth["m1"] - 1.5}
    frame = won(frame, np.where(frame.judge.isin(people), gaps(frame, truth), gaps(frame, seen)))
    assert error(values(frame, **declared), truth) < 0.6 * error(values(frame), truth)


@pytest.mark.parametrize("control", ["length_b,length_a", "longer"])
@pytest.mark.parametrize("method", ["auto", "bt"])
def test_a_control_takes_out_the_effect_of_length(control, method):
    frame, truth = arena(0, 5000, prompts=0)
    rng = np.random.default_rng(0)
    for side in "ab":
        is_wordy = frame[f"model_{side}"].isin(["m0", "m1", "m2"])
        frame[f"length_{side}"] = np.exp(rng.normal(5 + is_wordy, 0.5)).round()
    frame["longer"] = (frame.length_a - frame.length_b) / (frame.length_a + frame.length_b)
    frame = won(frame, gaps(frame, truth) + 2 * frame.longer)
    board = crowdtk.rank(frame, control=control, method=method)
    assert (
        error({x["option"]: x["value"] for x in board}, truth) < 0.12 < error(values(frame), truth)
    )
    (effect,) = board.metrics()["parameters"][0]["controls"].values()
    assert effect == pytest.approx(2, abs=0.3)


@pytest.mark.parametrize(("form", "size"), [("ranking", 5), ("ranking", 40), ("best", 4)])
def test_intervals_hold_for_answers_about_several_options(form, size):
    """Rankings follow Plackett-Luce, and best-worst answers the max-diff model."""
    rng, scores = np.random.default_rng(0), []
    for _ in range(5):
        truth, records = rng.normal(0, 0.7, 40), []
        for shown in (rng.choice(40, size, False) for _ in range(2000 // size)):
            if form == "ranking":
                order = np.argsort(-truth[shown] - rng.gumbel(size=size))
                records.append({"ranking": shown[order].tolist()})
                continue
            drawn = truth[shown, None] - truth[shown] + rng.gumbel(size=(size, size))
            best, worst = shown[list(divmod((drawn - 99 * np.eye(size)).argmax(), size))].tolist()
            records.append({"options": shown.tolist(), "best": best, "worst": worst})
        for each in crowdtk.rank(records):
            miss = each["value"] - (truth - truth.mean())[int(each["option"])]
            scores.append(miss / (each["interval"][1] - each["value"]) * 1.96)
    assert np.std(scores) == pytest.approx(1, abs=0.17)


def test_many_options_get_nearly_the_same_intervals_without_a_dense_matrix(monkeypatch):
    frame, _ = arena(0, 6000, systems=60, prompts=0)
    exact = crowdtk.rank(frame).to_pandas()
    monkeypatch.setattr(uncertainty, "MOST_DENSE", 10)
    rough = crowdtk.rank(frame).to_pandas()
    assert np.stack(rough.interval) == pytest.approx(np.stack(exact.interval), abs=0.03)
    assert (np.stack(rough.rank_interval - exact.rank_interval.map(np.array)) * [-1, 1] >= 0).all()


def test_a_leaderboard_is_scored_in_any_format(run, samples, write, tmp_path):
    gold = write("gold.csv", "option,value\noak,3\nelm,4\nbirch,2\npine,1\n")
    for name in ("out.jsonl", "out.csv"):
        told = run("rank", samples / "battles.csv", "--gold", gold, "-o", tmp_path / name).stderr
        scores = json.loads(run("evaluate", tmp_path / name, "--gold", gold, "--json").stdout)
        assert (scores["spearman"], scores["kendall"]) == pytest.approx((0.8, 2 / 3))
        assert "spearman 0.800, kendall 0.667" in told


def test_the_report_finds_the_guesser_and_the_lean(samples):
    found = crowdtk.build_report(samples / "battles.csv", settings=TASK).findings
    people = found["annotators"]
    assert [each["annotator"] for each in people if each["spam_evidence"]] == ["di"]
    assert [each["annotator"] for each in people if each["tendencies"]] == ["judge"]
    assert [each["title"] for each in found["sections"]] == ["Leaderboard", "Who beats whom"]


def test_agreement_ignores_the_order_shown_and_an_annotators_own_repeats():
    rows = [("ann", "a", "b", "a"), ("bo", "b", "a", "a"), *[("cy", "a", "c", "c")] * 2]
    rows += [("ann", "b", "c", "b"), ("bo", "b", "c", "c")]
    frame = pd.DataFrame(rows, columns=["judge", "left", "right", "winner"])
    overall = crowdtk.build_report(frame, settings=TASK).findings["agreement"]["overall"]
    assert (overall["raw_agreement"]["value"], overall["alpha"]["value"]) == (0.5, 0)


def test_simulated_annotators_are_right_as_often_as_their_expertise():
    gold = [{"option": f"o{n:02}", "value": n**2} for n in range(30)]
    crowd = crowdtk.simulate_crowd(gold, settings={"expertise": 0.8})
    right = [each["winner"] == max(each["left"], each["right"]) for each in crowd]
    assert np.mean(right) == pytest.approx(0.8, abs=0.03)


def test_the_next_pairs_are_those_of_a_newcomer_and_its_neighbours():
    frame, _ = arena(0, 3000, prompts=0)
    new = [{"left": "new", "right": "m0", "winner": each} for each in ("new", "m0")]
    requests = crowdtk.active_select(frame, new, settings=TASK | {"select.batch": 10})
    asked = Counter(each[side] for each in requests for side in ("left", "right"))
    assert asked["new"] >= 9


def test_a_replay_buys_anonymous_answers_too():
    frame, truth = arena(0, 300, prompts=0)
    gold = [{"option": name, "value": value} for name, value in truth.items()]
    settings = TASK | {"select.replay": {"steps": 1, "repeats": 1}}
    rows = crowdtk.replay(frame, gold=gold, settings=settings)["rows"]
    assert {each["answers"] for each in rows} == {0, 300}


@pytest.mark.parametrize(
    "words", [("audit", "--trust", "ann"), ("aggregate", "--min-confidence", 1)]
)
def test_commands_about_items_refuse_a_leaderboard(run, samples, words):
    error = run(*words, samples / "battles.csv", "--task", "comparisons", code=2).stderr
    assert "comparisons" in error.splitlines()[-1]


def test_an_option_has_one_spelling():
    board = crowdtk.rank(pairs(("Oak", "elm"), ("elm", "oak"), ("oak", "elm.")))
    assert (set(board.ids), "look alike" in " ".join(board.notes)) == ({"oak", "elm", "elm."}, True)
    with pytest.raises(crowdtk.DataError, match=":2: 'b' is compared with itself"):
        crowdtk.rank(pairs("ab", "bc"), settings={"input.rename": {"c": "b"}})


def test_numbers_can_be_mapped_to_sides():
    records = [{"left": "a", "right": "b", "winner": each} for each in (1, 1, 0, 0.5)]
    sides = {"1": "left", "0": "right", "0.5": "tie"}
    board = crowdtk.rank(records, settings={"input.rename": sides})
    assert (board["a"]["win_rate"], board.notes) == (0.625, ())
