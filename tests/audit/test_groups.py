"""`audit --by`: the estimates against oracles and by their coverage, and the command."""

import csv
import json

import numpy as np
import pytest
from scipy import stats

import crowdtk
from crowdtk.audit.contrasts import Contrasts
from crowdtk.audit.group_means import group_means
from crowdtk.audit.groups import Groups
from crowdtk.audit.intervals import moment_terms

RATED = {"by": "system", "method": "mv", "settings": {"input.task": "ratings"}}


def project(levels, favour=0, prompts=100, seed=0, item="{prompt}/{system}"):
    """Simulated grades by three judges, and the truth. They all miss what makes a prompt hard."""
    rng, names = np.random.default_rng(seed), list(levels)
    own = rng.normal(list(levels.values()), 0.4, (prompts, len(names)))
    true = (own + rng.normal(0, 0.8, (prompts, 1))).round().clip(1, 5).astype(int)
    judged = rng.normal(own + favour, 0.4, (3, *own.shape)).round().clip(1, 5).astype(int)

    def record(p, s):
        fields = {"prompt": f"p{p}", "system": names[s]}
        return {"item": item.format(row=p * len(names) + s, **fields), "system": names[s]}

    votes = [
        record(p, s) | {"source": f"p{p}", "annotator": f"j{j}", "label": int(grade)}
        for (j, p, s), grade in np.ndenumerate(judged)
    ]
    return votes, {record(p, s)["item"]: int(grade) for (p, s), grade in np.ndenumerate(true)}


def checked(votes, truth, size, **options):
    drawn = crowdtk.audit_sample(votes, size=size, **RATED | options)
    return [{"item": each["item"], "label": truth[each["item"]]} for each in drawn]


def holds(figure, truth):
    return figure["interval"][0] <= truth <= figure["interval"][1]


def width(figure):
    return figure["interval"][1] - figure["interval"][0]


def grid(prompts, systems):
    ids = [f"{p} {s}" for p in range(prompts) for s in range(systems)]
    group, prompt = np.tile(np.arange(systems), prompts), [each.split()[0] for each in ids]
    return Groups("system", list(map(str, range(systems))), group, ids, prompt, "prompt")


def test_one_group_is_estimated_as_by_ppi_python():
    """ppi-python 0.2.3 gives 49.6754 (49.1119 to 50.2388) by `ppi_mean_ci` on these numbers.

    Its interval is for an endless population, and so a little wider than one for these items.
    """
    rng = np.random.default_rng(0)
    true = rng.normal(50, 10, 20_000)
    judged = (0.8 * true + 15 + rng.normal(0, 6, len(true))).round()[:, None]
    groups = Groups.one(list(map(str, range(len(true)))))
    (found,) = group_means(true[:400, None].round(), judged, judged, np.arange(400), groups)
    assert found.value == pytest.approx(49.6754, abs=0.005)
    assert found.beyond.sum() == pytest.approx(50.2388 - 49.1119, rel=0.01)
    assert found.within.sum() == pytest.approx(50.2388 - 49.1119, rel=0.04)


def test_with_useless_judges_a_difference_is_the_paired_t_tests():
    rng, groups = np.random.default_rng(0), grid(5000, 2)
    true = (rng.normal(0, 3, (200, 1)) + rng.normal([0, 0.5], 1, (200, 2))).reshape(-1, 1)
    nothing = np.zeros((10_000, 1))
    (found,) = group_means(true, nothing, nothing, np.arange(400), groups)
    _, *bounds = Contrasts(found, groups, np.full(2, 200)).differences(0)[:, 1]
    paired = stats.ttest_rel(true[1::2, 0], true[::2, 0]).confidence_interval()
    assert bounds == pytest.approx(list(paired), abs=0.015)


@pytest.mark.parametrize("same_prompts", [True, False])
@pytest.mark.parametrize("kind", ["ratings", "shares"])
def test_intervals_and_the_gate_hold_when_the_judges_favour_a_group(kind, same_prompts):
    rng, groups, outcomes = np.random.default_rng(1), grid(100, 4), []
    for _ in range(200):
        quality = rng.normal(0, 0.6, (100, 4))
        seen = rng.normal(quality + np.array([0, 0, 0, 0.8]), 0.4).reshape(-1, 1)
        true = (quality + rng.normal(0, 0.6, (100, 1))).reshape(-1, 1)
        if kind == "shares":
            true, seen = 1.0 * (true > -0.8), 1.0 * (seen > -0.5)
        prompts = [np.arange(20) if same_prompts else rng.permutation(100)[:20] for _ in range(4)]
        sample = np.concatenate([4 * each + at for at, each in enumerate(prompts)])
        (found,) = group_means(true[sample], seen, seen, sample, groups)
        (_, low, high), means = found.bounds(), groups.means(true)[:, 0]
        contrasts = Contrasts(found, groups, np.full(4, 20))
        passes, best = contrasts.differences(0)[1, 3] > 0, contrasts.ranks()[2, 3] == 1
        outcomes.append([*((low <= means) & (means <= high)), passes, best])
    *coverage, false_passes, falsely_first = np.mean(outcomes, axis=0)
    assert np.mean(coverage) >= 0.93
    assert coverage[3] >= 0.91
    assert false_passes <= 0.05
    assert falsely_first <= 0.01


