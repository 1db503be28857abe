"""Train an agent by PPO self-play, or resume a run."""

import argparse
import os
import shlex

from chaoszoo.cli.settings import add_rules_argument, add_settings_argument, read_settings
from chaoszoo.errors import InputError

_FLAGS = ("minutes", "steps", "seed", "device", "threads", "start_from", "against")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("recipe", nargs="?", help="a game's name, another shipped recipe's name, or a TOML file")
    source.add_argument("--resume", metavar="FOLDER", help="go on with the run in this folder")
    budget = parser.add_mutually_exclusive_group()
    budget.add_argument("--minutes", type=float, help="train for this long; with --resume, in all")
    budget.add_argument("--steps", type=int, help="train on this many moves, which makes the run repeatable")
    parser.add_argument("--seed", type=int)
    parser.add_argument("--out", metavar="FOLDER", help="a new folder for the run (default: runs/GAME-N)")
    parser.add_argument("--from", dest="start_from", metavar="CHECKPOINT", help="fine-tune a checkpoint, or pretrained")
    parser.add_argument("--against", metavar="AGENT", help="train a best response to this frozen agent")
    parser.add_argument("--device", help="auto, cpu or cuda")
    parser.add_argument("--threads", type=int, help="for torch (default: the cores, up to 4)")
    parser.add_argument("--quiet", action="store_true", help="show no progress")
    add_rules_argument(parser)
    add_settings_argument(parser, "--set", "any setting of the recipe, such as learning_rate=0.001")


def run(arguments: argparse.Namespace) -> None:
    from chaoszoo import train
    from chaoszoo.train.config import check_setting_names, load_config

    settings = read_settings(arguments.set)
    check_setting_names(settings)
    settings |= {name: value for name in _FLAGS if (value := getattr(arguments, name)) is not None}
    if arguments.rules:
        settings["rules"] = read_settings(arguments.rules)
    if arguments.resume is None:
        load_config(arguments.recipe, **settings)  # refuses a bad recipe before torch has loaded
        final = train.train(arguments.recipe, arguments.out, progress=not arguments.quiet, **settings)
    elif arguments.out is None:
        final = train.resume(arguments.resume, progress=not arguments.quiet, **settings)
    else:
        raise InputError("a resumed run stays in its own folder. Leave --out out, or start a new run with --from.")
    if os.environ.get("RANK", "0") == "0":
        print(f"Wrote {final}. To measure it: chaoszoo evaluate {shlex.quote(str(final))}")
