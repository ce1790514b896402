"""TRANSITIONAL: these moved."""

from crowdtk.data.account import Account as Account
from crowdtk.data.account import Interpretation as Interpretation
from crowdtk.data.account import listed as listed
