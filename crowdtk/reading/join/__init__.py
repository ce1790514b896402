"""From what the readers collected to a data set: joining, repeats, tags and spans."""
