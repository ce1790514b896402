"""The mathematics of agreement that tasks share: overall, on each label and in each pair.

An annotator's repeats of an answer count as one answer, drawn at random from among them.
"""
