"""Playing out some pairings: the work that an evaluation and a tournament share."""

import contextlib
import heapq
from collections.abc import Iterator, Mapping, Sequence

from chaoszoo.agents.agent import Agent
from chaoszoo.agents.baselines import HeuristicAgent, RandomAgent
from chaoszoo.agents.policy_agent import PolicyAgent
from chaoszoo.envs import checks
from chaoszoo.envs.errors import InputError
from chaoszoo.envs.files import StrPath
from chaoszoo.evaluate.conditions import Conditions
from chaoszoo.evaluate.entrants import Entrant
from chaoszoo.evaluate.journal import open_journal
from chaoszoo.evaluate.matchup import Matchup, Tally
from chaoszoo.evaluate.outputs import RecordFile
from chaoszoo.evaluate.pairs import Block, Pairing, Played
from chaoszoo.evaluate.progress import Progress
from chaoszoo.evaluate.workers import play_blocks

MAX_GAMES = 2_000_000  # in all, since a signature of each is kept
MAX_WORKERS = 256

_QUICK_PAIRS = 100
_SLOW_PAIRS = 2
_SIMULATIONS_A_TURN = 20_000  # over a block


def play_contest(
    conditions: Conditions,
    entrants: Sequence[Entrant],
    streams: Mapping[Pairing, int],
    games: int,
    *,
    workers: int | None,
    progress: bool,
    records: StrPath | None,
    overwrite: bool,
    save: StrPath | None = None,
) -> dict[Pairing, Matchup]:
    """Play `games` games in each pairing of `streams`, less those that are already in the file `save`."""
    if checks.integer("games", games, 2, MAX_GAMES) % 2:
        raise InputError(f"games are played in pairs that swap seats, so give an even number, such as {games + 1}.")
    if (total := games * len(streams)) > MAX_GAMES:
        raise InputError(f"that makes {total:,} games, over the limit of {MAX_GAMES:,}. Give fewer games or players.")
    if workers is not None:
        workers = checks.integer("workers", workers, 1, MAX_WORKERS)
    record_file = None if records is None else RecordFile(records, conditions.game, total, overwrite)
    tallies = {pairing: Tally(conditions.game, *(entrants[side].name for side in pairing)) for pairing in streams}
    left = {pairing: Block(pairing, range(games // 2), stream) for pairing, stream in streams.items()}

    def count(played: Played) -> None:
        pairing = played.block.players
        tallies[pairing].add(played)
        left[pairing] = left[pairing]._replace(pairs=range(played.block.pairs.stop, games // 2))
        if record_file:
            record_file.add(played, tallies[pairing].names)

    with contextlib.ExitStack() as stack:
        journal = None
        if save is not None:
            journal = stack.enter_context(open_journal(save, conditions, [entrant.key for entrant in entrants]))
            for played in journal.replay(dict(left)):
                count(played)
        bar = Progress(total, {pairing: 2 * len(block.pairs) for pairing, block in left.items()}, progress)
        stack.callback(bar.close)
        # The pairings take turns, so that the pace of each is known early.
        blocks = heapq.merge(*(_split(block, entrants) for block in left.values()), key=lambda some: some.pairs.start)
        for played in stack.enter_context(contextlib.closing(play_blocks(conditions, entrants, blocks, workers))):
            if journal:
                journal.add(played)
            count(played)
            bar.add(played)
    return {pairing: tally.matchup() for pairing, tally in tallies.items()}


def _split(block: Block, entrants: Sequence[Entrant]) -> Iterator[Block]:
    """Large blocks keep quick agents batched. Small ones spread slow agents over workers, and show progress.

    The split depends on the agents alone, since a network's rounding may depend on its batch.
    """
    size = min(_pairs_at_once(entrants[player].agent) for player in block.players)
    for first in range(0, len(block.pairs), size):
        yield block._replace(pairs=block.pairs[first : first + size])


def _pairs_at_once(agent: Agent) -> int:
    if simulations := getattr(agent, "simulations", 0):
        return min(max(_SIMULATIONS_A_TURN // int(simulations), 1), _QUICK_PAIRS)
    quick = isinstance(agent, RandomAgent | HeuristicAgent | PolicyAgent) or hasattr(agent, "assess")
    return _QUICK_PAIRS if quick else _SLOW_PAIRS
