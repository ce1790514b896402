"""Which JSON records are in our own format, and so need no layout."""

from collections.abc import Sequence
from typing import Any

from crowdtk.data.labels import split_tag
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.layout import names
from crowdtk.reading.sources import fields
from crowdtk.reading.sources.columns import plain
from crowdtk.reading.sources.nested import Record, keys_of

_ANSWERS = names.ANSWER | names.ANNOTATOR


def are_own(sample: Sequence[Record], collector: Collector) -> bool:
    """Whether they have our fields and no others, or are texts for a model to label."""
    if fit_no_grid(sample, collector):
        return True
    settings, keys = collector.settings, keys_of(sample)
    if settings.names_a_shape or any("," in each for each in settings.columns.values()):
        return False
    renaming = fields.renaming(tuple(keys), settings)
    known = (keys & fields.FIELDS) | renaming.keys()
    unknown = keys - (fields.FIELDS - {"gold"}) - {*renaming.values(), *settings.keep_columns}
    if known.isdisjoint(("item", "text", "tokens")) or not known.issuperset(settings.columns):
        return not keys
    if known.isdisjoint(("annotator", "label", "labels")):
        is_for_a_model = collector.expected is not None and settings.task == "auto"
        has_answers = any(names.has(each, names.ANSWER | names.PERSON) for each in unknown)
        return not unknown or (is_for_a_model and "text" in known and not has_answers)
    is_flat = not any(
        isinstance(record.get("label"), dict) or isinstance(record.get("annotator"), list)
        for record in sample
    )
    is_flat &= not any(isinstance(each.get(renaming.get("text", "")), list) for each in sample)
    is_named = "annotator" in known or collector.one_author
    return is_named and is_flat and "label" in known and not unknown


def fit_no_grid(sample: Sequence[Record], collector: Collector) -> bool:
    """Whether they hold sequences, measurements, answers that are marked as gold, or scores."""
    keys = {plain(key): key for key in keys_of(sample)}

    def held(field: str) -> list[Any]:
        return [record[keys[field]] for record in sample if keys.get(field) in record]

    is_scored = collector.one_author and {"confidence", "label"} <= keys.keys()
    is_marked = "label" in keys and any(isinstance(each, bool) for each in held("gold"))
    is_withdrawn = "withdrawn" in held("status") and keys.keys() <= fields.FIELDS
    if (
        is_scored
        or is_marked
        or is_withdrawn
        or "spans" in keys
        or fields.is_consensus(set(keys.values()))
    ):
        return True
    if any(isinstance(each, list | tuple) for each in held("tokens")):
        others = keys.keys() - fields.FIELDS
        is_tagged = any(isinstance(cell, list) for each in others for cell in held(each))
        is_tagged &= collector.expected is None
        if "labels" in keys or not (is_tagged or any(names.has(keys[e], _ANSWERS) for e in others)):
            return True
    if collector.settings.layout != "list" and _are_tags(held("labels"), set(keys), collector):
        return True
    if "item" in collector.settings.columns or keys.keys().isdisjoint(("label", "status")):
        return False
    kinds = [keys[kind] for kind in fields.MEASUREMENT_KINDS if kind in keys]
    stating = (each for each in sample if any(each.get(kind) is not None for kind in kinds))
    return bool(kinds) and any(each.get(keys.get("item", "item")) is None for each in stating)


def _are_tags(values: list[Any], keys: set[str], collector: Collector) -> bool:
    """Whether `labels` has a tag per token, though the tokens are in another input."""
    lists = [each for each in values if isinstance(each, list | tuple)]
    tags = {tag for each in lists for tag in each if isinstance(tag, str)}
    if any(len(tag) > 2 and tag[0].isupper() and split_tag(tag) for tag in tags):
        return True
    return bool(lists) and "text" not in keys and ("annotator" in keys or collector.one_author)
