"""Replay and the leaderboards as one HTML file that needs no other.

Episodes are packed in gzipped bundles that the page leaves alone until one is asked for.
"""

import base64
import gzip
import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import TextIO

from incident_env.catalog.loader import Catalog
from incident_env.console.boards.agents import agent_boards
from incident_env.console.index import Index
from incident_env.console.json_values import Json, to_json
from incident_env.console.pages import POLICY, joined_modules, joined_styles
from incident_env.console.replay.episodes import view_of
from incident_env.episode.records import Record
from incident_env.episode.trajectories import line_of, no_records_in, numbered_records
from incident_env.errors import InputError

BUNDLE_EPISODES = 50

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>incident-env report</title>
<link rel="icon" href="data:,">
<style>{styles}</style>
<body>
<p class="loading">Loading the report.</p>
<noscript>This report needs JavaScript.</noscript>
"""


def write_report(
    files: Sequence[Path],
    page: TextIO,
    catalog: Catalog,
    algorithms: Json | None,
    include_private: bool,
    on_record: Callable[[], object],
) -> Index:
    """Unless asked, episodes that were drawn with a salt only count on the leaderboards."""
    styles, script, index = joined_styles("styles/all.css"), joined_modules("report.js"), Index()
    policy = f"{POLICY}; style-src {_hash(styles)}; script-src {_hash(script)}"
    page.write(_HEAD.format(policy=policy, styles=styles))
    records = _indexed(files, index, include_private, on_record)
    for bundle in _bundles(view_of(record, catalog) for record in records):
        page.write(f'<script type="text/plain" class="bundle">{bundle}</script>\n')
    if not index.runs:
        raise InputError(index.first_damage or no_records_in(files))
    contents = {
        "listing": {"rows": index.rows, "private_episodes": index.private_episodes},
        "bundle_episodes": BUNDLE_EPISODES,
        "agents": agent_boards(index, catalog),
        "algorithms": algorithms,
    }
    as_text = to_json(contents).decode().replace("<", r"\u003c")  # so that no text can end the element
    page.write(f'<script type="application/json" id="contents">{as_text}</script>\n')
    page.write(f'<script type="module">{script}</script>\n</body>\n</html>\n')
    return index


def _indexed(
    files: Sequence[Path], index: Index, include_private: bool, on_record: Callable[[], object]
) -> Iterator[Record]:
    """Those that get a row. A record that several files hold, as copies of one file do, gets one."""
    seen: set[bytes] = set()
    for file in files:
        for line, record in numbered_records(file, index.pass_over):
            on_record()
            if (digest := hashlib.sha256(line_of(record)).digest()) in seen:
                continue
            seen.add(digest)
            private = not include_private and (record.withheld or bool(record.arguments.get("salt_hash")))
            try:
                index.add(record, private=private)
            except (ValueError, TypeError) as error:
                index.pass_over(f"{file}, line {line}: {error}")
            else:
                if not private:
                    yield record


def _bundles(views: Iterable[Json]) -> Iterator[str]:
    lines = map(to_json, views)
    while bundle := b"\n".join(islice(lines, BUNDLE_EPISODES)):
        yield base64.b64encode(gzip.compress(bundle, compresslevel=6, mtime=0)).decode()


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