def test_a_blocks_moments_are_those_of_its_sums():
    rng = np.random.default_rng(0)
    ratio, weight, block = rng.random((30, 2)), rng.random(30), rng.integers(5, size=30)
    terms = moment_terms(ratio, weight, block)
    for end in (11, 30):
        a, b = (np.bincount(block[:end], (each * weight)[:end]) for each in ratio.T)
        assert terms[3:, :end].sum(axis=1) == pytest.approx([a @ a, a @ b, b @ b])


def test_the_leaderboard_undoes_the_judges_favour():
    votes, truth = project({"v1.0": 3.0, "v1.1": 2.4, "v2": 3.7}, favour=[0, 1.5, 0])
    found = crowdtk.audit_labels(votes, gold=checked(votes, truth, 90), versus="v1.0", **RATED)
    groups = found["groups"]
    assert [(name, each["rank"]) for name, each in groups.items()] == [
        ("v2", 1),
        ("v1.0", 2),
        ("v1.1", 3),
    ]
    assert groups["v2"]["rank_interval"] == [1, 1]
    grades = {name: [x for item, x in truth.items() if item.endswith(name)] for name in groups}
    for name, each in groups.items():
        assert each["checked"] == 30
        assert holds(each["mean_rating"], np.mean(grades[name]))
        assert sum(x["value"] for x in each["shares"].values()) == pytest.approx(1, abs=0.03)
    assert "difference" not in groups["v1.0"]
    gap = groups["v1.1"]["difference"]
    assert holds(gap["mean_rating"], np.mean(grades["v1.1"]) - np.mean(grades["v1.0"]))
    assert gap["mae"]["interval"][0] > 0
    assert gap["shares"].keys() == groups["v2"]["shares"].keys()


@pytest.mark.parametrize("item", ["{prompt}|{system}", "{system}-{prompt}.txt"])
def test_ids_that_hold_the_groups_name_show_the_shared_prompts(item):
    votes, truth = project({"A": 3, "B": 3}, item=item)
    drawn = [each["item"] for each in checked(votes, truth, 40)]
    assert [each.replace("A", "B") for each in drawn[::2]] == drawn[1::2]
    assert drawn[:10] == [each["item"] for each in checked(votes, truth, 10)]


@pytest.mark.parametrize(("column", "source"), [("Prompt ID",) * 2, ("text", "the items' texts")])
def test_a_columns_name_or_equal_texts_show_the_shared_prompts(write, column, source):
    votes, truth = project({"A": 3, "B": 3}, item="row{row}")
    votes = write("votes.jsonl", [{column: each.pop("source"), **each} for each in votes])
    found = crowdtk.audit_labels(votes, gold=checked(votes, truth, 40), **RATED)
    assert found["paired_by"] == source


def test_an_id_that_names_only_the_prompt_is_joined_with_the_group(write):
    votes, truth = project({"A": 3, "B": 4}, item="{prompt}|{system}")
    rows = (f"{x['source']},{x['system']},{x['annotator']},{x['label']}\n" for x in votes)
    table = write("votes.csv", "item,system,annotator,label\n" + "".join(rows))
    gold = checked(table, truth, 40)
    by_parts = (f"{each['item'].replace('|', ',')},{each['label']}\n" for each in gold)
    expected = crowdtk.audit_labels(votes, gold=gold, **RATED)["groups"]
    for given in (gold, write("gold.csv", "item,system,label\n" + "".join(by_parts))):
        assert crowdtk.audit_labels(table, gold=given, **RATED)["groups"] == expected


def test_an_item_that_no_judge_answered_stays_in_its_group_and_the_sample_hides_it(tmp_path):
    votes, truth = project({"A": 3, "B": 4}, item="row{row}")
    items = [{"item": each["item"], "text": "x", "system": each["system"]} for each in votes[:200]]
    votes = [{key: x[key] for key in ("item", "annotator", "label")} for x in votes]
    votes = [each for each in votes if each["item"] not in ("row0", "row1")]
    drawn = crowdtk.audit_sample(votes, items, size=40, **RATED)
    drawn.write(tmp_path / "sample.csv")
    assert "system" not in (tmp_path / "sample.csv").read_text()
    gold = [{"item": each["item"], "label": truth[each["item"]]} for each in drawn]
    groups = crowdtk.audit_labels(votes, items, gold=gold, **RATED)["groups"]
    assert {name: each["items"] for name, each in groups.items()} == {"A": 100, "B": 100}


def test_pairing_narrows_a_difference():
    votes, truth = project({"A": 3, "B": 3}, prompts=400, item="row{row}")
    gold = checked(votes, truth, 80, paired_by="source")
    stated, unpaired = (
        crowdtk.audit_labels(votes, gold=gold, versus="A", paired_by=column, **RATED)
        for column in ("source", None)
    )
    assert (stated["paired_by"], unpaired["paired_by"]) == ("source", None)
    narrow, wide = (
        width(x["groups"]["B"]["difference"]["mean_rating"]) for x in (stated, unpaired)
    )
    assert narrow < 0.8 * wide


