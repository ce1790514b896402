"""What each command printed when it was last changed on purpose.

`commands.txt` names each command, and `outputs/` holds its output. After a deliberate change, run
this file with FREEZE=1 and read the difference before you commit it.
"""

import json
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

HERE = Path(__file__).parent
LINES = (HERE / "commands.txt").read_text("utf-8").splitlines()
COMMANDS = dict(line.split(maxsplit=1) for line in LINES if line)
NUMBER = re.compile(r"(-?\d+\.\d+(?:e-?\d+)?|-?\d+e-?\d+)")
KEPT_CHARACTERS = 12_000
TOLERANCE = 2e-3  # above the differences between builds of the numerical libraries


def shortened(output):
    if output.startswith("{\n"):
        output = json.dumps(json.loads(output) | {"version": ""}, ensure_ascii=False)
        output = output.replace("}, ", "},\n").replace("], ", "],\n") + "\n"
    output = NUMBER.sub(lambda number: f"{float(number[0]) + 0:.4f}", output)
    return output[: output.rfind("\n", 0, KEPT_CHARACTERS) + 1]


@pytest.mark.parametrize("name", COMMANDS)
def test_the_output_is_as_frozen(name, run, samples, tmp_path, monkeypatch):
    shutil.copytree(samples, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    *_, last = [run(*shlex.split(command)) for command in COMMANDS[name].split(" && ")]
    output, path = shortened(last.stdout), HERE / "outputs" / f"{name}.txt"
    assert output
    if os.environ.get("FREEZE"):
        path.write_text(output, "utf-8")
    found, frozen = NUMBER.split(output), NUMBER.split(path.read_text("utf-8"))
    assert found[::2] == frozen[::2]
    assert [*map(float, found[1::2])] == pytest.approx([*map(float, frozen[1::2])], abs=TOLERANCE)
