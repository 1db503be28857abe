"""The players of a tournament, from agents, checkpoints and run folders."""

import hashlib
import os
import sys
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from chaoszoo.agents.checkpoint import RUN_CHECKPOINTS, RUN_CONFIG, RUN_FINAL, read_info
from chaoszoo.agents.specs import NAMES, AgentSpec
from chaoszoo.envs import checks
from chaoszoo.envs.errors import InputError
from chaoszoo.evaluate.entrants import Entrant

MAX_PLAYERS = 64


class Stage(NamedTuple):
    """Where a checkpoint stands in its training."""

    run: str
    steps: int


class Field(NamedTuple):
    entrants: list[Entrant]
    stages: list[Stage | None]
    anchor: int


def gather(players: Iterable[AgentSpec], anchor: AgentSpec, per_run: int | None) -> Field:
    """A player that is given twice plays once, and the anchor joins if it is missing."""
    if per_run is not None:
        checks.integer("the number of checkpoints per run", per_run, 1, MAX_PLAYERS)
    if _is_folder(anchor):
        raise InputError(f"the anchor must be one agent, and {anchor} is a folder. Name a checkpoint in it.")
    specs: dict[object, tuple[AgentSpec, str | None]] = {}
    for player in [*players, anchor]:
        for spec, name in _checkpoints_in(Path(str(player)), per_run) if _is_folder(player) else [(player, None)]:
            specs.setdefault(_identity(spec), (spec, name))
    if len(specs) < 2:
        raise InputError("a tournament needs at least two different players. Add one.")
    if len(specs) > MAX_PLAYERS:
        raise InputError(
            f"that makes {len(specs):,} players, over the limit of {MAX_PLAYERS}. "
            "Take fewer checkpoints from each run folder with --per-run."
        )
    entrants = [Entrant.of(spec) for spec, _ in specs.values()]
    names = _told_apart(name or entrant.name for entrant, (_, name) in zip(entrants, specs.values(), strict=True))
    keys = _told_apart(map(_key, entrants))
    return Field(
        [replace(entrant, name=name, key=key) for entrant, name, key in zip(entrants, names, keys, strict=True)],
        [_stage(entrant) for entrant in entrants],
        list(specs).index(_identity(anchor)),
    )


def _text(spec: AgentSpec) -> str:
    """A spec that may be a path, as text, or else "". Names such as `random` come before files of that name."""
    if isinstance(spec, os.PathLike):
        return os.fspath(spec)
    return spec if isinstance(spec, str) and spec.strip().lower() not in NAMES else ""


def _is_folder(spec: AgentSpec) -> bool:
    return os.path.isdir(_text(spec))  # noqa: PTH112  (Path would take "" for the working folder)


def _is_file(text: str) -> bool:
    return os.path.isfile(text)  # noqa: PTH113  (Path raises on a name that is too long)


def _identity(spec: AgentSpec) -> object:
    if _is_file(_text(spec)):
        return Path(_text(spec)).resolve()
    return spec.strip() if isinstance(spec, str) else id(spec)


def _checkpoints_in(folder: Path, most: int | None) -> list[tuple[AgentSpec, str | None]]:
    """A run's checkpoints with short names, or any other folder's. A sample always holds the most trained."""
    found: list[tuple[AgentSpec, str | None]]
    if (folder / RUN_CHECKPOINTS).is_dir() or (folder / RUN_CONFIG).is_file():
        paths = [*sorted(folder.glob(f"{RUN_CHECKPOINTS}/*.safetensors")), *folder.glob(RUN_FINAL)]
        by_steps = {read_info(path).steps: path for path in paths}  # the final one stands in for its twin
        found = [(path, f"{folder}@{steps:,}") for steps, path in sorted(by_steps.items())]
    else:
        paths = sorted(folder.glob("*.safetensors"), key=lambda path: (read_info(path).steps, path))
        found = [(path, None) for path in paths]
    if not found:
        raise InputError(f"there is no checkpoint in {folder}. Give a folder that chaoszoo train wrote.")
    kept = np.linspace(len(found) - 1, 0, min(most or len(found), len(found)))
    return [found[round(at)] for at in kept[::-1]]


def _stage(entrant: Entrant) -> Stage | None:
    """A checkpoint from outside any run folder is a run of its own."""
    if not _is_file(text := _text(entrant.spec)):
        return None
    path = Path(text)
    run = path.parent.parent if path.parent.name == RUN_CHECKPOINTS else path.parent if path.name == RUN_FINAL else path
    return Stage(str(run), read_info(path).steps)


def _key(entrant: Entrant) -> str:
    """Weights and source files count by their contents, so saved games never pass to a changed player."""
    text = _text(entrant.spec)
    if _is_file(text):
        return _digest(text)
    *prefix, last = text.split(":", 2)
    if _is_file(last):  # a search over a checkpoint
        return ":".join([*prefix, _digest(last)])
    if prefix and (source := getattr(sys.modules.get(prefix[0].removesuffix(".py")), "__file__", None)):
        return f"{text}:{_digest(source)}"
    return entrant.name


def _digest(path: str) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def _told_apart(names: Iterable[str]) -> list[str]:
    seen: Counter[str] = Counter()
    unique = []
    for name in names:
        seen[name] += 1
        unique.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return unique
