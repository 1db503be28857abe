"""A run's `metrics.csv`: a row for each iteration, with `steps` and a column for each logged tag."""

import csv
import io
import math
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from chaoszoo.errors import InputError
from chaoszoo.files import append_whole, naming, read_text, write_atomically

MAX_BYTES = 2**30
SCORE = "score/"  # and then the opponent

Row = dict[str, float]  # without the tags that its iteration didn't log


class MetricsFile:
    """Rows past `steps` are dropped as it opens, since the run is about to make them again."""

    def __init__(self, path: Path, steps: int) -> None:
        self._path = path
        self._rewrite([row for row in read_metrics(path) if row["steps"] <= steps] if path.exists() else [])

    def add(self, row: Mapping[str, float]) -> None:
        if not row.keys() <= set(self._columns):
            return self._rewrite([*read_metrics(self._path), row])
        append_whole(self._path, [_lines([self._cells(row)])])

    def sync(self) -> None:
        """Before the run's state is saved, so that the state is never ahead of the rows."""
        with naming(self._path), self._path.open("ab") as file:
            os.fsync(file.fileno())

    def _rewrite(self, rows: list[Row] | list[Mapping[str, float]]) -> None:
        self._columns = ["steps", *sorted({tag for row in rows for tag in row} - {"steps"})]
        write_atomically(self._path, _lines([self._columns, *map(self._cells, rows)]))

    def _cells(self, row: Mapping[str, float]) -> list[str]:
        return [f"{row['steps']:.0f}", *(f"{row[tag]:.7g}" if tag in row else "" for tag in self._columns[1:])]


def read_metrics(path: Path) -> list[Row]:
    """A last line that a kill cut short is left out."""
    text = read_text(path, "metrics", MAX_BYTES)
    heading = text.lstrip().partition("\n")[0]
    separator = next((each for each in ",;\t" if re.search(f'(?i)(^|{each})[ "]*steps[ "]*({each}|$)', heading)), ",")
    lines = csv.reader(io.StringIO(text[: text.rfind("\n") + 1]), delimiter=separator)
    rows, columns = [], list[str]()
    try:
        for cells in lines:
            if not "".join(cells).strip():
                continue
            if not columns:
                columns = ["steps" if cell.strip().lower() == "steps" else cell.strip() for cell in cells]
                continue
            rows.append({tag: float(cell) for tag, cell in zip(columns, cells, strict=True) if cell.strip()})
            rising = rows[-1]["steps"] > (rows[-2]["steps"] if len(rows) > 1 else -1)
            if not (rising and math.isfinite(sum(rows[-1].values()))):
                raise ValueError
    except (csv.Error, KeyError, ValueError):
        raise InputError(
            f"{path}: line {lines.line_num} is no row of numbers between commas, with steps that rise. "
            "Restore the file, or delete that line."
        ) from None
    return rows


def _lines(rows: Iterable[Iterable[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()
