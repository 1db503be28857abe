"""Measure an agent's strength and blind spots, on one core, in about 100 minutes: python -m benchmarks.pretrained"""

import argparse
import dataclasses
import functools
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import torch

from benchmarks import blind_spots
from benchmarks.blind_spots import Rows, options_text, seat_scores
from chaoszoo import Position, make_agent, make_game
from chaoszoo.agents import read_info
from chaoszoo.agents.networks.checkpoints import read_checkpoint, write_checkpoint
from chaoszoo.agents.provided import provided
from chaoszoo.agents.specs import parse_agent
from chaoszoo.evaluate import Matchup, evaluate, grade
from chaoszoo.evaluate.reports.text import format_table, percent
from chaoszoo.train import train

OPPONENTS = {"heuristic": 400, "mcts:10000": 100, "{earlier}": 2000, "search:200:{agent}": 100}  # and games
OTHER_OPTIONS = {"noise_and_spiral": [{"board": "hex61"}, {"setup": "random"}, {"setup": "build"}]}
EXPLOITER = {"minutes": 20, "threads": 1, "learning_rate": 0.001, "win_weight": 0.5, "entropy": 0.06, "opening": 4}


def size(game: str, agent: str, seed: int) -> Rows:
    """The file, and the time of `act` over ten games against itself."""
    player, times = make_agent(agent, seed), []
    file = parse_agent(agent).checkpoint(make_game(game))
    player.act(Position(make_game(game)))  # compiles
    for _ in range(10):
        position = Position(make_game(game))
        while not position.finished:
            started = time.perf_counter()
            action = player.act(position)
            times.append(1000 * (time.perf_counter() - started))
            position.play(action)
    yield "MB", "moves of its last stage", "mean ms", "slowest ms"
    yield (
        f"{file.stat().st_size / 1e6:.1f}",
        f"{read_info(file).steps:,}",
        *(f"{summary(times):.1f}" for summary in (statistics.mean, max)),
    )


def matches(game: str, agent: str, seed: int) -> Rows:
    yield "opponent", "options", "games", "score", "as player_0", "as player_1"
    others = [("heuristic", options) for options in OTHER_OPTIONS.get(game, [])]
    for name, options in [*((name, {}) for name in OPPONENTS), *others]:
        opponent, games = name.format(agent=agent, earlier=_earlier(game)), OPPONENTS[name]
        [matchup] = evaluate(agent, opponent, game=game, options=options, games=games, seed=seed).matchups
        yield matchup.opponent, options_text(options), str(games), _score(matchup), *seat_scores(matchup)


def exploiter(game: str, agent: str, seed: int) -> Rows:
    """It starts from the agent's weights, and trains against the agent's likeliest moves alone."""
    info, weights, _ = read_checkpoint(parse_agent(agent).checkpoint(make_game(game)))
    with tempfile.TemporaryDirectory() as folder:
        write_checkpoint(greedy := f"{folder}/greedy.safetensors", dataclasses.replace(info, tolerance=None), weights)
        trained = train(game, Path(folder, "run"), start_from=agent, against=greedy, seed=seed, **EXPLOITER)
        [matchup] = evaluate(trained, agent, game=game, seed=seed).matchups
        yield "moves trained on", "games", "the exploiter's score"
        yield f"{read_info(trained).steps:,}", str(matchup.games), _score(matchup)


def grades(agent: str, seed: int) -> Rows:
    """Any seed but 0 is for tuning, and so takes the tuning set."""
    yield "agent", "suite", "to move", "positions", "best moves", "points lost", "wins kept"
    for name in (agent, _earlier("order_and_chaos")):
        for suite in ("tuning",) if seed else ("2", "1"):
            for row in grade(name, suite=suite).table()[1:]:
                yield name, suite, *row


def _earlier(game: str) -> str:
    """The shipped version before this game's newest."""
    return f"pretrained:{len(provided(game).weights) - 1}"


def _score(matchup: Matchup) -> str:
    low, high = (f"{100 * end:.1f}" for end in matchup.interval)
    return f"{percent(matchup.score)} ({low}-{high})"


def trials(game: str) -> dict[str, Callable[[str, int], Rows]]:
    own = {
        "order_and_chaos": [grades],
        "noise_and_spiral": [
            blind_spots.unseen_options,
            blind_spots.mirror,
            blind_spots.winning_passes,
            blind_spots.even_komi,
            blind_spots.built_boards,
        ],
    }
    shared = {trial.__name__: functools.partial(trial, game) for trial in (size, matches, exploiter)}
    return {**{trial.__name__: trial for trial in own[game]}, **shared}


def main() -> None:
    games = ["order_and_chaos", "noise_and_spiral"]
    names = sorted({name for game in games for name in trials(game)})
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agent", default="pretrained", help="or a checkpoint, with its --game")
    parser.add_argument("--game", choices=games)
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    parser.add_argument("--seed", type=int, default=0, help="0 is for publishing: tune with others")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    for game in [arguments.game] if arguments.game else games:
        for name, trial in trials(game).items():
            if name in arguments.only:
                print(f"{game}: {name}\n{format_table(list(trial(arguments.agent, arguments.seed)))}\n", flush=True)


if __name__ == "__main__":
    main()
