"""A layout as the settings that state it, and as a sentence."""

from collections.abc import Sequence

from crowdtk.data.account import listed
from crowdtk.reading.layout.asking import Pins
from crowdtk.reading.layout.flags import NUMBER, RANGE
from crowdtk.reading.layout.layout import Layout
from crowdtk.reading.sources.grid import Grid

_LONG_RUN = 9  # so many adjacent columns are written as a range
_SHOWN = 4


def pinned(grid: Grid, layout: Layout) -> Pins:
    """The settings that name the column in each role."""
    places = {name: at for at, name in enumerate(grid.columns)}

    def called(name: str) -> str:
        is_sayable = name.strip() and "," not in name and "\n" not in name and not grid.is_headless
        if is_sayable or name not in places:
            return name
        number = str(places[name] + 1)
        return NUMBER * (number in places) + number

    def several(columns: Sequence[str | None]) -> list[str]:
        runs: list[list[str]] = []
        for name in (each for each in columns if each is not None):
            if runs and places.get(runs[-1][-1], -2) + 1 == places.get(name):
                runs[-1].append(name)
            else:
                runs.append([name])
        spelled = ([called(name) for name in run] for run in runs)
        short = ([f"{run[0]}{RANGE}{run[-1]}"] if len(run) >= _LONG_RUN else run for run in spelled)
        return [name for run in short for name in run]

    answers = several(layout.answers)
    pins: dict[str, str | list[str]] = {
        "layout": layout.shape if answers and layout.shape != "tokens" else "",
        "item_column": ",".join(several(layout.item)),
        "text_column": ",".join(several([layout.text])),
        "annotator_column": ",".join(several(layout.annotator)),
        "question_column": ",".join(several([layout.question])),
    }
    if layout.shape == "tokens":
        pins |= {"task": "tokens" * (not layout.has_offsets), "span_end": layout.span_end or ""}
    if layout.shape in ("long", "list") and layout.questions:
        pins["questions"] = answers
    elif layout.shape in ("long", "list", "tokens") and len(layout.answers) == 1:
        pins["label_column"] = answers[0]
    else:
        pins |= {"wide_columns": answers, "questions": list(layout.questions)}
    pins["missing"] = list(layout.missing)
    return {key: value for key, value in pins.items() if value}


def described(layout: Layout) -> str:
    """What sets it apart from other readings of the table."""
    columns, asked = listed(layout.answers, _SHOWN), listed(layout.questions, _SHOWN)
    is_one = len(layout.answers) == 1
    said = [
        {
            "long": f"{columns} is the label" if is_one else f"{columns} are questions",
            "wide": f"the headers name the annotators and the questions {asked}"
            if asked
            else f"{columns} are annotators",
            "transposed": f"a row is an annotator, and {columns} are items"
            + f" with the questions {asked}" * bool(asked),
            "counts": f"{columns} count the votes for each label",
            "list": f"{columns} {'holds' if is_one else 'hold'} lists of votes",
            "one-hot": f"{columns} are ticks for each label",
            "tokens": f"{columns} {'tags' if is_one else 'tag'} the text in {layout.text!r}",
        }[layout.shape]
    ]
    if layout.annotator:
        said.append(f"{listed(layout.annotator, _SHOWN)} says who answered")
    elif layout.shape in ("long", "one-hot") and not (layout.shape == "one-hot" and asked):
        said.append(
            "the votes are anonymous" if layout.is_anonymous else "a file is one annotator's"
        )
    if layout.item and layout.shape == "long":
        said.append(f"{listed(layout.item, _SHOWN)} is the item")
    if layout.question:
        said.append(f"{layout.question!r} names the question")
    if layout.span_end:
        said.append(f"a span's end is {layout.span_end}")
    return "; ".join(said)
