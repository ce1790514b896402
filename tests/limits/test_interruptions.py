"""Whatever stops a real process, its old outputs stay as they were and no half of one appears."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.shapes import Shape

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs signals and /dev/full")

# Each command, and the files that it would replace. A brat folder is never replaced.
JOBS = {
    "consensus": ("aggregate --method mv -o out.jsonl --metrics m.json", "out.jsonl m.json"),
    "compressed": ("convert -o out.jsonl.gz", "out.jsonl.gz"),
    "model": ("train -o out.model", "out.model"),
    "brat": ("convert --to brat -o folder", ""),
    "report": ("report --method mv -o out.html", "out.html"),
}
# The signal comes at the worst moment: all is written, and nothing is in place yet.
SIGNALLED = """
import signal, sys
def before(event, arguments):
    if event == "os.rename" and str(arguments[0]).endswith(".tmp"):
        signal.raise_signal({:d})
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
sys.addaudithook(before)
"""
FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))"


class Job:
    def __init__(self, name, folder):
        command, outputs = JOBS[name]
        crowd = Shape("spans", items=6, tokens=60).write(folder / "input").crowd
        self.arguments, self.folder = [*command.split(), crowd], folder / "output"
        self.old = dict.fromkeys(outputs.split(), b"old")
        self.folder.mkdir()
        for output, content in self.old.items():
            (self.folder / output).write_bytes(content)

    def run(self, prelude="", arguments=None, stdout=subprocess.DEVNULL):
        script = f"{prelude}\nfrom crowdtk.cli import main; main()"
        command = [sys.executable, "-B", "-c", script, *(arguments or self.arguments)]
        done = subprocess.run(
            command, cwd=self.folder, stdout=stdout, stderr=subprocess.PIPE, text=True
        )
        assert "Traceback" not in done.stderr
        return done

    def files(self, pattern="*"):
        return {path.name: path.is_dir() or path.read_bytes() for path in self.folder.glob(pattern)}


@pytest.fixture(params=JOBS)
def job(request, tmp_path):
    return Job(request.param, tmp_path)


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_signal_leaves_the_old_files_and_nothing_else(job, name):
    number = signal.Signals[name]
    assert job.run(SIGNALLED.format(number)).returncode == 128 + number
    assert job.files() == job.old


def test_a_hard_kill_leaves_only_hidden_files_which_hinder_no_later_run(job):
    assert job.run(SIGNALLED.format(signal.SIGKILL)).returncode == -signal.SIGKILL
    assert job.files("[!.]*") == job.old
    assert job.run().returncode == 0
    assert b"old" not in job.files().values()


def test_a_full_disk_is_told_by_the_outputs_name(job):
    done = job.run(FULL_DISK)
    assert (done.returncode, job.files()) == (1, job.old)
    named, _, cause = done.stderr.splitlines()[-1].partition(": ")
    assert (named in job.arguments, cause) == (True, "File too large")


def test_a_full_stdout_holds_back_the_metrics(tmp_path):
    job = Job("consensus", tmp_path)
    with Path("/dev/full").open("wb") as full:
        done = job.run(arguments=[*job.arguments, "-o", "-"], stdout=full)
    assert (done.returncode, job.files()) == (1, job.old)
    assert "No space left" in done.stderr


@pytest.mark.parametrize(
    ("name", "flags", "output", "ending"),
    [("consensus", ["-o", "-"], "m.json", b"}\n"), ("report", [], "out.html", b"</html>\n")],
)
def test_a_closed_pipe_costs_none_of_the_files(tmp_path, name, flags, output, ending):
    job, (reader, writer) = Job(name, tmp_path), os.pipe()
    os.close(reader)
    done = job.run(arguments=[*job.arguments, *flags], stdout=writer)
    os.close(writer)
    assert (done.returncode, job.files().keys()) == (0, job.old.keys())
    assert job.files()[output].endswith(ending)
