import pytest
import yaml

from crowdtk.config import SECTIONS, assignment, load_config, shipped_configs
from crowdtk.errors import DataError, UsageError


def test_flags_beat_assignments_which_beat_the_file(write):
    file = write("c.yaml", "method: ir\nseed: 1\nir: {iterations: 5, prior_right: 3}\n")
    config = load_config(file, {"ir.iterations": "7", "seed": "2"}, {"seed": 3})
    assert (config.run.method, config.run.seed) == ("ir", 3)
    assert (config.named("ir").iterations, config.named("ir").prior_right) == (7, 3)


def test_a_bare_key_belongs_to_the_method_that_runs(write):
    config = load_config(write("c.yaml", "method: ir\niterations: 5\n"), {}, {"method": "sembler"})
    assert config.named("sembler").iterations == 5
    assert config.named("ir").iterations != 5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "seed: 1\nmv:\n  tie: random\n",
            r"c.yaml:3: unknown setting 'mv.tie'; did you mean 'ties'",
        ),
        ("mv:\n  ties: randon\n", r"c.yaml:2: .*did you mean 'random'"),
        ("semblr: {}\n", r"c.yaml:1: .*did you mean 'sembler'"),
        ("seed: 1\nmethod: sembl\n", r"c.yaml:2: .*did you mean 'sembler'"),
        ("ir: {iterations: 0}\n", "give at least 1"),
        ("ir: {iterations: 1.5}\n", "whole number"),
        ("ir: {tolerance: nan}\n", "give a number"),
        ("sembler:\n  folds: 2\n  templates: ['lowr[0]']\n", r"c.yaml:3: .*did you mean 'lower'"),
        ("seed: 1\nseed: 2\n", "c.yaml:2: .*repeated"),
        ("seed: !!python/object/apply:os.getcwd []\n", "tags and aliases are not read"),
        ("trust: &a [x]\nencoder: *a\n", "tags and aliases are not read"),
        ("trust: " + "[" * 500 + "]" * 500, "nested over"),
        ("mv:\n\tties: rule\n", "c.yaml:2: bad YAML"),
        ("- mv\n", "not a config"),
    ],
)
def test_a_bad_file_names_the_line_and_the_remedy(write, text, message):
    with pytest.raises(DataError, match=message):
        load_config(write("c.yaml", text))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ties=random", "did you mean 'mv.ties'"),
        ("steps=2", "'select.replay.steps'"),
        ("mv.ties", "KEY=VALUE"),
        ("mv=1", "group"),
    ],
)
def test_a_bad_assignment_is_bad_usage(text, message):
    with pytest.raises(UsageError, match=message):
        load_config(None, dict([assignment(text)]))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_names_stay_as_typed(write, encoding):
    config = load_config(write("c.yaml", "trust: [NO, 007, null, é]\r\n".encode(encoding)))
    assert config.run.trust == ("NO", "007", "null", "é")


@pytest.mark.parametrize("name", shipped_configs())
def test_shipped_configs_load_by_name_from_anywhere(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert load_config(name).sections


@pytest.mark.parametrize("name", [None, *shipped_configs()])
def test_printed_settings_load_back_unchanged(run, write, name):
    printed = run("settings", *(["--config", name] if name else [])).stdout
    assert set(SECTIONS) <= set(yaml.safe_load(printed))
    again = load_config(write("c.yaml", printed))
    assert again.resolved(*SECTIONS) == load_config(name).resolved(*SECTIONS)


def test_a_dotted_key_changes_one_entry_of_a_mapping():
    entries = {"input.rename": {"a": "A", "b": "B"}, "input.rename.b": "C", "input.rename.d": "D"}
    assert load_config(settings=entries).named("input").rename == {"a": "A", "b": "C", "d": "D"}
    replaced = load_config(settings=entries, flags={"input.rename": {"e": "E"}})
    assert replaced.named("input").rename == {"e": "E"}
    both = {"pan.annotators.ann.shape": 20, "pan.annotators.ann.scale": 3}
    prior = load_config(settings=both).named("pan").annotators["ann"]
    assert (prior.shape, prior.scale) == (20, 3)


def test_a_later_config_goes_over_an_earlier_one_key_by_key(run, write):
    first = write("a.yaml", "method: mv\ninput: {rename: {neg: negative, pos: good}}\n")
    second = write("b.yaml", "seed: 3\ninput: {rename: {pos: positive}}\n")
    config = load_config([first, second])
    assert (config.run.method, config.run.seed) == ("mv", 3)
    assert config.named("input").rename == {"neg": "negative", "pos": "positive"}
    votes = write("v.csv", "item,annotator,label\nt,a,neg\nt,b,negative\nt,c,pos\n")
    printed = run("aggregate", votes, "--config", first, "--config", second, "--to", "csv").stdout
    assert printed.splitlines()[1].startswith("t,negative,0.66")


@pytest.mark.parametrize(
    ("given", "meant"), [("dawid-skene", "ir"), ("Dawid_Skene", "ir"), ("majority", "mv")]
)
def test_a_methods_usual_name_points_to_ours(run, samples, given, meant):
    result = run("aggregate", samples / "votes.csv", "--method", given, code=2)
    assert f"did you mean {meant!r}" in result.stderr


@pytest.mark.parametrize("words", [("aggregate", "-q"), ("--quiet", "aggregate")])
def test_quiet_leaves_only_warnings(run, samples, words):
    gold = samples / "gold.jsonl"
    arguments = [samples / "votes.csv", "--method", "mv", "--set", "ir.iterations=3"]
    assert "note: ir.iterations has no effect" in run("aggregate", *arguments).stderr
    assert run(*words, *arguments).stderr == ""
    lines = run(*words, *arguments, gold, "--gold", gold).stderr.splitlines()
    assert any("is also an input" in line for line in lines)
    assert all(line.startswith("warning: ") for line in lines)
    assert "no config file" in run(*words, *arguments, "--config", "none", code=2).stderr


def test_the_sequence_model_has_one_section_under_two_names(write):
    for key in ("sembler.folds", "auto.sequences.folds", "sequences.folds"):
        assert load_config(settings={key: 3}).named("sembler").folds == 3
    both = write(
        "c.yaml", "auto: {sequences: {folds: 3}, classes: {text: no}}\nsembler: {folds: 4}"
    )
    assert load_config(both).named("sembler").folds == 3
    assert not load_config(both).named("auto.classes").text
    assert load_config(both, flags={"method": "sembler"}).named("sembler").folds == 4
