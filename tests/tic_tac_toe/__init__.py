"""A whole game from outside chaoszoo, made as docs/contributing.md says. Importing it registers it."""

from chaoszoo.envs import GameEntry, Lazy, register_game

register_game(GameEntry("tic_tac_toe", "tests/TicTacToe-v0", game=Lazy("tic_tac_toe.game:TicTacToe")))
