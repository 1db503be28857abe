"""A run's settings: recipes, overrides and their checks."""

import dataclasses
import os
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path
from typing import Any

import tomli_w

from chaoszoo import checks
from chaoszoo.agents.networks.checkpoints import Architecture
from chaoszoo.envs.game import Game
from chaoszoo.envs.registry import GAMES, make_game
from chaoszoo.errors import InputError
from chaoszoo.files import StrPath, read_text

VERSION = 1
MAX_BYTES = 100_000
MAX_VARIANTS = 32
MAX_ROLLOUT_BYTES = 4 * 2**30
BUDGETS = ("minutes", "steps")


def _within(low: float, high: float, default: Any) -> Any:
    """A number's field. It must be whole if `low` is."""
    return field(default=default, metadata={"range": (low, high)})


def _check_ranges(settings: Any) -> None:
    for setting in dataclasses.fields(settings):
        value = getattr(settings, setting.name)
        if "range" in setting.metadata and (value is not None or setting.default is not None):
            low, high = setting.metadata["range"]
            check = checks.integer if isinstance(low, int) else checks.number
            vars(settings)[setting.name] = check(setting.name, value, low, high)


@dataclass(frozen=True)
class Variant:
    """A share of the games, played with some options changed."""

    share: float = _within(1e-3, 1e3, 1.0)
    rules: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        _check_ranges(self)
        vars(self)["rules"] = _mapping("a variant's rules", self.rules)


@dataclass(frozen=True)
class Config:
    """Every setting of a run. docs/training.md explains each."""

    game: str
    rules: Mapping[str, Any] = field(default_factory=dict)
    seed: int = _within(0, 2**63 - 1, 0)
    minutes: float | None = _within(1e-3, 1e6, None)
    steps: int | None = _within(1, 10**15, None)
    start_from: str | None = None
    against: str | None = None

    width: int = 32
    hidden: int = 32
    depth: int = 4

    games: int = _within(1, 2**16, 256)
    horizon: int = _within(1, 1024, 8)
    opening: int = _within(0, 1000, 4)
    variants: tuple[Variant, ...] = ()

    epochs: int = _within(1, 100, 1)
    minibatches: int = _within(1, 4096, 4)
    learning_rate: float = _within(0.0, 1e6, 0.008)
    weight_decay: float = _within(0.0, 1.0, 0.01)
    clip: float = _within(0.0, 10.0, 0.2)
    advantage_lambda: float = _within(0.0, 1.0, 0.8)
    forecast_lambda: float = _within(0.0, 1.0, 0.8)
    win_weight: float = _within(0.0, 1.0, 0.0)
    forecast_weight: float = _within(0.0, 1e3, 20.0)
    details_weight: float = _within(0.0, 1e3, 30.0)
    entropy: float = _within(0.0, 10.0, 0.08)
    final_entropy: float = _within(0.0, 10.0, 0.02)

    device: str = "auto"
    precision: str = "auto"
    threads: int | None = _within(1, 256, None)
    save_seconds: float = _within(0.0, 1e6, 20.0)
    keep_checkpoints: int = _within(1, 10_000, 12)
    evaluation_games: int = _within(0, 100_000, 50)

    def __post_init__(self) -> None:
        _check_ranges(self)
        vars(self).update(
            game=checks.choice("game", self.game, GAMES),
            rules=_mapping("rules", self.rules),
            variants=_variants(self.variants),
            device=checks.choice("device", self.device, ("auto", "cpu", "cuda")),
            precision=checks.choice("precision", self.precision, ("auto", "float32", "bfloat16")),
        )
        for name in ("start_from", "against"):
            value = getattr(self, name)
            if value is not None and not isinstance(value, str | os.PathLike):
                raise InputError(f"{name} must be a name or a path, not {checks.quoted(value)}.")
            vars(self)[name] = None if value is None else os.fspath(value)
        if (self.minutes is None) == (self.steps is None):
            raise InputError("a run needs one budget: give either minutes or steps.")
        if self.evaluation_games % 2:
            raise InputError(f"evaluation_games must be even, as games come in pairs, not {self.evaluation_games}.")
        self.architecture()
        self.made_game()
        self._check_sizes()

    def share_spent(self, steps: int, seconds: float) -> float:
        return seconds / (60 * self.minutes) if self.minutes else steps / (self.steps or 1)

    def architecture(self) -> Architecture:
        return Architecture(self.width, self.hidden, self.depth)

    def made_game(self) -> Game:
        """The game that the checkpoints are for."""
        return make_game(self.game, **self.rules)

    def variant_games(self) -> list[tuple[Game, int]]:
        """Each variant's game, and how many of it are played at once."""
        whole = sum(variant.share for variant in self.variants)
        return [
            (make_game(self.game, **{**self.rules, **variant.rules}), max(round(self.games * variant.share / whole), 1))
            for variant in self.variants
        ]

    def to_toml(self) -> str:
        settings = {name: value for name, value in dataclasses.asdict(self).items() if value is not None}
        return tomli_w.dumps({"version": VERSION, **settings}, multiline_strings=True)

    def _check_sizes(self) -> None:
        variants = self.variant_games()
        fewest = self.horizon * min(count for _, count in variants)
        if self.minibatches > fewest:
            raise InputError(
                f"{self.minibatches} minibatches can't be made from a variant's {fewest} moves. "
                "Lower minibatches, or raise games or horizon."
            )
        # An upper bound: a rollout's arrays, and the activations of one minibatch.
        each_place = 200 + 16 * (self.width + self.hidden) * self.depth // self.minibatches
        needed = self.horizon * each_place * sum(count * game.canvas[0] * game.canvas[1] for game, count in variants)
        if needed > MAX_ROLLOUT_BYTES:
            raise InputError(
                f"an iteration would take about {needed / 2**30:.0f} GB, over the limit of "
                f"{MAX_ROLLOUT_BYTES // 2**30}. Lower games or horizon, or raise minibatches."
            )


