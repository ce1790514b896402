"""The JSON that `--metrics` and `--json` write."""

from pathlib import Path


def write_json(content: object, path: str | Path | None) -> None:
    """Write whole or not at all; to stdout without a path."""
    import orjson

    from crowdtk.files import atomic_write

    style = orjson.OPT_INDENT_2 | orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE
    with atomic_write(path) as stream:
        stream.write(orjson.dumps(content, option=style))
