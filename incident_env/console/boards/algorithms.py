"""The AIOps workbench's stored leaderboards, as tables. This needs the `aiops` extra."""

from pathlib import Path

from incident_env.aiops import Leaderboard, read_leaderboards
from incident_env.console.json_values import Json


def algorithm_boards(folder: Path) -> Json:
    problems: list[str] = []
    boards = read_leaderboards(folder, problems.append)
    return {"boards": list(map(_board, boards)), "problems": problems}


def _board(board: Leaderboard) -> Json:
    return {
        "title": board.title,
        "conditions": board.conditions,
        "ranked_by": board.ranked_by,
        "test_cases": board.scenario.test_cases,
        "tables": [_table(board, fault_type) for fault_type in (None, *board.fault_types)],
    }


def _table(board: Leaderboard, fault_type: str | None) -> Json:
    shown = {"algorithm", "summary", "floor", "failure", "failed_cases", "seconds"}
    return {
        "fault_type": fault_type,
        "columns": [column._asdict() for column in board.columns(fault_type)],
        "rows": [
            row.model_dump(include=shown) | {"place": place, "measures": measures}
            for place, row, measures in board.standings(fault_type)
        ],
    }
