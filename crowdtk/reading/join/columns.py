"""TRANSITIONAL: these moved."""

from crowdtk.data.table_columns import Names as Names
