"""Train an agent by PPO self-play, or resume a run."""

import argparse
import dataclasses
import os
import shlex
from pathlib import Path

from chaoszoo.checks import printable
from chaoszoo.cli.settings import add_network_argument, add_rules_argument, add_settings_argument, read_settings
from chaoszoo.errors import InputError

_FLAGS = ("minutes", "steps", "seed", "device", "threads", "ranks", "start_from", "against")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("recipe", nargs="?", help="a game's name, another shipped recipe's name, or a TOML file")
    source.add_argument("--resume", metavar="FOLDER", help="go on with the run in this folder")
    budget = parser.add_mutually_exclusive_group()
    budget.add_argument("--minutes", type=float, help="train for this long; with --resume, in all")
    budget.add_argument("--steps", type=int, help="train on this many moves, which makes the run repeatable")
    seeding = parser.add_mutually_exclusive_group()
    seeding.add_argument("--seed", type=int)
    seeding.add_argument("--seeds", type=int, nargs="+", metavar="SEED", help="a run for each, in a folder under --out")
    parser.add_argument("--out", metavar="FOLDER", help="a new folder for the run (default: runs/GAME-N)")
    parser.add_argument(
        "--resume-if-exists", action="store_true", help="start, go on, or do nothing if --out is finished"
    )
    add_network_argument(parser, "what to train: graph (the default), resnet or your own; later ones open checkpoints")
    parser.add_argument("--from", dest="start_from", metavar="CHECKPOINT", help="fine-tune a checkpoint, or pretrained")
    parser.add_argument("--against", metavar="AGENT", help="train a best response to this frozen agent")
    parser.add_argument("--device", help="auto, cpu or cuda")
    parser.add_argument("--threads", type=int, help="in each process; given alone, it keeps the run in one")
    parser.add_argument("--ranks", type=int, help="processes that share the games (default: one for each core)")
    parser.add_argument("--quiet", action="store_true", help="show no progress")
    add_rules_argument(parser)
    add_settings_argument(parser, "--set", "any setting of the recipe, such as learning_rate=0.001")


def run(arguments: argparse.Namespace) -> None:
    from chaoszoo import train
    from chaoszoo.train.config import check_setting_names, load_config
    from chaoszoo.train.runs.folder import RunFolder, unused_folder

    settings = read_settings(arguments.set)
    check_setting_names(settings)
    settings |= {name: value for name in _FLAGS if (value := getattr(arguments, name)) is not None}
    if arguments.rules:
        settings["rules"] = read_settings(arguments.rules)
    networks = ([settings.pop("network")] if "network" in settings else []) + arguments.network
    keywords = {"progress": not arguments.quiet, "network": networks}
    if arguments.resume is not None:
        if arguments.out is not None or arguments.seeds or arguments.resume_if_exists:
            raise InputError(
                "a resumed run stays in its own folder. Leave out --out, --seeds and --resume-if-exists, "
                "or start a new run with --from."
            )
        return _announce(train.resume(arguments.resume, **keywords, **settings), networks)

    # A bad recipe, seed or folder is refused before torch has loaded, and before any other seed has trained.
    runs = {arguments.out: settings}
    config = load_config(arguments.recipe, **settings, **({"network": networks[0]} if networks else {}))
    if arguments.seeds:
        if arguments.out is None and (arguments.resume_if_exists or "RANK" in os.environ):
            raise InputError("the runs must be found again by their folder. Name one with --out.")
        parent = Path(arguments.out or unused_folder(config.game))
        runs = {parent / f"seed_{seed}": settings | {"seed": seed} for seed in arguments.seeds}
        for out, own in runs.items():
            dataclasses.replace(config, seed=own["seed"])
            if _leads() and not arguments.resume_if_exists:
                RunFolder(out).check_new()
    for out, own in runs.items():
        _announce(
            train.train(arguments.recipe, out, resume_if_exists=arguments.resume_if_exists, **keywords, **own), networks
        )
    if arguments.seeds and _leads():
        print(printable(f"To see their mean: chaoszoo curves {shlex.quote(str(parent))} --report curves.html"))


def _announce(final: Path, networks: list[str]) -> None:
    if _leads():
        flags = [word for each in networks[:1] if ":" in each for word in ("--network", each)]
        print(printable(f"Wrote {final}. To measure it: chaoszoo evaluate {shlex.join([str(final), *flags])}"))


def _leads() -> bool:
    return os.environ.get("RANK", "0") == "0"
