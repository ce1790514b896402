"""The rows of headers: each column's name, its wording, and in most exports its `ImportId`."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from crowdtk.errors import DataError, Source
from crowdtk.reading.sources.columns import plain

_WHEREABOUTS = re.compile("ipaddress|location(latitude|longitude|accuracy)")
_OWN_COLUMNS = re.compile(
    "(start|end|recorded)date|status|progress|durationinseconds|finished|response(id|set)|name"
    "|distributionchannel|userlanguage|external(data)?reference|recipient.*|emailaddress"
    f"|{_WHEREABOUTS.pattern}"
)
_IMPORT_ID = re.compile(r'\{\s*["\']ImportId["\']\s*:\s*["\']([^"\']*)')
# Columns that Qualtrics adds to a question: its timing, its order of display and the browser.
_NO_ANSWER = re.compile(
    r"_((first|last).click|page.submit|click.count|do|browser|version|os|resolution)(_|$)", re.I
)


class SurveyQuestion(NamedTuple):
    name: str
    text: str
    is_typed: bool  # its answers are free text
    boxes: dict[str, str]  # where each choice has a column of its own, the choice by that column


def is_header(rows: Sequence[Sequence[str]]) -> bool:
    """Whether an export begins with these rows. Its wordings follow the account's language."""
    names, wordings, ids = (rows[at] if at < len(rows) else [] for at in range(3))
    below = {plain(name): cell for name, cell in zip(names, wordings, strict=False)}
    if any(map(_IMPORT_ID.match, ids)) or plain(below.get("v1", "")) == "responseid":
        return True
    start = below.get("startdate", "")
    return "responseid" in below and bool(start.strip()) and not any(map(str.isdigit, start))


class Header:
    """The legacy export names its own columns V1 to V10, and has their real names below."""

    def __init__(self, rows: Sequence[Sequence[str]], source: Source) -> None:
        names, wordings, *rest = ([cell.strip() for cell in row] for row in rows)
        ids = rest[0] if rest and any(map(_IMPORT_ID.match, rest[0])) else []
        self.source, self.height = source, 3 if ids else 2
        self.names: list[str] = []
        asked: dict[str, SurveyQuestion] = {}
        for at, name in enumerate(names):
            wording, about = ("".join(row[at : at + 1]) for row in (wordings, ids))
            name = wording if re.fullmatch(r"V([1-9]|10)", name) and names[0] == "V1" else name
            name = f"{name} ({at + 1})" if name in self.names else name
            self.names.append(name)
            if not _is_question(name, wording, about):
                continue
            if "choiceId" in about and not name.endswith("_TEXT"):
                (name, _, _), (text, _, choice) = name.rpartition("_"), wording.rpartition(" - ")
                question = asked.setdefault(name, SurveyQuestion(name, text, False, {}))
                question.boxes[self.names[-1]] = choice
            else:
                asked[name] = SurveyQuestion(name, wording, "_TEXT" in name + about, {})
        self.asked = list(asked.values())
        self._has_ids = "responseid" in map(plain, self.names)

    def fields(self, given: Iterable[str]) -> list[str]:
        """The columns that flags name. No flag reaches a respondent's address or location."""
        wanted = {plain(part) for each in given for part in (each, *each.split(","))}
        return [
            name
            for name in self.names
            if plain(name) in wanted and not _WHEREABOUTS.fullmatch(plain(name))
        ]

    def record(self, cells: Sequence[str], source: Source) -> dict[str, str]:
        if any(cell.strip() for cell in cells[len(self.names) :]):
            cause = f"the header has {len(self.names)} columns, and this row has {len(cells)}"
            raise DataError(cause, "export the responses again", source)
        blank = dict.fromkeys(self.names, "")
        if not self._has_ids:
            blank["ResponseId"] = f"row {source.line}"
        return blank | dict(zip(self.names, map(str.strip, cells), strict=False))


def _is_question(name: str, wording: str, about: str) -> bool:
    """Embedded data has no QID. Without ImportIds, it shows by a wording that repeats its name."""
    if match := _IMPORT_ID.match(about):
        return "QID" in match[1] and not _NO_ANSWER.search(match[1])
    is_own = _OWN_COLUMNS.fullmatch(plain(name))
    return wording not in ("", name) and not is_own and not _NO_ANSWER.search(name)
