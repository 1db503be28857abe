"""Networks as players."""

import contextlib
import functools
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from chaoszoo import checks
from chaoszoo.agents.agent import Agent
from chaoszoo.agents.networks.checkpoints import Architecture, Arrays, CheckpointInfo, read_checkpoint
from chaoszoo.agents.networks.factories import Factory, Networks, find_factory
from chaoszoo.agents.networks.interface import AUXILIARY, Network
from chaoszoo.agents.networks.plain import PlainNetwork
from chaoszoo.agents.networks.resnet import ResNet
from chaoszoo.envs.game import Game, checked_game
from chaoszoo.envs.positions import Actions, Positions, Seeds, checked_positions
from chaoszoo.envs.registry import GAMES, game_entry
from chaoszoo.errors import InputError
from chaoszoo.files import StrPath
from chaoszoo.host import is_forked

_PLACES_AT_ONCE = 16_384  # bounds the memory, and keeps the work in the CPU's cache


class NetworkAgent(Agent):
    """Plays the move that its network thinks likeliest, with seeded tie-breaks."""

    _tie = 1e-3  # moves this close to the likeliest are as good: symmetric ones differ by rounding alone

    def __init__(self, network: Network, game: Game | None, name: str, seed: int | None = None) -> None:
        super().__init__(name, seed)
        self.game, self._network = game, network

    @classmethod
    def load(cls, path: StrPath, seed: int | None = None, *, network: Networks = None) -> "NetworkAgent":
        loaded, info = load_network(path, network)
        return cls(loaded, info.game, os.fspath(path), seed)

    def check(self, game: Game) -> None:
        name = checked_game(game).name
        if self.game and name != self.game.name:
            raise InputError(f"{self.name} was trained for {self.game.name}, so it can't play {name}.")
        try:
            with _as_a_guest(self._network.device):
                self._network.check(game)
        except InputError as error:
            raise InputError(f"{self.name} can't play with these options: {error}") from error

    def assess(self, positions: Positions) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Each action's probability [n, actions], and the mover's value [n], in unfinished positions.

        The value lies in −1…1: it is the mean of the expected "win" and "score" rewards of the whole game.
        """
        positions = checked_positions(positions)
        game = positions.game
        self.check(game)
        if positions.finished.any():
            raise InputError("the game is over, so there is nothing to assess. Start a new one.")
        network, size = self._network_for(game), max(_PLACES_AT_ONCE // (game.canvas[0] * game.canvas[1]), 1)
        probabilities = np.empty((len(positions), game.num_actions), np.float32)
        values = np.empty(len(positions), np.float32)
        with _as_a_guest(network.device):
            for first in range(0, len(positions), size):
                rows = slice(first, first + size)
                policy, columns = network(network.encode(positions[rows]))
                probabilities[rows] = policy.exp().cpu().numpy()
                values[rows] = columns[:, :AUXILIARY].mean(1).clamp(-1, 1).cpu().numpy()
        return probabilities, values

    def choose(self, positions: Positions, seeds: Seeds) -> Actions:
        probabilities = self.assess(positions)[0]
        best = probabilities >= probabilities.max(1, keepdims=True) * (1 - self._tie)
        skipped = seeds % best.sum(1).astype(np.uint64)
        actions: Actions = (best.cumsum(1) > skipped[:, None]).argmax(1)
        return actions

    def _network_for(self, game: Game) -> Network:
        return self._network


class PretrainedAgent(NetworkAgent):
    """The shipped network of whichever game it is asked to play: the newest, or that of a version."""

    def __init__(self, seed: int | None = None, version: int | None = None) -> None:
        Agent.__init__(self, "pretrained" if version is None else f"pretrained:{version}", seed)
        newest = 1 + max(len(entry.earlier_weights) for entry in GAMES.values())
        self._version = newest if version is None else checks.integer("the version of pretrained", version, 1, newest)
        if self._version > 1:
            self._tie = 0.2  # varies its games and the boards that it builds

    @property
    def tournament_key(self) -> str:
        return "pretrained" if self._version == 1 else f"pretrained:{self._version}"

    def check(self, game: Game) -> None:
        self._network_for(game)

    def checkpoint(self, game: Game) -> Path:
        entry = game_entry(checked_game(game).name)
        if not entry.weights:
            raise InputError(f"{game.title} has no pretrained agent. Train one, and give its checkpoint.")
        return (*entry.earlier_weights, entry.weights)[: self._version][-1]

    def _network_for(self, game: Game) -> Network:
        return _shipped_network(self.checkpoint(game))


@functools.cache
def _shipped_network(path: Path) -> Network:
    return load_network(path)[0]


def make_network(game: Game, architecture: Architecture, factory: Factory | None = None) -> Network:
    """With fresh weights, and ready to play. `factory` is for a user's own network."""
    if architecture.network != "graph":
        factory = factory or functools.partial(ResNet, architecture=architecture)
        return PlainNetwork.build(factory, game, architecture.network)
    if graph_network := game_entry(game.name).network:
        return graph_network.load()(architecture).float().eval()
    raise InputError(f"{game.title} has no graph network. Use --network resnet, or your own.")


def load_network(path: StrPath, networks: Networks = None) -> tuple[Network, CheckpointInfo]:
    info, arrays, _ = read_checkpoint(path)
    cpu = torch.device("cpu")
    with torch.random.fork_rng(devices=[]), _as_a_guest(cpu), cpu:  # loading leaves the user's random state alone
        network = make_network(info.game, info.architecture, find_factory(info.architecture, networks, path))
        set_weights(network, arrays, path)
    return network, info


@contextlib.contextmanager
def _as_a_guest(device: torch.device) -> Iterator[None]:
    """Work alike under any caller's autocast. After a fork, use one thread, since OpenMP would wait for the others."""
    threads = torch.get_num_threads() if is_forked() else 1
    with contextlib.ExitStack() as stack:
        if threads > 1:
            torch.set_num_threads(1)
            stack.callback(torch.set_num_threads, threads)
        stack.enter_context(torch.no_grad())
        if torch.is_autocast_enabled(device.type):
            stack.enter_context(torch.autocast(device.type, enabled=False))
        yield


def get_weights(network: Network) -> dict[str, NDArray[Any]]:
    weights = {name: tensor.cpu() for name, tensor in network.state_dict().items()}
    return {name: (each.float() if each.is_floating_point() else each).numpy().copy() for name, each in weights.items()}


def set_weights(network: Network, arrays: Arrays, source: StrPath) -> None:
    """Arrays that aren't the network's, such as an optimiser's, are ignored."""
    try:
        network.load_state_dict({name: torch.from_numpy(arrays[name]) for name in network.state_dict()})
    except (KeyError, RuntimeError, TypeError):
        raise InputError(f"can't use the checkpoint {source}: its weights don't fit its network.") from None
