"""Results as text."""

import json
from collections.abc import Sequence

from chaoszoo.checks import printable
from chaoszoo.envs.game import Game
from chaoszoo.envs.registry import make_game

Table = Sequence[Sequence[str]]  # the first row is the heading


def format_table(rows: Table) -> str:
    """The first column to the left, and the others to the right."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip() for row in cells
    )


def percent(share: float) -> str:
    """Only all is 100% and only none is 0%."""
    return f"{min(max(share, 0.001), 0.999) if 0 < share < 1 else share:.1%}"


def lead(margin: float, reach: float | None) -> str:
    """A margin, with half the width of its interval."""
    return f"{margin:+.1f}" if reach is None else f"{margin:+.1f} +/- {reach:.1f}"


def describe_game(game: Game) -> str:
    """The title, and the options that aren't the defaults."""
    defaults = make_game(game.name).options
    changed = [
        f"{key}={value if isinstance(value, str) and value.isalnum() else json.dumps(value)}"
        for key, value in game.options.items()
        if value != defaults.get(key)
    ]
    return f"{game.title} ({', '.join(changed)})" if changed else game.title
