"""Matches, statistics, ratings and reports."""

from chaoszoo.evaluate.evaluation import Evaluation, evaluate
from chaoszoo.evaluate.exact import Grade, grade
from chaoszoo.evaluate.matchup import Matchup
from chaoszoo.evaluate.records import Record, format_records, parse_records, read_records, write_records
from chaoszoo.evaluate.report import write_report
from chaoszoo.evaluate.round_robin import tournament
from chaoszoo.evaluate.standings import Rating, Tournament

__all__ = [
    "Evaluation",
    "Grade",
    "Matchup",
    "Rating",
    "Record",
    "Tournament",
    "evaluate",
    "format_records",
    "grade",
    "parse_records",
    "read_records",
    "tournament",
    "write_records",
    "write_report",
]
