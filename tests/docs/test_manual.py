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
PAGES = [ROOT / "README.md", *(page for each in FOLDERS for page in sorted(each.rglob("*.md")))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def pages_with(language):
    return [
        pytest.param(page, id=str(page.relative_to(ROOT)))
        for page in PAGES
        if blocks(page, language)
    ]


@pytest.fixture
def scratch(tmp_path, samples, monkeypatch):
    shutil.copytree(samples, tmp_path / "data_samples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


@pytest.mark.usefixtures("scratch")
@pytest.mark.parametrize("page", pages_with("console"))
def test_the_commands_run_and_print_what_is_shown(page):
    """The lines below a command are what a terminal shows. `...` stands for anything left out."""
    _, *examples = re.split(
        r"^\$ ", "".join(blocks(page, "console")).replace("\\\n", ""), flags=re.M
    )
    assert examples
    for command, *shown in map(str.splitlines, examples):
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert done.returncode == 0, f"{command}\n{done.stdout}"
        printed = "\n".join(map(str.rstrip, done.stdout.splitlines())).strip()
        parts = re.split(r"\s*\.\.\.\s*", "\n".join(shown).strip() or "...")
        assert re.fullmatch(".*".join(map(re.escape, parts)), printed, re.S), (
            f"{command}\n{printed}"
        )


@pytest.mark.usefixtures("scratch")
@pytest.mark.parametrize("page", pages_with("python"))
def test_the_python_examples_run(page):
    """A page's examples form one script. A comment after `print` gives what it prints."""
    script = "".join(blocks(page, "python"))
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for promised in re.findall(r"^print\(.*\)  # (.*)", script, re.M):
        assert promised in done.stdout.splitlines()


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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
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


def test_everything_public_is_documented():
    manual = "".join(page.read_text("utf-8") for page in PAGES)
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
