"""Tells which joint of an industrial robot is failing, and how, from its current, torque and vibration."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jointdx.data.checking import Check as Check
    from jointdx.data.checking import check as check
    from jointdx.diagnosis import Diagnosis as Diagnosis
    from jointdx.errors import InputError as InputError
    from jointdx.evaluation.backtesting import Backtest as Backtest
    from jointdx.evaluation.backtesting import backtest as backtest
    from jointdx.evaluation.evaluating import evaluate as evaluate
    from jointdx.evaluation.results import Evaluation as Evaluation
    from jointdx.io.stream import read as read
    from jointdx.model.model import Model as Model
    from jointdx.model.model import diagnose as diagnose
    from jointdx.model.model import load_model as load_model
    from jointdx.model.training import train as train
    from jointdx.recording import Recording as Recording
    from jointdx.report.health_report import write_report as write_report
    from jointdx.report.results_folder import write_results as write_results
    from jointdx.report.spreadsheet import write_csv as write_csv
    from jointdx.reproduction.reproducing import reproduce as reproduce
    from jointdx.simulation import simulate as simulate

# Each name is imported on first use, so that the command line starts without NumPy.
_HOMES = {
    "Backtest": "evaluation.backtesting",
    "Check": "data.checking",
    "Diagnosis": "diagnosis",
    "Evaluation": "evaluation.results",
    "InputError": "errors",
    "Model": "model.model",
    "Recording": "recording",
    "backtest": "evaluation.backtesting",
    "check": "data.checking",
    "diagnose": "model.model",
    "evaluate": "evaluation.evaluating",
    "load_model": "model.model",
    "read": "io.stream",
    "reproduce": "reproduction.reproducing",
    "simulate": "simulation",
    "train": "model.training",
    "write_csv": "report.spreadsheet",
    "write_report": "report.health_report",
    "write_results": "report.results_folder",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'jointdx' has no attribute {name!r}")
    return getattr(import_module(f"jointdx.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
