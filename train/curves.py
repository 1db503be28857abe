"""Each setting's mean curve across seeds, from run folders' metrics.csv."""

import csv
import io
import json
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

from chaoszoo.agents.networks.checkpoints import RUN_CONFIG
from chaoszoo.checks import printable
from chaoszoo.errors import InputError
from chaoszoo.evaluate.reports import charts
from chaoszoo.evaluate.reports.markup import tag, write_page
from chaoszoo.evaluate.reports.text import Table
from chaoszoo.evaluate.statistics.intervals import mean_interval
from chaoszoo.files import StrPath
from chaoszoo.train.config import MACHINE_SETTINGS, load_stored_config
from chaoszoo.train.runs.folder import RunFolder
from chaoszoo.train.runs.metrics import SCORE, Row, read_metrics

MAX_RUNS = 1000

_LONGEST_NAME = 60  # settings that differ in more than this can say go by their folders
_MOST_POINTS, _MOST_DOTS = 300, 30  # of a curve on the page

Numbers = NDArray[np.float64]


class _Run(NamedTuple):
    folder: Path
    settings: dict[str, Any]
    rows: list[Row]


@dataclass(frozen=True)
class Curve:
    setting: str
    tag: str
    seeds: int
    steps: Numbers
    mean: Numbers
    interval: tuple[Numbers, Numbers] | None  # 95%; a single seed has none
    interpolated: NDArray[np.bool_]  # where some seed logged nothing at just these steps


def mean_curves(folders: Iterable[StrPath]) -> list[Curve]:
    """Each folder is a run, or holds runs. Those that differ only in their seed make one setting."""
    settings = _by_setting([_read_run(folder) for folder in _find_runs(folders)])
    curves = [
        _mean_curve(setting, name, runs)
        for setting, runs in settings.items()
        for name in sorted({name for run in runs for row in run.rows for name in row} - {"steps"}, key=_scores_first)
    ]
    if not any(len(curve.steps) for curve in curves):
        raise InputError("these runs have logged nothing yet. Let them train for longer.")
    return [curve for curve in curves if len(curve.steps)]


def last_scores(curves: Sequence[Curve]) -> Table:
    rows = [["setting", "seeds", "steps", "against", "score", "95% interval"]]
    for curve in (curve for curve in curves if curve.tag.startswith(SCORE)):
        interval = " to ".join(f"{end[-1]:.1%}" for end in curve.interval or [])
        figures = [f"{curve.steps[-1]:,.0f}", curve.tag.removeprefix(SCORE), f"{curve.mean[-1]:.1%}", interval]
        rows.append([curve.setting, str(curve.seeds), *figures])
    return rows


def to_csv(curves: Sequence[Curve]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["setting", "tag", "steps", "seeds", "mean", "low", "high", "interpolated"])
    for curve in curves:
        names = _as_text(curve.setting), _as_text(curve.tag)
        for at, steps in enumerate(curve.steps):
            ends = [f"{end[at]:.7g}" for end in curve.interval] if curve.interval else ["", ""]
            writer.writerow(
                [*names, int(steps), curve.seeds, f"{curve.mean[at]:.7g}", *ends, int(curve.interpolated[at])]
            )
    return text.getvalue().encode()


def write_curves_page(path: StrPath, curves: Sequence[Curve]) -> None:
    seeds = {curve.setting: curve.seeds for curve in curves}
    numbers = {setting: number for number, setting in enumerate(seeds)}

    def figure(name: str) -> Element:
        own = {numbers[curve.setting]: _points(curve) for curve in curves if curve.tag == name}
        return tag("figure", tag("figcaption", name), charts.mean_curves(own, f"{name} against training steps"))

    legend = charts.legend([f"{setting} ({count} seed{'s' * (count > 1)})" for setting, count in seeds.items()])
    figures = map(figure, sorted({curve.tag for curve in curves}, key=_scores_first))
    lead = "The mean across seeds against training steps, in its 95% band."
    write_page(path, "Training curves", lead, [legend, tag("div", *figures, class_="figures")])


