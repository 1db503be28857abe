"""Playing out some pairings: the work that an evaluation and a tournament share."""

import contextlib
import heapq
from collections.abc import Iterator, Mapping, Sequence

from chaoszoo import checks
from chaoszoo.agents.agent import Agent, Guide
from chaoszoo.agents.baselines import HeuristicAgent, RandomAgent
from chaoszoo.agents.policies import PolicyAgent
from chaoszoo.errors import InputError
from chaoszoo.evaluate.matches.matchup import Matchup, MatchupCounter
from chaoszoo.evaluate.matches.pairs import Block, Pairing, Played
from chaoszoo.evaluate.matches.players import Player
from chaoszoo.evaluate.matches.progress import Progress
from chaoszoo.evaluate.matches.saved_games import RecordFile, open_saved_games
from chaoszoo.evaluate.matches.settings import MatchSettings
from chaoszoo.evaluate.matches.workers import play_blocks
from chaoszoo.files import StrPath

MAX_GAMES = 2_000_000  # in all, since a signature of each is kept
MAX_WORKERS = 256

_QUICK_PAIRS = 100
_SLOW_PAIRS = 2
_SIMULATIONS_A_TURN = 20_000  # over a block


def play_matches(
    settings: MatchSettings,
    players: Sequence[Player],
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
    record_file = None if records is None else RecordFile(records, settings.game, total, overwrite)
    counters = {
        pairing: MatchupCounter(settings.game, *(players[side].name for side in pairing)) for pairing in streams
    }
    left = {pairing: Block(pairing, range(games // 2), stream) for pairing, stream in streams.items()}

    def count(played: Played) -> None:
        pairing = played.block.players
        counters[pairing].add(played)
        left[pairing] = left[pairing]._replace(pairs=range(played.block.pairs.stop, games // 2))
        if record_file:
            record_file.add(played, counters[pairing].names)

    with contextlib.ExitStack() as stack:
        saved = None
        if save is not None:
            saved = stack.enter_context(open_saved_games(save, settings, [player.key for player in players]))
            for played in saved.replay(dict(left)):
                count(played)
        bar = Progress(total, {pairing: 2 * len(block.pairs) for pairing, block in left.items()}, progress)
        stack.callback(bar.close)
        # The pairings take turns, so that the pace of each is known early.
        blocks = heapq.merge(*(_split(block, players) for block in left.values()), key=lambda some: some.pairs.start)
        for played in stack.enter_context(contextlib.closing(play_blocks(settings, players, blocks, workers))):
            if saved:
                saved.add(played)
            count(played)
            bar.add(played)
    return {pairing: counter.matchup() for pairing, counter in counters.items()}


def _split(block: Block, players: Sequence[Player]) -> Iterator[Block]:
    """Large blocks keep quick agents batched. Small ones spread slow agents over workers, and show progress.

    The split depends on the agents alone, since a network's rounding may depend on its batch.
    """
    size = min(_pairs_at_once(players[side].agent) for side in block.players)
    for first in range(0, len(block.pairs), size):
        yield block._replace(pairs=block.pairs[first : first + size])


def _pairs_at_once(agent: Agent) -> int:
    if simulations := getattr(agent, "simulations", 0):
        return min(max(_SIMULATIONS_A_TURN // int(simulations), 1), _QUICK_PAIRS)
    quick = isinstance(agent, RandomAgent | HeuristicAgent | PolicyAgent | Guide)
    return _QUICK_PAIRS if quick else _SLOW_PAIRS
