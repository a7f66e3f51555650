"""Leaderboards as one HTML page that needs no other file."""

from collections.abc import Sequence
from itertools import groupby

from incident_env.aiops.leaderboards.boards import Column, Leaderboard
from incident_env.llm.templates import templates_of


def render_page(boards: Sequence[Leaderboard]) -> str:
    templates = templates_of(__package__, autoescape=True, lstrip_blocks=True)
    return templates.get_template("page.html.jinja").render(boards=boards, families=_families)


def _families(columns: Sequence[Column]) -> list[tuple[str, int]]:
    return [(family, len(list(members))) for family, members in groupby(columns, lambda each: each.family)]
