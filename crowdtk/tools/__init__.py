"""Annotation tools and crowd platforms. Each has its sign, its reader and its writers together.

A tool's module declares its `FORMAT`. Its reader turns the export into submissions and controls,
and `tools.export` does the rest. Its `writer` module, if it has one, is imported only when used.
"""

from crowdtk.tools import (
    argilla,
    brat,
    crowdflower,
    doccano,
    inception,
    label_studio,
    mace,
    mturk,
    potato,
    prodigy,
    qualtrics,
    sagemaker,
    spacy,
    toloka,
)

# In the order in which they get to claim a file.
FORMATS = (
    label_studio.FORMAT,
    label_studio.PREDICTIONS_FORMAT,
    prodigy.FORMAT,
    argilla.FORMAT,
    doccano.FORMAT,
    brat.FORMAT,
    inception.FORMAT,
    potato.FORMAT,
    sagemaker.FORMAT,
    mturk.FORMAT,
    toloka.FORMAT,
    crowdflower.FORMAT,
    qualtrics.FORMAT,
    mace.FORMAT,
    spacy.FORMAT,
)
