"""TRANSITIONAL: these moved."""

from crowdtk.data.answer_table import ANONYMOUS as ANONYMOUS
from crowdtk.data.answer_table import GOLD as GOLD
from crowdtk.data.answer_table import GOLD_NAME as GOLD_NAME
