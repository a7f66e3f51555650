"""A column's cells as text, numbers or times. A cell that could be misread is refused, with its line."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from incident_env.files import FileError

LINE = "\0line"

_NO_VALUE = ["", "-", "na", "n/a", "#n/a", "nan", "null", "none"]
_GROUPED = r"^[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$"
_GROUPED_BY_DOTS = r"^[+-]?[1-9]\d{0,2}((\.\d{3})+,\d+|(\.\d{3}){2,})$"
_THOUSAND_OR_ONE = r"^\s*[+-]?[1-9]\d{0,2}\.\d{3}\s*$"
_SPREADSHEET_GUARD = r"^'('*[=+\-@\t\r])"
_ROUNDED = r"^\d([.,]\d{0,7})?[eE]"  # as a spreadsheet shortens a long number
_DATE = (
    r"^(\d{4})[-/](\d\d?)[-/](\d\d?)[T ](\d\d?:\d\d:\d\d(?:\.\d+)?) ?(Z|UTC|[+-]\d\d:?\d\d)?(?: [A-Z+-].*)?$"
)


def heading_key(heading: str) -> str:
    return re.sub(r"[^a-z0-9%]+", "", heading.lower())


@dataclass(frozen=True)
class Batch:
    path: Path
    frame: pl.DataFrame
    columns: Mapping[str, str]  # headings, by their keys
    delimiter: str = ","  # any other leaves the comma free to be the decimal mark

    def has(self, heading: str) -> bool:
        return heading_key(heading) in self.columns

    def has_numbers(self, heading: str) -> bool:
        """A column of remarks has none."""
        return bool(self.text(heading).str.contains(r"^\W*\d").any())

    def text(self, heading: str) -> pl.Series:
        """As it is. A column that is absent is null."""
        return self._cells(heading).cast(pl.String)

    def prose(self, heading: str) -> pl.Series:
        """Without the apostrophe that keeps a spreadsheet from running it."""
        text = self.text(heading).fill_null("")
        return text.str.replace(_SPREADSHEET_GUARD, "$1") if self.path.suffix.lower() == ".csv" else text

    def names(self, heading: str) -> pl.Series:
        names = self.text(heading).str.strip_chars().str.to_lowercase()
        self.refuse(heading, names.fill_null("") == "", "is empty")
        return names

    def names_among(self, heading: str, known: Sequence[str], what: str) -> pl.Series:
        names = self.names(heading)
        self.refuse(heading, ~names.is_in(known), f"is not {what}")
        return names

    def numbers(self, heading: str) -> pl.Series:
        """What is missing or not finite is null."""
        cells = self._without_lone_thousands_points(heading)
        numbers = self._as_numbers(cells)
        if numbers.null_count() > cells.null_count():
            given = ~self.text(heading).str.strip_chars().str.to_lowercase().is_in(_NO_VALUE)
            self.refuse(heading, numbers.is_null() & given, "is not a number")
        return numbers.set(~numbers.is_finite().fill_null(False), None)

    def lengths(self, heading: str) -> pl.Series:
        numbers = self.numbers(heading)
        self.refuse(heading, ~(numbers >= 0).fill_null(False), "is not a length of time")
        return numbers

    def times_s(self, heading: str) -> pl.Series:
        """From dates, which are in UTC unless they say otherwise, or Unix time in s, ms, us or ns."""
        cells = self._cells(heading)
        if cells.dtype == pl.Datetime:
            return cells.dt.epoch("us") / 1e6
        if cells.dtype == pl.String:
            rounded = cells.str.contains(_ROUNDED)
            self.refuse(heading, rounded, "has lost its digits: save the column as text, or as whole numbers")
        times_s = _in_seconds(self._as_numbers(cells).fill_nan(None))
        if times_s.has_nulls():
            times_s = times_s.fill_null(_from_dates(self.text(heading)))
        unread = ~times_s.is_finite().fill_null(False)
        self.refuse(heading, unread, "is neither Unix time nor a date such as 2024-03-21 16:00:05")
        return times_s

    def _cells(self, heading: str) -> pl.Series:
        if self.has(heading):
            return self.frame[self.columns[heading_key(heading)]]
        return pl.repeat(None, self.frame.height, dtype=pl.String, eager=True)

    def _without_lone_thousands_points(self, heading: str) -> pl.Series:
        """Between semicolons, 1.234 is what the column's other cells show it to be."""
        cells = self._cells(heading)
        if self.delimiter != ";" or not (doubtful := cells.str.contains(_THOUSAND_OR_ONE)).any():
            return cells
        others = cells.filter(~doubtful)
        if others.str.contains(r"^[^,.]*\.[^,.]*$|,.*\.").any():
            return cells
        if not others.str.contains(r"[,.]").any():
            self.refuse(heading, doubtful, "may be over a thousand or not: save it without thousands points")
        return cells.str.replace(".", "", literal=True).zip_with(doubtful, cells)

    def _as_numbers(self, cells: pl.Series) -> pl.Series:
        numbers = cells.cast(pl.Float64, strict=False)
        if cells.dtype != pl.String or numbers.null_count() == cells.null_count():
            return numbers
        text = pl.lit(cells).str.replace_all(r"[\s'\u00a0\u202f]", "").str.replace("\u2212", "-")
        grouped = text.str.contains(_GROUPED)
        if self.delimiter != ",":
            grouped &= ~text.str.contains(r"^[^,.]*,\d+$")
        tidy = (
            pl.when(grouped)
            .then(text.str.replace_all(",", ""))
            .when(text.str.contains(_GROUPED_BY_DOTS))
            .then(text.str.replace_all(".", "", literal=True).str.replace(",", "."))
            .otherwise(text.str.replace(",", "."))
        )
        return pl.select(tidy.cast(pl.Float64, strict=False)).to_series()

    def refuse(self, heading: str, wrong: pl.Series, cause: str) -> None:
        if wrong.any():
            row = wrong.arg_true()[0]
            cell = self.text(heading)[row]
            what = f"{heading} '{cell[:60]}' {cause}" if cell and cell.strip() else f"{heading} is empty"
            raise FileError(self.path, self.frame[LINE][row], what)


def _in_seconds(numbers: pl.Series) -> pl.Series:
    """Any date from 1973 to 5138 tells its unit by its size."""
    time = pl.lit(numbers)
    unit = pl.when(time < 1e11).then(1.0).when(time < 1e14).then(1e3).when(time < 1e17).then(1e6)
    return pl.select(time / unit.otherwise(1e9)).to_series()


def _from_dates(cells: pl.Series) -> pl.Series:
    parts = pl.lit(cells).str.strip_chars().str.extract_groups(_DATE).struct
    offset = parts[4].fill_null("Z").str.replace("Z|UTC", "+0000").str.replace(":", "")
    date = pl.format("{}-{}-{} {} {}", parts[0], parts[1], parts[2], parts[3], offset)
    return pl.select(date.str.to_datetime("%F %T%.f %z", strict=False).dt.epoch("us") / 1e6).to_series()
