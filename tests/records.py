from crowdtk.reading.read import read
from crowdtk.reading.sources.inputs import Records


def read_records(records, *settings, **more):
    """Read dicts that have the shape of JSONL lines."""
    return read([Records("<records>", list(records))], *settings, **more)


def tagged(words, *answers, item="s"):
    """One sentence's records, with an annotator for each string of tags."""
    return [
        {"item": item, "annotator": f"a{n}", "tokens": words.split(), "labels": tags.split()}
        for n, tags in enumerate(answers)
    ]