def _find_runs(folders: Iterable[StrPath]) -> list[Path]:
    found: dict[Path, Path] = {}
    for folder in map(Path, folders):
        runs = sorted(config.parent for depth in range(3) for config in folder.glob("*/" * depth + RUN_CONFIG))
        if not runs:
            raise InputError(f"there is no run in {folder}. Give a folder that chaoszoo train wrote, or one above it.")
        found |= {run.resolve(): run for run in runs}
    if len(found) > MAX_RUNS:
        raise InputError(f"that makes {len(found):,} runs, over the limit of {MAX_RUNS:,}. Give fewer.")
    return list(found.values())


def _read_run(path: Path) -> _Run:
    folder = RunFolder(path)
    if not folder.metrics.exists():
        raise InputError(
            f"{path} has no metrics.csv: it hasn't started, or an earlier release trained it. Leave it out."
        )
    return _Run(path, asdict(load_stored_config(folder.config)), read_metrics(folder.metrics))


def _by_setting(runs: Sequence[_Run]) -> dict[str, list[_Run]]:
    """Where a run trained tells it apart only if nothing else does, since one seed twice is no more evidence."""
    for ignored in (("seed", *MACHINE_SETTINGS, "folder"), ("seed", "folder"), ("seed",), ()):
        described = [run.settings | {"folder": str(run.folder.parent if ignored else run.folder)} for run in runs]
        keys = [
            key
            for key in described[0]
            if key not in ignored and any(each[key] != described[0][key] for each in described)
        ]
        settings: defaultdict[str, list[_Run]] = defaultdict(list)
        for run, own in zip(runs, described, strict=True):
            settings[" ".join(_describe(own, keys or ["game"]))].append(run)
        if all(len({run.settings["seed"] for run in group}) == len(group) for group in settings.values()):
            break
    by_folder = {_common_folder(group): group for group in settings.values()}
    return by_folder if max(map(len, settings)) > _LONGEST_NAME and len(by_folder) == len(settings) else settings


def _common_folder(runs: Sequence[_Run]) -> str:
    folder = Path(os.path.commonpath([run.folder.resolve() for run in runs]))
    return str(folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder)


def _describe(settings: dict[str, Any], keys: Sequence[str]) -> Iterator[str]:
    for key in keys:
        value = settings[key]
        yield f"{key}={value if isinstance(value, str) else json.dumps(value, separators=(',', ':'))}"


def _mean_curve(setting: str, name: str, runs: Sequence[_Run]) -> Curve:
    """At the steps of the run that ended first, as far as every run reaches."""
    logs = [np.array([(row["steps"], row[name]) for row in run.rows if name in row]).T for run in runs]
    logs = [log for log in logs if log.size]
    steps = min((log[0] for log in logs), key=max)
    steps = steps[steps >= max(log[0, 0] for log in logs)]
    values = np.array([np.interp(steps, log[0], log[1]) for log in logs])
    interval = mean_interval(values) if len(logs) > 1 else None
    if interval and name.startswith(SCORE):
        interval = interval[0].clip(0, 1), interval[1].clip(0, 1)
    logged = np.all([np.isin(steps, log[0]) for log in logs], axis=0)
    return Curve(setting, name, len(logs), steps, values.mean(0), interval, ~logged)


def _points(curve: Curve) -> list[charts.Point]:
    kept = np.unique(np.linspace(0, len(curve.steps) - 1, _MOST_POINTS).round().astype(int))
    columns = (curve.steps, curve.mean, *(curve.interval or (curve.mean, curve.mean)))
    return [
        charts.Point(steps, mean, low, high, f"{curve.setting}: {mean:.4g}" if len(kept) <= _MOST_DOTS else "")
        for steps, mean, low, high in np.stack(columns, axis=1)[kept].tolist()
    ]


def _scores_first(name: str) -> tuple[bool, str]:
    return not name.startswith(SCORE), name


def _as_text(cell: str) -> str:
    """So that a spreadsheet takes no name for a formula."""
    return "'" * cell.startswith(("=", "+", "-", "@")) + printable(cell)
