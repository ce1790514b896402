import shlex

import pytest

import crowdtk


def line(text, heading):
    return next(each for each in text.splitlines() if each.startswith(f"  {heading} "))[14:]


def test_the_text_has_roles_counts_and_items(samples, run):
    text = run("inspect", samples / "sheet.csv").stdout
    assert (line(text, "layout"), line(text, "annotators")) == ("wide", "'ann', 'bo', 'cy'")
    assert (line(text, "not read"), line(text, "items")) == ("'final'", "40")
    assert "item 1: " in text


@pytest.mark.parametrize("name", ["sheet.csv", "votes.csv", "ann.conll", "spans.jsonl"])
def test_the_flags_and_the_yaml_pin_the_reading(samples, run, write, name):
    text, usual = run("inspect", samples / name).stdout, run("convert", samples / name).stdout
    config = write("pinned.yaml", line(text, "as YAML"))
    assert run("convert", samples / name, *shlex.split(line(text, "as flags"))).stdout == usual
    assert run("convert", samples / name, "--config", config).stdout == usual


def test_a_tools_export(samples):
    export = next((samples / "exports").glob("label-studio*"))
    found = crowdtk.inspect(export)
    assert found["inputs"][0]["format"] == "label-studio"
    assert found["questions"][0]["answers"] == crowdtk.read(export).metrics()["input"]["answers"]


def test_control_characters_do_not_reach_the_terminal(write, run):
    assert "\x1b" not in run("inspect", write("v.csv", "id,a\x1b[2J,b\nt,\x1b[2J,\x1b[2J\n")).stdout


def test_a_refusal_of_a_frame_gives_settings():
    records = [{"id": "t", "rater": who, "mood": who * 2, "topic": who * 3} for who in "ab"]
    with pytest.raises(crowdtk.DataError, match=r"settings=\{.*'input.label_column': 'topic'\}"):
        crowdtk.inspect(records)
