"""Matches, statistics, ratings and reports."""

from chaoszoo.evaluate.evaluation import Evaluation, evaluate
from chaoszoo.evaluate.matchup import Matchup
from chaoszoo.evaluate.records import Record, format_records, parse_records, read_records, write_records

__all__ = [
    "Evaluation",
    "Matchup",
    "Record",
    "evaluate",
    "format_records",
    "parse_records",
    "read_records",
    "write_records",
]
