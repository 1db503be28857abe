"""Step through saved games in the browser, with analysis."""

import argparse

from chaoszoo.cli.board import add_record_arguments, add_server_arguments, read_chosen_records
from chaoszoo.cli.settings import add_network_argument


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_record_arguments(parser)
    parser.add_argument(
        "--agents", nargs="+", default=[], metavar="AGENT", help="more agents to analyse with or to play on against"
    )
    add_network_argument(parser)
    add_server_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    from chaoszoo.agents import make_agent
    from chaoszoo.web.limits import MAX_OPEN_GAMES
    from chaoszoo.web.messages import check_length
    from chaoszoo.web.server import serve
    from chaoszoo.web.service import Launch

    records = read_chosen_records(arguments)
    chosen = records[arguments.number - 1]
    check_length(len(chosen.moves))
    skipped = (arguments.number - 1) // MAX_OPEN_GAMES * MAX_OPEN_GAMES
    offered = dict(enumerate(records[skipped : skipped + MAX_OPEN_GAMES], skipped + 1))
    if len(offered) < len(records):
        print(f"Opening games {min(offered):,} to {max(offered):,} of {len(records):,}. For others, give --number.")
    agents = {spec: make_agent(spec, network=arguments.network) for spec in arguments.agents}
    launch = Launch(chosen.game.name, agents=agents, records=offered, number=arguments.number)
    serve(launch, arguments.port, open_browser=not arguments.no_browser)
