"""Games as readable text: the game, its options, the players and the moves."""

import functools
import json
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from chaoszoo import checks
from chaoszoo.envs.game import Game, Result
from chaoszoo.envs.position import Position
from chaoszoo.envs.registry import make_game
from chaoszoo.errors import InputError
from chaoszoo.files import StrPath, read_text, write_atomically

VERSION = 2  # adds `forced`. A record with none is written as version 1, which every release reads
MAX_BYTES = 256_000_000

_HEADING = re.compile(r"chaoszoo\s+record\s+(\S+)", re.IGNORECASE)
_FIELDS = ("game", "options", "player_0", "player_1", "seed", "result", "forced", "moves")

Line = tuple[int, str]  # its number, and its text


@dataclass(frozen=True)
class Record:
    """One game, finished or not. If it was `forfeited`, its last move is the illegal one."""

    game: Game
    players: tuple[str, str]
    seed: int
    moves: tuple[str, ...]
    forfeited: bool = False
    forced: tuple[int, ...] = ()  # the places in `moves` of those that an opening forced on the players

    @classmethod
    def of(cls, position: Position, players: Sequence[str] = ("player_0", "player_1")) -> "Record":
        if isinstance(players, str) or len(players) != 2:
            raise InputError(f"a record needs the names of two players, not {checks.quoted(players)}.")
        result = position.result()
        forfeited = result is not None and result.reason == "forfeit"
        return cls(position.game, (str(players[0]), str(players[1])), position.seed, tuple(position.moves()), forfeited)

    def position(self, moves: int | None = None) -> Position:
        """The position at the end, or after the first few moves."""
        count = len(self.moves) if moves is None else checks.integer("moves", moves, 0, len(self.moves))
        forfeits = self.forfeited and count == len(self.moves) > 0
        position = Position(self.game, self.moves[: count - forfeits], seed=self.seed)
        if forfeits:
            position.play(self.moves[-1], forfeit=True)
        return position


def format_records(records: Iterable[Record]) -> str:
    """Text for `parse_records`. Two such texts, joined, hold the games of both."""
    return "".join(
        f"chaoszoo record {VERSION if record.forced else 1}\n"
        f"game: {record.game.name}\n"
        f"options: {json.dumps(record.game.options)}\n"
        f"player_0: {_format_name(record.players[0])}\n"
        f"player_1: {_format_name(record.players[1])}\n"
        f"seed: {record.seed}\n"
        f"result: {_format_result(record.position().result())}\n"
        f"{_format_forced(record.forced)}"
        f"moves:\n{textwrap.fill(' '.join(record.moves), 100)}\n\n"
        for record in records
    )


def parse_records(text: str) -> list[Record]:
    """Every game is replayed, so an error names the line and the move."""
    records = [_parse_record(lines) for lines in _split_records(text)]
    if not records:
        raise InputError("there is no game here. A record begins with the line 'chaoszoo record 1'.")
    return records


def read_records(path: StrPath) -> list[Record]:
    text = read_text(path, "record file", MAX_BYTES)
    try:
        return parse_records(text)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def write_records(path: StrPath, records: Iterable[Record]) -> None:
    """Replace the file, whole or not at all."""
    write_atomically(path, format_records(records).encode())


def _format_name(name: str) -> str:
    plain = name and name.isprintable() and name == name.strip() and not name.startswith('"')
    return name if plain else json.dumps(name)


def _format_result(result: Result | None) -> str:
    if result is None:
        return "unfinished"
    verdict = "draw" if result.winner is None else f"player_{result.winner} wins"
    return f"{verdict}, {result.scores[0]:g} to {result.scores[1]:g}, {result.reason}"


def _format_forced(forced: Sequence[int]) -> str:
    firsts = [move + 1 for move in sorted(set(forced)) if move - 1 not in forced]
    lasts = [move + 1 for move in sorted(set(forced)) if move + 1 not in forced]
    spans = [f"{first}-{last}" if first < last else str(first) for first, last in zip(firsts, lasts, strict=True)]
    return f"forced: {' '.join(spans)}\n" if spans else ""


