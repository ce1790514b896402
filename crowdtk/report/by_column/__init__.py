"""The answers broken down by a column of the input: `--by` and `--bias`."""
