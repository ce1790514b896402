"""The second step of reading: lines as JSON records or as the rows of a table."""
