"""Play an agent against others, on both seats, and show how it does."""

import argparse
import json

from chaoszoo.cli.settings import add_game_arguments, read_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agent")
    parser.add_argument("--against", nargs="+", default=["random", "heuristic"], metavar="AGENT")
    add_game_arguments(parser)
    parser.add_argument("--games", type=int, default=400)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--opening", type=int)
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--json", action="store_true")


def run(arguments: argparse.Namespace) -> None:
    from chaoszoo.evaluate import evaluate

    evaluation = evaluate(
        arguments.agent,
        arguments.against,
        game=arguments.game,
        options=read_settings(arguments.rules),
        games=arguments.games,
        seed=arguments.seed,
        opening=arguments.opening,
        workers=arguments.workers,
    )
    print(json.dumps(evaluation.to_json(), indent=2) if arguments.json else evaluation)
