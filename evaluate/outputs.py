"""What a contest writes as it goes: a progress bar, and records."""

import contextlib
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NoReturn

from tqdm import tqdm

from chaoszoo.envs.errors import InputError
from chaoszoo.envs.files import StrPath
from chaoszoo.envs.game import Game
from chaoszoo.evaluate.pairs import Played
from chaoszoo.evaluate.records import format_records

MAX_RECORDED_GAMES = 100_000

_BAR = "{percentage:3.0f}%|{bar}| {n:,}/{total:,} games, {elapsed} gone, {remaining} left"


def check_output(path: StrPath, what: str, overwrite: bool) -> None:
    """Refuse a path before any game is played, rather than lose the work afterwards."""
    target = Path(path)
    try:
        if target.is_dir():
            raise InputError(f"{path} is a folder. Give a file's name for the {what}.")
        if target.exists() and not overwrite:
            raise InputError(f"{path} already exists. Give another name for the {what}, or allow it with --overwrite.")
        tempfile.TemporaryFile(dir=target.parent).close()
    except OSError as error:
        raise InputError(f"can't write the {what} {path}: {error.strerror}. Check its folder.") from None


def progress_bar(games: int, done: int, show: bool) -> "tqdm[NoReturn]":
    return tqdm(total=games, initial=done, disable=not show, leave=False, smoothing=0, bar_format=_BAR)


@contextlib.contextmanager
def recording(
    path: StrPath | None, game: Game, games: int, overwrite: bool
) -> Iterator[Callable[[Played, tuple[str, str]], None]]:
    """A function that adds a block's games to a record file, so that an interruption keeps those played."""
    if path is None:
        yield lambda played, names: None
        return
    if games > MAX_RECORDED_GAMES:
        raise InputError(f"a record file takes at most {MAX_RECORDED_GAMES:,} games, not {games:,}. Play fewer.")
    check_output(path, "records", overwrite)
    mode = "wb"  # an old file stays until there is something to put in its place

    def record(played: Played, names: tuple[str, str]) -> None:
        nonlocal mode
        text = format_records(played.records(game, names))
        with Path(path).open(mode) as file:
            file.write(text.encode())
        mode = "ab"

    yield record