def test_equal_samples_of_unequal_groups_are_weighted_overall():
    large, large_truth = project({"large": 4.2}, prompts=900, item="a{row}")
    small, small_truth = project({"small": 1.8}, favour=2, item="b{row}")
    votes, truth = large + small, large_truth | small_truth
    own = [*list(large_truth)[:60], *list(small_truth)[:60]]
    for gold in (checked(votes, truth, 120), [{"item": x, "label": truth[x]} for x in own]):
        found = crowdtk.audit_labels(votes, gold=gold, **RATED)
        errors = crowdtk.evaluate(
            crowdtk.aggregate(votes, method="mv", settings=RATED["settings"]),
            [{"item": item, "label": label} for item, label in truth.items()],
        )
        assert found["random"]
        assert holds(found["mean_rating"], np.mean(list(truth.values())))
        assert holds(found["mae"], errors["mae"])


def test_a_group_with_too_few_checked_items_says_so_and_passes_no_gate(run, write, tmp_path):
    votes, truth = project({"A": 3, "B": 3, "new": 5})
    gold = checked(votes, truth, 60)
    gold = [each for at, each in enumerate(gold) if at < 9 or "new" not in each["item"]]
    files = write("votes.jsonl", votes), "--gold", write("gold.jsonl", gold), "--task", "ratings"
    words = "audit", *files, "--by", "system", "--versus", "A"
    shown = run(*words, "--require", "groups.new.difference.mean_rating>-9", code=3)
    assert "too few checked" in shown.stdout
    assert "warning: too few items were checked in 1 group (new)" in shown.stderr
    groups = json.loads(run(*words, "--json").stdout)["groups"]
    assert groups["new"]["too_few"]
    assert groups["new"]["mean_rating"] == {"value": None, "interval": None}
    assert groups["A"]["rank_interval"] == [1, 3]

    run(*words, "-o", tmp_path / "board.csv", "--plot", tmp_path / "board.svg")
    with (tmp_path / "board.csv").open() as stream:
        rows = {row["group"]: row for row in csv.DictReader(stream)}
    low = groups["B"]["difference"]["mean_rating"]["interval"][0]
    assert float(rows["B"]["difference.mean_rating_low"]) == low
    assert "Mean rating by system" in (tmp_path / "board.svg").read_text()


def test_classes_are_ranked_by_a_labels_share_also_under_trust():
    votes, truth = project({"A": 2.5, "B": 3.8})
    votes = [each | {"label": "pass" if each["label"] > 2 else "fail"} for each in votes]
    truth = {item: "pass" if grade > 2 else "fail" for item, grade in truth.items()}
    told = [each | {"annotator": "expert"} for each in checked(votes, truth, 80, settings={})]
    found = crowdtk.audit_labels(votes, told, by="system", trust="expert")
    assert (found["ranked_by"], list(found["groups"])) == ("shares.pass", ["B", "A"])
    passed = [label == "pass" for item, label in truth.items() if item.endswith("A")]
    assert holds(found["groups"]["A"]["shares"]["pass"], np.mean(passed))
    failing = crowdtk.audit_labels(votes, told, by="system", trust="expert", rank_by="fail")
    assert list(failing["groups"]) == ["A", "B"]


def test_when_every_item_is_checked_only_the_prompts_are_left_to_chance():
    votes, truth = project({"A": 3, "B": 3}, prompts=40)
    found = crowdtk.audit_labels(votes, gold=checked(votes, truth, 80), versus="A", **RATED)
    grades, group = np.reshape(list(truth.values()), (40, 2)), found["groups"]["B"]
    assert group["mean_rating"]["interval"] == pytest.approx([grades[:, 1].mean()] * 2)
    paired = stats.ttest_rel(grades[:, 1], grades[:, 0]).confidence_interval()
    assert group["difference"]["mean_rating"]["interval"] == pytest.approx(list(paired), abs=0.05)


def test_a_sample_says_what_it_buys_each_group():
    votes, _ = project({"A": 3, "B": 3})
    enough, few = (crowdtk.audit_sample(votes, size=size, **RATED) for size in (40, 6))
    assert "gets 20 of the 40 items, on the same prompts" in enough.summary()
    assert "mean rating to within about 0.2" in enough.summary()
    assert "they need --sample 10" in few.summary()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"versus": "b"}, "did you mean 'B'"),
        ({"by": None, "versus": "A"}, "name their column with --by"),
        ({"rank_by": "six"}, "no such label"),
        ({"paired_by": "system"}, "no two groups share"),
        ({"by": "sistem"}, "did you mean 'system'"),
        ({"by": "annotator"}, "has both 'j0' and 'j2'"),
    ],
)
def test_a_wrong_request_for_groups_is_refused(options, message):
    votes, truth = project({"A": 3, "B": 3})
    with pytest.raises(crowdtk.CrowdtkError, match=message):
        crowdtk.audit_labels(votes, gold=checked(votes, truth, 40), **RATED | options)
