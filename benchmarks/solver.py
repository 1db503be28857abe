"""Time the exact solver on positions from play: value, best moves and a line, each with a fresh table."""

import argparse
import statistics
import time
from collections.abc import Iterator

import numpy as np

import chaoszoo
from chaoszoo.evaluate.reports.text import format_table

PLAYERS = ("random", "heuristic", "solver:2000")
RANDOM_OPENING = 4


def positions_from_play(player: str, six_wins: bool, blanks: int) -> Iterator[chaoszoo.Position]:
    game, rng = chaoszoo.make_game("order_and_chaos", rounds=1, six_wins=six_wins), np.random.default_rng(0)
    agent = chaoszoo.make_agent(player, seed=0)
    while True:
        position = chaoszoo.Position(game)
        for ply in range(36 - blanks):
            position.play(int(rng.choice(position.legal_actions())) if ply < RANDOM_OPENING else agent.act(position))
            if position.finished:
                break
        else:
            yield position


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--blanks", type=int, default=24)
    parser.add_argument("--positions", type=int, default=100)
    arguments = parser.parse_args()
    chaoszoo.solve("." * 36, nodes=1)  # compiles
    rows = [("played by", "six_wins", "mean ms", "median ms", "slowest ms", "mean nodes")]
    for player in PLAYERS:
        for six_wins in (True, False):
            positions, times, nodes = positions_from_play(player, six_wins, arguments.blanks), [], []
            for _ in range(arguments.positions):
                position = next(positions)
                started = time.process_time()
                nodes.append(chaoszoo.solve(position).nodes)
                times.append(1000 * (time.process_time() - started))
            figures = (f"{summary(times):.1f}" for summary in (statistics.mean, statistics.median, max))
            rows.append((player, str(six_wins), *figures, f"{statistics.mean(nodes):,.0f}"))
    print(format_table(rows))


if __name__ == "__main__":
    main()
