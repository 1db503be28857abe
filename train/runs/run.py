"""A training run from start to end: its folder, its loop, and what it saves."""

import dataclasses
import re
import shlex
import time
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from chaoszoo.agents.agent import Agent
from chaoszoo.agents.names import make_agent
from chaoszoo.agents.networks.agent import NetworkAgent, set_weights, shipped_checkpoint
from chaoszoo.agents.networks.checkpoints import read_checkpoint, read_info
from chaoszoo.errors import InputError
from chaoszoo.evaluate import evaluate
from chaoszoo.files import StrPath, write_atomically
from chaoszoo.train import ppo
from chaoszoo.train.config import BUDGETS, Config, load_config
from chaoszoo.train.learner import Learner
from chaoszoo.train.runs import machine, state
from chaoszoo.train.runs.folder import RunFolder, unused_folder
from chaoszoo.train.runs.logs import Monitor
from chaoszoo.train.runs.ranks import Ranks

# A run's saved state depends on these, so they can't change when it resumes.
_FIXED = {"game", "rules", "variants", "games", "width", "hidden", "depth", "start_from", "against"}


def train(recipe: StrPath, out: StrPath | None = None, *, progress: bool = True, **settings: Any) -> Path:
    """Train by a recipe, given by name or path, with any settings overridden. Gives the final checkpoint's path.

    `out` must be a new or an empty folder. It defaults to one under `runs/`.
    """
    config = load_config(recipe, **settings)
    ranks = Ranks(config.device)
    if out is None and ranks.count > 1:
        raise InputError("the ranks need to agree on a folder. Name one with --out.")
    folder = RunFolder(unused_folder(config.game) if out is None else out)
    if ranks.leads:
        folder.check_new()
    if config.start_from:
        config = _shaped_like(_checkpoint_path(config.start_from, config), config, settings)
    if config.against:
        make_agent(config.against).check(config.made_game())
    with ranks.joined(), folder.locked() if ranks.leads else nullcontext():
        if ranks.leads:
            folder.check_new()  # again, now that no other process can be starting here
        return _run(config, folder, ranks, progress)


def resume(run: StrPath, *, progress: bool = True, **settings: Any) -> Path:
    """Go on with a run from where it last saved. A new `minutes` or `steps` is the budget of the whole run."""
    folder = RunFolder(run)
    folder.check_resumable()
    if fixed := sorted(_FIXED & settings.keys()):
        raise InputError(f"a run can't change its {fixed[0]}. Start a new one from its checkpoint, with --from.")
    config = load_config(folder.config, **settings)
    if folder.state.exists() and any(budget in settings for budget in BUDGETS):
        steps, seconds = state.spent(folder.state)
        if config.share_spent(steps, seconds) >= 1:
            raise InputError(
                f"the run has already had {steps:,} steps in {seconds / 60:.1f} minutes. Give the whole run's budget."
            )
    ranks = Ranks(config.device)
    with ranks.joined(), folder.locked() if ranks.leads else nullcontext():
        return _run(config, folder, ranks, progress)


def _run(config: Config, folder: RunFolder, ranks: Ranks, progress: bool) -> Path:
    threads = config.threads or machine.best_threads()
    if ranks.count > 1:  # a run that began alone has all the cores in its config
        threads = min(threads, machine.best_threads())
    precision = machine.best_precision(ranks.device) if config.precision == "auto" else config.precision
    if ranks.leads:
        _fill_folder(dataclasses.replace(config, threads=threads), folder)
    ranks.barrier()  # the others wait for the folder
    with machine.tuned(threads):
        learner = Learner(dataclasses.replace(config, precision=precision), _opponent(config, folder), ranks)
        if folder.state.exists():
            state.read_state(folder.state, learner)
        elif config.start_from:
            set_weights(learner.network, read_checkpoint(folder.first_weights)[1], folder.first_weights)
        learner.warm_up()
        if config.evaluation_games:  # compiles the baselines, before the clock starts
            evaluate("random", game=learner.game, games=2, opening=0)
        with (
            machine.deferred_signals() as signals,
            Monitor(folder.path if ranks.leads else None, learner.steps, learner.progress, progress) as monitor,
        ):
            where = f"{ranks.count} × {ranks.device.type}" if ranks.count > 1 else ranks.device.type
            monitor.say(f"Training {config.game} in {folder.path} ({where}, {precision}, threads={threads})")
            _loop(learner, folder, monitor, signals)
            if learner.progress < 1:
                monitor.say(f"Saved. To go on: chaoszoo train --resume {shlex.quote(str(folder.path))}")
            elif ranks.leads:
                state.write_weights(folder.final, learner)
    if learner.progress < 1:  # another rank had the signal, or its handler let it pass
        raise KeyboardInterrupt
    return folder.final


