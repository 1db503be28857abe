"""The public names, signatures and flags. At a release: python tests/public_surface.py > tests/fixtures/released.txt"""

import argparse
import importlib
import inspect
import pkgutil

import gymnasium

from chaoszoo.cli import commands

PACKAGES = ["chaoszoo", "chaoszoo.envs", "chaoszoo.agents", "chaoszoo.evaluate", "chaoszoo.train"]
MODULES = [*PACKAGES, "chaoszoo.envs.order_and_chaos_v0", "chaoszoo.envs.noise_and_spiral_v0"]


def parameters(function):
    """A positional one is numbered, since callers rely on its place too."""
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        plain = isinstance(each.default, bool | int | float | str | tuple | None)
        default = "" if each.default is each.empty else f"={each.default!r}".replace(" ", "") if plain else "=..."
        prefix = {each.KEYWORD_ONLY: "", each.VAR_KEYWORD: "**", each.VAR_POSITIONAL: "*"}.get(each.kind, f"{place}:")
        if each.name != "self":
            yield prefix + each.name + default


def describe(name, thing):
    is_ours = getattr(thing, "__module__", "").startswith("chaoszoo")
    takes_arguments = is_ours and callable(thing) and not (inspect.isclass(thing) and issubclass(thing, BaseException))
    yield name, list(parameters(thing)) if takes_arguments else []
    if inspect.isclass(thing) and is_ours:
        own = [vars(base) for base in thing.__mro__ if base.__module__.startswith("chaoszoo")]
        for member in sorted({member for members in own for member in members if not member.startswith("_")}):
            value = getattr(thing, member)
            yield (
                f"{name}.{member}",
                list(parameters(value)) if inspect.isfunction(value) or inspect.ismethod(value) else [],
            )


def surface():
    """Each public name, with its parameters or flags."""
    found = {}
    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            found.update(describe(f"{module.__name__}.{name}", getattr(module, name)))
    for name, spec in gymnasium.registry.items():
        if name.startswith("chaoszoo/"):
            found[name] = [spec.entry_point, spec.vector_entry_point]
            for entry_point in found[name]:
                found[entry_point] = list(parameters(gymnasium.envs.registration.load_env_creator(entry_point)))
    for _, name, _ in pkgutil.iter_modules(commands.__path__):
        parser = argparse.ArgumentParser(add_help=False)
        importlib.import_module(f"{commands.__name__}.{name}").add_arguments(parser)
        found[f"command:{name}"] = [
            f"{flag}[{action.nargs}]={action.default!r}"
            for action in parser._actions
            for flag in action.option_strings or [action.dest]
        ]
    return found


if __name__ == "__main__":
    for name, details in surface().items():
        print(name, *details)
