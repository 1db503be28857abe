"""The files that a contest writes for its user."""

import tempfile
from pathlib import Path

from chaoszoo.envs.errors import InputError
from chaoszoo.envs.files import StrPath
from chaoszoo.envs.game import Game
from chaoszoo.evaluate.pairs import Played
from chaoszoo.evaluate.records import format_records

MAX_RECORDED_GAMES = 100_000


def check_output(path: StrPath, what: str, overwrite: bool) -> None:
    """Refuse a path before any game is played, rather than lose the work afterwards."""
    target = Path(path)
    try:
        if target.is_dir() or (target.exists() and not target.is_file()):
            raise InputError(f"{target} is no plain file. Give a file's name for the {what}.")
        if target.exists() and not overwrite:
            raise InputError(f"{target} already exists. Give another name for the {what}, or add --overwrite.")
        tempfile.TemporaryFile(dir=target.parent).close()
    except OSError as error:
        raise InputError(f"can't write the {what} {target}: {error.strerror}. Check its folder.") from None


class RecordFile:
    """Takes games as they finish, so that an interruption keeps those played."""

    def __init__(self, path: StrPath, game: Game, games: int, overwrite: bool) -> None:
        if games > MAX_RECORDED_GAMES:
            raise InputError(f"a record file takes at most {MAX_RECORDED_GAMES:,} games, not {games:,}. Play fewer.")
        check_output(path, "records", overwrite)
        self._path, self._game = Path(path), game
        self._mode = "wb"  # an old file stays until there is something to put in its place

    def add(self, played: Played, names: tuple[str, str]) -> None:
        text = format_records(played.record(index, self._game, names) for index in range(len(played.seeds)))
        with self._path.open(self._mode) as file:
            file.write(text.encode())
        self._mode = "ab"
