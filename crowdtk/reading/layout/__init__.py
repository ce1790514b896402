"""What each column of a table is for, and the answers that follow from that.

A `Layout` is plain data. The shapes (`answer_rows`, `item_rows`, `person_rows`, `token_rows`)
propose layouts that fit a table's structure and the flags, and score them by the columns' names.
`search` takes the best or asks the user, `unpivot` turns a layout into votes, and `pinning` gives
the flags that state it.

How people answered never chooses a reading. It can only make the search ask, in `doubts`.
"""
