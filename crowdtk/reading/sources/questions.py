"""Whether a field called `question` parts the answers. It often holds an item's text instead."""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

from crowdtk.reading.join.collector import Collector
from crowdtk.reading.sources.fields import FIELDS

MOST_QUESTIONS = 50

_PAGE_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z")  # as the report writes it


class Company(NamedTuple):
    """What the other inputs of a run say about one input's questions."""

    known: Collection[str] = ()  # the questions that they, or the model, have named
    has_others: bool = False

    @classmethod
    def of(cls, collector: Collector) -> "Company":
        return cls(set(collector.questions) - {""}, len(collector.order) > 1)

    def vouches_for(self, questions: Collection[str]) -> bool:
        """Whether they are known, or are one name, as in a file for each question."""
        is_one_name = self.has_others and len(questions) == 1 and _are_names(questions)
        return is_one_name or any(each in self.known for each in questions)


def names_questions(records: Iterable[Mapping[str, Any]], company: Company) -> bool:
    """It does where an item has several, or where we wrote the records."""
    first: dict[str, str] = {}
    questions, is_ours, has_several = set[str](), True, False
    for record in records:
        if isinstance(question := record.get("question"), str) and question:
            questions.add(question)
            if len(questions) > MOST_QUESTIONS:
                return False
            item = record.get("item", record.get("id"))
            has_several |= item is not None and first.setdefault(str(item), question) != question
            is_download = _PAGE_TIME.fullmatch(str(record.get("time"))) and record.keys() <= FIELDS
            is_answer = not record.keys().isdisjoint(("label", "labels", "spans", "value"))
            is_ours &= bool(is_download) or (is_answer and "annotator" not in record)
    is_few = _are_names(questions) or 2 * len(questions) <= len(first)
    return has_several or company.vouches_for(questions) or (bool(questions) and is_ours and is_few)


def _are_names(questions: Collection[str]) -> bool:
    return not any(each.endswith("?") or each.count(" ") > 2 for each in questions)
