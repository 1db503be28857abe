"""Sets of options that share a run's games."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from chaoszoo import checks
from chaoszoo.envs.game import Game
from chaoszoo.envs.registry import make_game
from chaoszoo.errors import InputError
from chaoszoo.train.self_play import MAX_OPENING

MAX_VARIANTS = 32


@dataclass(frozen=True)
class Variant:
    """A share of the games, played with some options changed, or against an opponent of its own."""

    share: float = 1.0
    rules: Mapping[str, Any] = field(default_factory=dict)
    against: str | None = None
    opening: int | None = None

    def __post_init__(self) -> None:
        vars(self).update(
            share=checks.number("share", self.share, 1e-3, 1e3), rules=checks.table("a variant's rules", self.rules)
        )
        if self.against is not None and not isinstance(self.against, str):
            raise InputError(
                f"a variant's against must be an agent's name or a path, not {checks.quoted(self.against)}."
            )
        if self.opening is not None:
            vars(self)["opening"] = checks.integer("a variant's opening", self.opening, 0, MAX_OPENING)

    @property
    def meets_past(self) -> bool:
        return (self.against or "").strip().lower() == "past"

    def opening_or(self, usual: int) -> int:
        return usual if self.opening is None else self.opening


def checked_variants(given: object) -> tuple[Variant, ...]:
    if not isinstance(given, list | tuple) or len(given) > MAX_VARIANTS:
        raise InputError(f"variants must be a list of at most {MAX_VARIANTS} tables, not {checks.quoted(given)}.")
    variants = []
    for variant in given:
        if not isinstance(variant, Variant):
            keys = checks.table("a variant", variant)
            checks.known_keys("key of a variant", keys, ["share", "rules", "against", "opening"])
            variant = Variant(**keys)
        variants.append(variant)
    return tuple(variants) or (Variant(),)


def share_out(games: int, name: str, rules: Mapping[str, Any], variants: Sequence[Variant]) -> list[tuple[Game, int]]:
    """Each variant's game, and how many of it are played at once."""
    whole = sum(variant.share for variant in variants)
    return [
        (make_game(name, **{**rules, **variant.rules}), max(round(games * variant.share / whole), 1))
        for variant in variants
    ]
