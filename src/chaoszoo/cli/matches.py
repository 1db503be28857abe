"""What the commands that play matches share."""

import argparse
import dataclasses
import json
import os
from typing import TYPE_CHECKING, Any, TypeVar

from chaoszoo.cli.settings import add_game_arguments, add_network_argument, check_distinct, given, read_settings
from chaoszoo.files import check_output

if TYPE_CHECKING:
    from chaoszoo.evaluate import Comparison, Evaluation, Tournament
    from chaoszoo.evaluate.matches.results import Results

R = TypeVar("R", bound="Results")

AGENT_HELP = (
    "a checkpoint's path, random, heuristic, mcts:N, search:N:CHECKPOINT, search:0.5s:CHECKPOINT, solver, "
    "pretrained[:N], noisy:P:AGENT, engine:COMMAND or module:name"
)


def add_player_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments that leave the rules and the openings as they are."""
    add = parser.add_argument
    add_network_argument(parser)
    add("--seed", type=int, default=0, metavar="N", help="decides the openings and all other chance (default: 0)")
    add("--workers", type=int, metavar="N", help="how many processes play; it changes no result (default: every core)")
    add(
        "--on-error",
        metavar="WHAT",
        help="what a player's failure does: stop (the default) keeps the games so far, and forfeit loses it that game",
    )
    add("--move-seconds", type=float, metavar="S", help="a player that takes longer for a move loses that game")
    add(
        "--fresh",
        action="store_true",
        help="start again, without the games that an interrupted run of this command kept",
    )
    add("--times", action="store_true", help="always show how long each player takes for a move")
    add("--json", action="store_true", help="print JSON in place of tables")
    add("--quiet", action="store_true", help="show no progress bar")


def add_playing_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_game_arguments(parser)
    add("--opening", type=int, metavar="N", help="how many random moves start each round (default: the game's own)")
    add(
        "--starts",
        metavar="RECORDS",
        help="begin each pair of games where one of this file's records ends; --opening then defaults to 0",
    )
    add_player_arguments(parser)
    add("--records", metavar="FILE", help="write every game as text, for chaoszoo replay")
    add("--overwrite", action="store_true", help="replace output files that already exist")


def add_match_arguments(parser: argparse.ArgumentParser, games: int) -> None:
    """Add the arguments for matches of a set length."""
    add = parser.add_argument
    add(
        "--games",
        type=int,
        default=games,
        metavar="N",
        help=f"the games between two players, an even number (default: {games})",
    )
    add(
        "--suite", metavar="NAME", help="the suite of solved positions to grade on: 2 (which --exact uses), tuning or 1"
    )
    add("--report", metavar="FILE.html", help="write a self-contained page with charts and board pictures")
    add_playing_arguments(parser)


def player_keywords(arguments: argparse.Namespace) -> dict[str, Any]:
    os.environ["OMP_NUM_THREADS"] = "1"  # as in a worker, so that a network rounds alike in both
    keywords = given(arguments, "game", "seed", "network", "on_error", "move_seconds", "fresh")
    return keywords | {"workers": arguments.workers, "progress": not arguments.quiet}


def playing_keywords(arguments: argparse.Namespace, *other_outputs: str | None) -> dict[str, Any]:
    check_distinct(arguments.starts, arguments.records, *other_outputs)
    keywords = player_keywords(arguments) | given(arguments, "opening", "starts", "records", "overwrite")
    return keywords | {"options": read_settings(arguments.rules)}


def prepare(arguments: argparse.Namespace, *other_outputs: str | None) -> dict[str, Any]:
    """Check the outputs, and give the keywords that `evaluate` and `tournament` both take."""
    keywords = playing_keywords(arguments, arguments.report, *other_outputs)
    if arguments.report is not None:
        check_output(arguments.report, "report", arguments.overwrite)
    exact = arguments.exact or arguments.suite is not None
    if arguments.report and not exact:
        exact = None  # a report shows mistakes if the game has solved positions
    return keywords | given(arguments, "games", "suite") | {"exact": exact}


def with_times(result: R, arguments: argparse.Namespace) -> R:
    return dataclasses.replace(result, shows_times=result.shows_times or arguments.times)


def show(result: "Comparison | Evaluation | Tournament", arguments: argparse.Namespace) -> None:
    from chaoszoo.evaluate import Comparison, write_report

    result = with_times(result, arguments)
    print(json.dumps(result.to_json(), indent=2) if arguments.json else result, flush=True)
    if not isinstance(result, Comparison) and arguments.report is not None:
        write_report(arguments.report, result, overwrite=arguments.overwrite)
