"""The manual's examples run, and it describes today's product."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import crowdtk
from crowdtk.cli.program import COMMANDS
from crowdtk.config import shipped_configs

ROOT = Path(__file__).parents[2]
FOLDERS = (ROOT / "docs", ROOT / "benchmarks")
PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    *(page for each in FOLDERS for page in sorted(each.rglob("*.md"))),
]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def name_of(page):
    return str(page.relative_to(ROOT))


WITH_EXAMPLES = [page for page in PAGES if blocks(page, "console") or blocks(page, "python")]


@pytest.fixture
def scratch(tmp_path, samples, monkeypatch):
    shutil.copytree(samples, tmp_path / "data_samples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


def check_command(example):
    """The lines below a command are what a terminal shows. `...` stands for anything left out."""
    command, *shown = example.splitlines()
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", command],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == 0, f"{command}\n{done.stdout}"
    printed = "\n".join(map(str.rstrip, done.stdout.splitlines())).strip()
    parts = re.split(r"\s*\.\.\.\s*", "\n".join(shown).strip() or "...")
    assert re.fullmatch(".*".join(map(re.escape, parts)), printed, re.S), f"{command}\n{printed}"


def check_script(script):
    """A comment after `print` gives what it prints."""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for promised in re.findall(r"^print\(.*\)  # (.*)", script, re.M):
        assert promised in done.stdout.splitlines()


@pytest.mark.usefixtures("scratch")
@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=name_of)
def test_the_examples_print_what_is_shown(page):
    """A page's commands run in order, and then its Python examples, as one script."""
    session = "".join(blocks(page, "console")).replace("\\\n", "")
    before, *examples = re.split(r"^\$ ", session, flags=re.M)
    assert not before
    for example in examples:
        check_command(example)
    if script := "".join(blocks(page, "python")):
        check_script(script)


@pytest.mark.usefixtures("scratch")
def test_the_demo_fits_a_screen_and_shows_what_it_claims():
    shown = subprocess.check_output(
        ["sh", "data_samples/demo.sh"], stderr=subprocess.STDOUT, text=True
    )
    assert len(shown.splitlines()) <= 35
    vote, consensus = (
        float(re.search(rf"^{name} +(\S+)", shown, re.M)[1]) for name in ("mv", "auto")
    )
    assert vote + 0.02 < consensus
    assert re.findall(r"^  (simulated\d)", shown, re.M)[-1] == "simulated5"


@pytest.mark.parametrize("command", COMMANDS)
def test_the_help_fits_a_screen(run, command):
    assert len(run(command, "--help").stdout.splitlines()) <= 50


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


def test_the_settings_reference_is_current(run):
    assert (ROOT / "docs" / "settings.yaml").read_text("utf-8") == run("settings").stdout, (
        "make docs"
    )


def test_the_readme_links_to_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    pages = map(name_of, sorted((ROOT / "docs").glob("*.md")))
    assert [page for page in pages if f"]({page}" not in readme] == []


def test_the_changelog_begins_with_this_release():
    releases = re.findall(r"^## (.*)", (ROOT / "CHANGELOG.md").read_text("utf-8"), re.M)
    assert releases[0] == crowdtk.__version__


def test_everything_public_is_documented():
    manual = "".join(page.read_text("utf-8") for page in PAGES if page.name != "CHANGELOG.md")
    names = [*(f"crowdtk {name}" for name in COMMANDS), *shipped_configs()]
    names += [f"`{name}" for name in crowdtk.__all__]
    assert [name for name in names if name not in manual] == []


def test_the_shell_completes_commands_and_methods():
    def completions(words):
        request = {"COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
        environment = os.environ | request | {"_CROWDTK_COMPLETE": "bash_complete"}
        return subprocess.check_output(
            [sys.executable, "-m", "crowdtk"], env=environment, text=True
        )

    assert "aggregate" in completions("crowdtk agg")
    assert "sembler" in completions("crowdtk aggregate --method se")
    assert "toloka" in completions("crowdtk convert --from t")
    assert completions("crowdtk convert --to t").split() == ["plain,tsv"]