def _loop(learner: Learner, folder: RunFolder, monitor: Monitor, signals: list[int]) -> None:
    """Train until the budget is spent or a signal comes. The ranks take each decision together."""
    started, saved, stopping = time.monotonic() - learner.seconds, learner.seconds, 0.0
    while learner.progress < 1 and not stopping:
        metrics = learner.iterate(ppo.iterate)
        learner.seconds, stopping = learner.ranks.greatest(time.monotonic() - started, len(signals))
        monitor.iteration(learner.steps, learner.progress, metrics)
        if stopping or learner.progress >= 1 or learner.seconds >= saved + learner.config.save_seconds:
            saved = learner.seconds
            _save(learner, folder)
            if learner.ranks.leads and learner.config.evaluation_games and not stopping:
                monitor.evaluation(learner.steps, _scores(learner))


def _scores(learner: Learner) -> dict[str, float]:
    agent, games = NetworkAgent(learner.network, learner.game, "learner"), learner.config.evaluation_games
    try:
        evaluation = evaluate(agent, games=games)
    except InputError:  # the games are too short for the usual opening
        evaluation = evaluate(agent, games=games, opening=0)
    return {matchup.opponent: matchup.score for matchup in evaluation.matchups}


def _save(learner: Learner, folder: RunFolder) -> None:
    games = state.games_in_progress(learner)
    if learner.ranks.leads:
        state.write_state(folder.state, learner, games)
        state.write_weights(folder.checkpoint(learner.steps), learner)
        folder.thin(learner.config.keep_checkpoints)


def _fill_folder(config: Config, folder: RunFolder) -> None:
    """Checkpoints that the run depends on are copied in, so that they can't change or vanish under it."""
    write_atomically(folder.config, config.to_toml().encode())
    if folder.state.exists():
        return
    if config.start_from and not folder.first_weights.exists():
        write_atomically(folder.first_weights, _checkpoint_path(config.start_from, config).read_bytes())
    if config.against and not folder.opponent.exists():
        guide = _split_search(config.against)[1]
        source = _checkpoint_path(guide, config)
        if source.is_file() and isinstance(make_agent(guide), NetworkAgent):
            write_atomically(folder.opponent, source.read_bytes())


def _opponent(config: Config, folder: RunFolder) -> Agent | None:
    if not config.against:
        return None
    frozen = f"{_split_search(config.against)[0]}{folder.opponent}"
    return make_agent(frozen if folder.opponent.exists() else config.against)


def _split_search(spec: str) -> tuple[str, str]:
    """Any leading `search:N:`, and the rest."""
    search = re.match(r"(?i)\s*search:[^:]*:", spec)
    return (search[0], spec[search.end() :]) if search else ("", spec)


def _checkpoint_path(spec: str, config: Config) -> Path:
    return shipped_checkpoint(config.made_game()) if spec.strip().lower() == "pretrained" else Path(spec)


def _shaped_like(checkpoint: Path, config: Config, asked: dict[str, Any]) -> Config:
    """The config, with the sizes of the network that it starts from."""
    info = read_info(checkpoint)
    if info.game.name != config.game:
        raise InputError(f"{checkpoint} was trained for {info.game.name}, so it can't start a run of {config.game}.")
    sizes = {name: getattr(info.architecture, name) for name in ("width", "hidden", "depth")}
    for name, size in sizes.items():
        if asked.get(name, size) != size:
            raise InputError(f"{checkpoint} has a {name} of {size}, which fine-tuning can't change. Leave {name} out.")
    return dataclasses.replace(config, **sizes)
