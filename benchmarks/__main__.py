"""`python -m benchmarks DATA [SUITE...]`: each suite is a module with `run(data: Path)`."""

import argparse
from importlib import import_module
from pathlib import Path

SUITES = (
    "sequences",
    "classes",
    "ratings",
    "free_text",
    "comparisons",
    "relations",
    "audit",
    "groups",
    "taggers",
    "selection",
    "report",
    "exports",
    "speed",
)
ON_REQUEST = (
    "encoders",
    "sweep",
    "scale",
    "ceiling",
    "cluster",
)  # these need an extra, or much time and memory


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("data", type=Path, help="the data folder; see benchmarks/README.md")
    parser.add_argument("suites", nargs="*", help=f"of: {', '.join(SUITES + ON_REQUEST)}")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - {*SUITES, *ON_REQUEST}:
        parser.error(f"unknown suites: {', '.join(sorted(unknown))}")
    if not arguments.data.is_dir():
        parser.error(f"{arguments.data} is no folder; run `make bench DATA=path/to/data`")
    for suite in arguments.suites or SUITES:
        import_module(f"benchmarks.{suite}").run(arguments.data)


main()
