"""One row per annotator, for a spreadsheet."""

from collections.abc import Iterator, Sequence
from typing import Any

from crowdtk.metrics.suspects import Profile
from crowdtk.report.findings import Findings

_ALWAYS = (
    *("annotator", "answers", "rejected", "checked", "measure"),
    *("reliability", "reliability_low", "reliability_high", "spam", "seconds_per_answer"),
)


def annotator_table(questions: Sequence[Findings]) -> Iterator[Sequence[object]]:
    """A header and the rows. Beyond the first columns, one that nobody fills is left out."""
    rows = [
        {"question": found.get("question")} | _row(profile, found)
        for found in questions
        for profile in (*found["annotators"], *found["only_rejected"])
    ]
    filled = {name: None for row in rows for name, value in row.items() if value is not None}
    header = list(dict.fromkeys([*["question"] * ("question" in filled), *_ALWAYS, *filled]))
    yield header
    yield from ([row.get(name) for name in header] for row in rows)


def _row(profile: Profile, found: Findings) -> dict[str, Any]:
    name, low_and_high = profile["annotator"], profile.get("interval") or (None, None)
    copied = (
        "annotator",
        "rejected",
        "measure",
        "reliability",
        "trusted",
        "group",
        "model_accuracy",
    )
    gold, audit = found["gold"] or {}, found["audit"] or {}
    return {
        **{field: profile.get(field) for field in copied},
        **{field: profile.get(field, 0) for field in ("answers", "checked")},
        **dict(zip(("reliability_low", "reliability_high"), low_and_high, strict=True)),
        "spam": bool(profile.get("spam_evidence")),
        "seconds_per_answer": profile["seconds"],
        "covers": "|".join(profile.get("covers") or ()) or None,
        **{field: each["value"] for field, each in profile.items() if _is_figure(each)},
        "tendencies": "|".join(profile.get("tendencies", ())) or None,
        **profile.get("spans", {}),
        "gold_score": gold.get("annotators", {}).get(name, {}).get("score"),
        "audit_score": audit.get("annotators", {}).get(name, {}).get("value"),
        "spam_evidence": " ".join(profile.get("spam_evidence", ())) or None,
    }


def _is_figure(field: object) -> bool:
    return isinstance(field, dict) and "interval" in field
