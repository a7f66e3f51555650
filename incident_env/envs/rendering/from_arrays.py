"""Reading a board off one of the array form's observations, which holds all that has been seen so far."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from incident_env.catalog.vocabulary import Look
from incident_env.envs.rendering.board import ERRORS_ABOVE, TIMES_SLOWER, Board, Tile

_Features = dict[str, float]


def board_of(
    observation: dict[str, NDArray[Any]],
    feature_names: dict[str, list[str]],
    services: Sequence[str],
    max_steps: int,
) -> Board:
    def named(part: str, *place: int) -> _Features:
        return dict(zip(feature_names[part], observation[part][place].tolist(), strict=True))

    episode = named("episode")
    tiles = {name: _tile(named("services", index)) for index, name in enumerate(services)}
    alerting = ", ".join(name for name, tile in tiles.items() if tile.alerting)
    board = Board(tiles, [f"ALERT {alerting}: {_symptoms(episode)}"], max_steps)
    board.step = round(episode["steps_used"] * max_steps)
    board.reply = "Invalid action." if episode["invalid"] else ""
    for caller, callee in np.argwhere(observation["calls"][..., feature_names["calls"].index("calls")]):
        call = named("calls", caller, callee)
        measured = call["rate_ratio"] or call["error_rate"] or call["latency_ratio"]
        board.calls[services[caller], services[callee]] = _troubled(call) if measured else None
    return board


def _tile(row: _Features) -> Tile:
    looks = [look for look in Look if row[f"looked_{look.value}"]]
    tile = Tile(bool(row["alerting"]), [look.name.lower() for look in looks])
    tile.remedies = round(2 * row["remedies"])
    if Look.METRICS in looks:
        tile.reading = f"{row['error_rate']:.0%} errors, p99 x{_slowdown(row):.1f}"
        tile.unwell = _troubled(row)
    elif Look.HEALTH in looks:
        tile.reading = ("healthy", "degraded", "down")[round(2 * row["status"])]
        tile.unwell = row["status"] > 0
    return tile


def _symptoms(episode: _Features) -> str:
    said = {
        f"{episode['failing']:.0%} of requests failing": episode["failing"],
        f"p99 latency {4 * episode['latency']:.2f}s": episode["latency"],
        "work is being done late": episode["work_is_late"],
    }
    return ", ".join(symptom for symptom, figure in said.items() if figure) or "short of a resource"


def _troubled(row: _Features) -> bool:
    return row["error_rate"] > ERRORS_ABOVE or _slowdown(row) > TIMES_SLOWER


def _slowdown(row: _Features) -> float:
    """The inverse of `features.ratio`."""
    return math.exp(8 * math.asinh(row["latency_ratio"] / 2.88))
