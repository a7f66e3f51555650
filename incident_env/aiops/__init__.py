"""The AIOps workbench: datasets of faults, algorithms that read them, and leaderboards."""

from incident_env.aiops.contract import NEW, Algorithm, Case, Dataset, Fault, Window
from incident_env.aiops.evaluation import Evaluation, evaluate
from incident_env.aiops.leaderboards.boards import Leaderboard, read_leaderboards
from incident_env.aiops.reading.datasets import open_dataset
from incident_env.aiops.reading.notes import DatasetWarning

__all__ = [
    "NEW",
    "Algorithm",
    "Case",
    "Dataset",
    "DatasetWarning",
    "Evaluation",
    "Fault",
    "Leaderboard",
    "Window",
    "evaluate",
    "open_dataset",
    "read_leaderboards",
]
