"""The suite of solved positions: how it is chosen, stored and read."""

import functools
import gzip
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib import resources

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from chaoszoo.agents.baselines import solver_of
from chaoszoo.agents.names import make_agent
from chaoszoo.envs.game import Game
from chaoszoo.envs.position import Position
from chaoszoo.envs.positions import Positions, draw_seeds
from chaoszoo.envs.registry import make_game

# Published grades rest on all of these, and on the rule in `choose`. Any change is a new version.
VERSION = 1
GAME = "order_and_chaos"
BLANKS = range(10, 25)
OF_EACH = 40  # won, and lost, at each number of blanks
RANDOM_SHARE = 0.3  # of the moves after the opening

FILE_NAME = f"{GAME}_v{VERSION}.jsonl.gz"
_GAMES_AT_ONCE = 256


@dataclass(frozen=True)
class Problem:
    moves: list[int]  # from the empty board
    values: list[int]  # the mover's points minus the opponent's after each legal action, in ascending order of action


def covers(game: Game) -> bool:
    """Whether the suite's values hold under a game's rules."""
    return game.name == GAME and bool(game.options["six_wins"])


@functools.cache
def shipped() -> list[Problem]:
    text = gzip.decompress(resources.files("chaoszoo.evaluate.exact").joinpath(FILE_NAME).read_bytes())
    return [Problem(**json.loads(line)) for line in text.splitlines()[1:]]


def to_bytes(problems: Sequence[Problem]) -> bytes:
    """Gzipped JSON lines: a heading, and then one for each problem."""
    heading = {"suite": GAME, "version": VERSION, "positions": len(problems)}
    lines = [json.dumps(line, separators=(",", ":")) + "\n" for line in [heading, *map(vars, problems)]]
    return gzip.compress("".join(lines).encode(), mtime=0)


def generate(progress: bool = False) -> list[Problem]:
    problems = (problem for blanks in BLANKS for problem in choose(blanks))
    return list(tqdm(problems, total=2 * OF_EACH * len(BLANKS), unit="position", disable=not progress, leave=False))


def choose(blanks: int) -> Iterator[Problem]:
    """The first won and the first lost positions, one from each game, in which the choice of move matters.

    Skipped are mirror images of earlier ones, and those where some move ends the round, which take no thought.
    """
    game = make_game(GAME, rounds=1)
    solve = solver_of(game).solve
    wanted, seen = {True: OF_EACH, False: OF_EACH}, set()
    for moves in _plausible_starts(game, int(np.prod(game.canvas)) - blanks, np.random.default_rng([VERSION, blanks])):
        position = Position(game, moves.tolist())
        if (key := _up_to_symmetry(game, moves)) in seen or _can_end(position):
            continue
        seen.add(key)
        solution, sign = solve(position, value_only=True), 1 if position.player == 0 else -1
        assert solution.value is not None  # there was no limit
        won = sign * solution.value > 0
        if not wanted[won]:
            continue
        values = [sign * value for value in solution.action_values.values()]
        if min(values) < max(values):
            wanted[won] -= 1
            yield Problem(position.actions, values)
            if not any(wanted.values()):
                return


def _plausible_starts(game: Game, length: int, rng: np.random.Generator) -> Iterator[NDArray[np.int64]]:
    """The first moves of games that last longer, between heuristic players who often move at random."""
    heuristic = make_agent("heuristic")
    while True:
        positions = Positions.start(game, draw_seeds(rng, _GAMES_AT_ONCE))
        moves = np.empty((len(positions), length), np.int64)
        for ply in range(length):
            seeds = draw_seeds(rng, len(positions))
            at_random = (draw_seeds(rng, len(positions)) < RANDOM_SHARE * 2**64) | (ply < game.default_opening)
            moves[:, ply] = np.where(at_random, positions.random_moves(seeds), heuristic.act_batch(positions, seeds))
            positions.play(moves[:, ply])
            moves, positions = moves[~positions.finished], positions[~positions.finished]
        yield from moves


def _up_to_symmetry(game: Game, moves: NDArray[np.int64]) -> tuple[int, ...]:
    return min(map(tuple, np.sort(game.symmetries.action_images[:, moves]).tolist()))


def _can_end(position: Position) -> bool:
    actions = position.legal_actions()
    after = position.as_positions()[[0] * len(actions)]
    after.play(actions)
    return bool(after.finished.any())
