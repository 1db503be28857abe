"""Give each setting's mean training curve, with an interval across its seeds."""

import argparse
from pathlib import Path

from chaoszoo.errors import InputError
from chaoszoo.files import check_output, write_atomically


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", nargs="+", metavar="FOLDER", help="a run, or a folder of runs")
    parser.add_argument("--csv", metavar="FILE", help="write every logged tag's curve as a table")
    parser.add_argument("--report", metavar="FILE.html", help="draw them on a self-contained page")
    parser.add_argument("--overwrite", action="store_true", help="let --csv and --report replace a file")


def run(arguments: argparse.Namespace) -> None:
    from chaoszoo.evaluate.reports.text import format_table
    from chaoszoo.train import curves

    outputs = {what: path for what, path in (("table", arguments.csv), ("report", arguments.report)) if path}
    if len({Path(path).resolve() for path in outputs.values()}) < len(outputs):
        raise InputError(f"{arguments.csv} is given for two outputs. Give each a file of its own.")
    for what, path in outputs.items():
        check_output(path, what, arguments.overwrite)
    found = curves.mean_curves(arguments.folders)
    if arguments.csv:
        write_atomically(arguments.csv, curves.to_csv(found))
    if arguments.report:
        curves.write_curves_page(arguments.report, found)
    scores = curves.last_scores(found)
    print(
        format_table(scores)
        if scores[1:]
        else "These runs logged no scores. --csv and --report give their other curves."
    )
