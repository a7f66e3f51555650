"""CSV files whose text a spreadsheet will not run as a formula."""

from pathlib import Path

import polars as pl

_FORMULA = r"'*[=+\-@\t\r]"  # with apostrophes of its own too, so that the guard can be told from them


def append_csv(path: Path, table: pl.DataFrame, *texts: str) -> None:
    """`texts` are the columns that hold a catalogue's own words."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        safe = table.with_columns(pl.col(name).str.replace(f"^({_FORMULA})", "'${1}") for name in texts)
        safe.write_csv(file, include_header=not file.tell())