def _split_records(text: str) -> Iterator[list[Line]]:
    lines: list[Line] = []
    for number, raw in enumerate(re.split(r"\r\n?|\n", text), 1):
        line = raw.lstrip("\ufeff").strip()  # joined files may each bring a byte-order mark
        if not line or line.startswith("#"):
            continue
        if heading := _HEADING.fullmatch(line):
            if heading[1] not in map(str, range(1, VERSION + 1)):
                raise InputError(
                    f"line {number}: this is a record of version {checks.quoted(heading[1])}, and this chaoszoo "
                    f"reads up to {VERSION}. Upgrade chaoszoo."
                )
            if lines:
                yield lines
            lines = []
        elif not lines:
            raise InputError(f"line {number}: a record begins with 'chaoszoo record 1', not {checks.quoted(line)}.")
        lines.append((number, line))
    if lines:
        yield lines


def _parse_record(lines: list[Line]) -> Record:
    fields: dict[str, str] = {}
    line_of: dict[str, int] = {}
    number = lines[0][0]  # always the line that an error would be about
    try:
        rest = iter(lines[1:])
        for number, line in rest:
            key, colon, value = line.partition(":")
            if not colon:
                raise InputError(f"expected a field such as 'moves:', not {checks.quoted(line)}.")
            key = checks.choice("field", key, _FIELDS)
            if key in fields:
                raise InputError(f"{key} is already given on line {line_of[key]}. Remove one.")
            fields[key], line_of[key] = value.strip(), number
            if key == "moves":
                break
        for key in ("game", "moves"):
            if key not in fields:
                raise InputError(f"the record that begins on line {lines[0][0]} has no '{key}:' line.")

        number = line_of["game"]
        _game(fields["game"], "")
        number = line_of.get("options", number)
        game = _game(fields["game"], fields.get("options", ""))
        number = line_of.get("seed", number)
        seed = fields.get("seed", "0")
        position = Position(game, seed=checks.seed(int(seed) if re.fullmatch("[0-9]{1,20}", seed) else seed) or 0)

        stated = _words(fields.get("result", ""))
        written = [(at, move) for at, line in [(line_of["moves"], fields["moves"]), *rest] for move in line.split()]
        for count, (number, move) in enumerate(written, 1):  # noqa: B007
            try:
                position.play(move, forfeit=count == len(written) and "forfeit" in stated)
            except InputError as error:
                raise InputError(f"move {count}: {error}") from None

        number = line_of.get("forced", number)
        forced = _parse_forced(fields.get("forced", ""), len(written))

        number = line_of.get("result", number)
        actual = _format_result(position.result())
        if stated and stated != _words(actual):
            raise InputError(
                f"the result is given as {checks.quoted(fields['result'])}, but after move {len(written)} it is "
                f"{actual!r}. Restore the moves that are missing or changed, or remove this line."
            )
    except InputError as error:
        raise InputError(f"line {number}: {error}") from None
    record = Record.of(position, [_parse_name(fields.get(seat, seat)) for seat in ("player_0", "player_1")])
    return replace(record, forced=forced)


def _parse_forced(text: str, moves: int) -> tuple[int, ...]:
    forced: list[int] = []
    for word in _words(re.sub(r"\s*[-–]\s*", "-", " ".join(text.split()))):
        span = re.fullmatch(r"([0-9]{1,9})(?:-([0-9]{1,9}))?", word)
        first, last = (int(span[1]), int(span[2] or span[1])) if span else (0, 0)
        if not (forced[-1] + 1 if forced else 0) < first <= last:
            raise InputError(f"forced must list moves by number, in order, as in 1-4 23-26, not {checks.quoted(text)}.")
        forced += range(first - 1, min(last, moves))  # the game may have been cut short since
        if last >= moves:
            break
    return tuple(forced)


@functools.lru_cache(maxsize=16)
def _game(name: str, options: str) -> Game:
    try:
        settings = json.loads(options or "{}")
    except (ValueError, RecursionError):
        settings = None
    if not isinstance(settings, dict):
        raise InputError(f'options must be a JSON object, such as {{"reward": "win"}}, not {checks.quoted(options)}.')
    return make_game(name, **{key.lower(): value for key, value in settings.items()})


def _parse_name(text: str) -> str:
    try:
        return str(json.loads(text)) if text.startswith('"') else text
    except ValueError:
        return text


def _words(text: str) -> list[str]:
    return text.lower().replace(",", " ").split()
