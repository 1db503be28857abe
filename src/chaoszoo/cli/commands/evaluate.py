"""Play an agent against others, on both seats, or grade it against perfect play."""

import argparse

from chaoszoo.cli.matches import AGENT_HELP, add_match_arguments, prepare, show


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agent", metavar="AGENT", help=AGENT_HELP)
    parser.add_argument(
        "--against", nargs="+", action="extend", metavar="AGENT", help="its opponents (default: random heuristic)"
    )
    parser.add_argument(
        "--exact",
        action="store_true",
        help="grade its moves in solved positions of Order and Chaos, and play only the opponents in --against",
    )
    add_match_arguments(parser, games=400)


def run(arguments: argparse.Namespace) -> None:
    keywords = prepare(arguments)
    from chaoszoo.evaluate.evaluation import BASELINES, evaluate

    against = arguments.against or ([] if keywords["exact"] else BASELINES)
    show(evaluate(arguments.agent, against, **keywords), arguments)