def recipe_names() -> list[str]:
    files = resources.files("chaoszoo.configs").iterdir()
    return sorted(file.name.removesuffix(".toml") for file in files if file.name.endswith(".toml"))


def load_config(recipe: StrPath, /, **overrides: Any) -> Config:
    """A shipped recipe by name, or a TOML file, with settings overridden.

    A file takes what it leaves out from its game's own recipe. `rules` are merged, not replaced.
    """
    settings = _read_recipe(recipe)
    if "game" not in settings:
        raise InputError(f'the recipe {recipe} names no game. Add a line such as game = "{next(iter(GAMES))}".')
    if "game" in overrides:
        raise InputError("a recipe's game can't be overridden. Name the other game's recipe.")
    defaults = _read_recipe(checks.choice("game", settings["game"], GAMES))
    return Config(**_overridden(_overridden(defaults, settings), overrides))


def check_setting_names(names: Iterable[str]) -> None:
    checks.known_keys("setting", names, [setting.name for setting in dataclasses.fields(Config)])


def _overridden(settings: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    check_setting_names(overrides)
    merged = {**settings, **overrides}
    merged["rules"] = {**settings.get("rules", {}), **_mapping("rules", overrides.get("rules", {}))}
    if any(budget in overrides for budget in BUDGETS):
        merged.update({budget: overrides.get(budget) for budget in BUDGETS})
    return merged


def _read_recipe(recipe: StrPath) -> dict[str, Any]:
    name = os.fspath(recipe)
    if isinstance(recipe, str) and name.strip().lower() in recipe_names():
        text = (resources.files("chaoszoo.configs") / f"{name.strip().lower()}.toml").read_text("utf-8")
    elif Path(name).suffix or os.path.isfile(name):  # noqa: PTH113  (unlike Path.is_file, it takes any text)
        text = read_text(name, "recipe", MAX_BYTES)
    else:
        raise InputError(f"{checks.unknown('recipe', name, recipe_names())} Or give the path of a TOML file.")
    try:
        settings = _mapping("a recipe", tomllib.loads(text))
    except (ValueError, RecursionError) as error:
        raise InputError(f"the recipe {name} is not valid TOML: {error}") from None
    if (version := checks.integer("version", settings.pop("version", VERSION), 1, 10**6)) != VERSION:
        raise InputError(f"the recipe {name} has version {version}, not {VERSION}. Upgrade chaoszoo.")
    return settings


def _mapping(name: str, value: object) -> dict[str, Any]:
    """A table with its keys in lower case."""
    if not isinstance(value, Mapping):
        raise InputError(f"{name} must be a table of keys and values, not {checks.quoted(value)}.")
    table = {str(key).lower(): item for key, item in value.items()}
    if len(table) < len(value):
        raise InputError(f"a key stands twice in {name}, in different letter case. Keep one.")
    return {key: item for key, item in table.items() if item is not None}


def _variants(given: object) -> tuple[Variant, ...]:
    if not isinstance(given, list | tuple) or len(given) > MAX_VARIANTS:
        raise InputError(f"variants must be a list of at most {MAX_VARIANTS} tables, not {checks.quoted(given)}.")
    variants = []
    for variant in given:
        if not isinstance(variant, Variant):
            keys = _mapping("a variant", variant)
            checks.known_keys("key of a variant", keys, [setting.name for setting in dataclasses.fields(Variant)])
            variant = Variant(**keys)
        variants.append(variant)
    return tuple(variants) or (Variant(),)
