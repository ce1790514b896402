"""Turn several annotators' answers into one trustworthy set of labels.

The names in `__all__` are the public API; docs/python.md describes them. All else is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from crowdtk.errors import CrowdtkError, DataError, UsageError

if TYPE_CHECKING:
    from crowdtk.api.aggregate import aggregate
    from crowdtk.api.answers import Answers, read
    from crowdtk.api.audit import AuditResult, AuditSample, audit_labels, audit_sample
    from crowdtk.api.cluster import ClusterRun, aggregate_on_cluster, predict_on_cluster
    from crowdtk.api.compare import compare
    from crowdtk.api.consensus import Consensus
    from crowdtk.api.evaluate import evaluate
    from crowdtk.api.inspect import Inspection, inspect
    from crowdtk.api.model import Model, load_model, train
    from crowdtk.api.rank import rank
    from crowdtk.api.report import Report, build_report
    from crowdtk.api.select import Requests, active_select, replay
    from crowdtk.api.simulate import Simulation, simulate_crowd

__version__ = "0.3.0"

__all__ = [
    "Answers",
    "AuditResult",
    "AuditSample",
    "ClusterRun",
    "Consensus",
    "CrowdtkError",
    "DataError",
    "Inspection",
    "Model",
    "Report",
    "Requests",
    "Simulation",
    "UsageError",
    "active_select",
    "aggregate",
    "aggregate_on_cluster",
    "audit_labels",
    "audit_sample",
    "build_report",
    "compare",
    "evaluate",
    "inspect",
    "load_model",
    "predict_on_cluster",
    "rank",
    "read",
    "replay",
    "simulate_crowd",
    "train",
]

_MODULES = {
    "aggregate": ("aggregate",),
    "answers": ("Answers", "read"),
    "audit": ("AuditResult", "AuditSample", "audit_labels", "audit_sample"),
    "cluster": ("ClusterRun", "aggregate_on_cluster", "predict_on_cluster"),
    "compare": ("compare",),
    "consensus": ("Consensus",),
    "evaluate": ("evaluate",),
    "inspect": ("Inspection", "inspect"),
    "model": ("Model", "load_model", "train"),
    "rank": ("rank",),
    "report": ("Report", "build_report"),
    "select": ("Requests", "active_select", "replay"),
    "simulate": ("Simulation", "simulate_crowd"),
}


def __getattr__(name: str) -> Any:
    """The API loads on first use, so that the command line starts without numpy."""
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"crowdtk.api.{module}"), name)
    raise AttributeError(f"module 'crowdtk' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
