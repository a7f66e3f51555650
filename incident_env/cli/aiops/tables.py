"""A leaderboard in the terminal."""

from itertools import groupby

from incident_env.aiops.leaderboards.boards import Leaderboard
from incident_env.cli import terminal


def print_board(board: Leaderboard, by_type: bool) -> None:
    console = terminal.console()
    console.print(terminal.one_line(board.title), style="bold")
    console.print(terminal.one_line(board.conditions), end="\n\n")
    _print_table(board, None)
    for row in board.rows:
        if row.failure:
            share = f"{row.failed_cases} of {board.scenario.test_cases} cases"
            console.print(terminal.one_line(f"{row.algorithm} failed on {share}: {row.failure}"), style="red")
    for fault_type in board.fault_types if by_type else []:
        console.print(f"\n{terminal.one_line(fault_type)}", style="bold")
        _print_table(board, fault_type)
    console.print()


def _print_table(board: Leaderboard, fault_type: str | None) -> None:
    """A family of measures shares a column, so that a whole board fits 80 characters."""
    families = [list(members) for _, members in groupby(board.columns(fault_type), lambda each: each.family)]
    headings = [f"{each[0].family}\n{' '.join(f'{one.heading:>4}' for one in each)}" for each in families]
    table = terminal.table(["#", "algorithm"], headings)
    for place, row, measures in board.standings(fault_type):
        shown = measures if row.failed_cases < board.scenario.test_cases else {}
        cells = [
            " ".join(f"{shown[one.measure]:.2f}" if one.measure in shown else "   -" for one in each)
            for each in families
        ]
        name = terminal.one_line(row.algorithm) + (" (failed)" if row.failure else "")
        table.add_row(str(place or ""), name, *cells, style="dim" if row.floor else None)
    terminal.console().print(table)
