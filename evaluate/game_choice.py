"""Which game a contest's entrants play, and whether they can be graded in it."""

from collections.abc import Mapping, Sequence
from typing import Any

from chaoszoo.envs.errors import InputError
from chaoszoo.envs.game import Game
from chaoszoo.envs.registry import GAMES, make_game
from chaoszoo.evaluate import suite
from chaoszoo.evaluate.entrants import Entrant
from chaoszoo.evaluate.tables import describe_game


def settle_game(
    entrants: Sequence[Entrant], game: Game | str | None, options: Mapping[str, Any] | None, grading: bool | None
) -> Game:
    """The game that was asked for, or else that of the first entrant who has one, with `options` changed."""
    owners = [(entrant.name, entrant.agent.game) for entrant in entrants if entrant.agent.game is not None]
    for name, own in owners[1:]:
        if own.name != owners[0][1].name:
            raise InputError(
                f"{owners[0][0]} plays {owners[0][1].title} but {name} plays {own.title}. Give agents of one game."
            )
    if game is None and not owners and grading:
        game = suite.GAME
    if game is None and not owners:
        raise InputError(f"no checkpoint says which game to play. Name it with --game or game=: {' or '.join(GAMES)}.")
    chosen = owners[0][1] if game is None else game if isinstance(game, Game) else make_game(game)
    if owners and owners[0][1].name != chosen.name:
        raise InputError(
            f"{owners[0][0]} plays {owners[0][1].title}, not {chosen.title}. Leave out the game, or change the agent."
        )
    if owners and not isinstance(game, Game):
        chosen = owners[0][1]
    if options:
        chosen = make_game(chosen.name, **{**chosen.options, **options})
    for entrant in entrants:
        entrant.agent.check(chosen)
    return chosen


def will_grade(wanted: bool | None, game: Game) -> bool:
    """None asks for it where there are solved positions."""
    solved = game.name == suite.GAME and bool(game.options["six_wins"])
    if wanted and not solved:
        raise InputError(
            f"there are no solved positions for {describe_game(game)}, only for {suite.GAME} with six_wins=true. "
            "Leave out --exact."
        )
    return solved and wanted is not False
