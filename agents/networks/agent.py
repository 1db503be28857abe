"""Networks as players."""

import functools
import os
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from chaoszoo.agents.agent import Agent
from chaoszoo.agents.networks.checkpoints import Architecture, Arrays, CheckpointInfo, read_checkpoint
from chaoszoo.agents.networks.factories import Factory, Networks, find_factory
from chaoszoo.agents.networks.interface import AUXILIARY, Network
from chaoszoo.agents.networks.plain import PlainNetwork
from chaoszoo.agents.networks.resnet import ResNet
from chaoszoo.envs.game import Game
from chaoszoo.envs.positions import Actions, Positions, Seeds
from chaoszoo.envs.registry import game_entry
from chaoszoo.errors import InputError
from chaoszoo.files import StrPath

_PLACES_AT_ONCE = 16_384  # bounds the memory, and keeps the work in the CPU's cache
_TIE = 1e-3  # moves this close to the likeliest are as good: symmetric ones differ by rounding alone


class NetworkAgent(Agent):
    """Plays the move that its network thinks likeliest, with seeded tie-breaks."""

    def __init__(self, network: Network, game: Game | None, name: str, seed: int | None = None) -> None:
        super().__init__(name, seed)
        self.game, self._network = game, network

    @classmethod
    def load(cls, path: StrPath, seed: int | None = None, *, network: Networks = None) -> "NetworkAgent":
        loaded, info = load_network(path, network)
        return cls(loaded, info.game, os.fspath(path), seed)

    def check(self, game: Game) -> None:
        if self.game and game.name != self.game.name:
            raise InputError(f"{self.name} was trained for {self.game.name}, so it can't play {game.name}.")
        try:
            self._network.check(game)
        except InputError as error:
            raise InputError(f"{self.name} can't play with these options: {error}") from error

    def assess(self, positions: Positions) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Each action's probability [n, actions], and the mover's value [n], in unfinished positions.

        The value lies in −1…1: it is the mean of the expected "win" and "score" rewards of the whole game.
        """
        game = positions.game
        self.check(game)
        if positions.finished.any():
            raise InputError("the game is over, so there is nothing to assess. Start a new one.")
        network, size = self._network_for(game), max(_PLACES_AT_ONCE // (game.canvas[0] * game.canvas[1]), 1)
        probabilities = np.empty((len(positions), game.num_actions), np.float32)
        values = np.empty(len(positions), np.float32)
        for first in range(0, len(positions), size):
            rows = slice(first, first + size)
            with torch.no_grad():
                policy, columns = network(network.encode(positions[rows]))
            probabilities[rows] = policy.exp().cpu().numpy()
            values[rows] = columns[:, :AUXILIARY].mean(1).clamp(-1, 1).cpu().numpy()
        return probabilities, values

    def choose(self, positions: Positions, seeds: Seeds) -> Actions:
        probabilities = self.assess(positions)[0]
        best = probabilities >= probabilities.max(1, keepdims=True) * (1 - _TIE)
        skipped = seeds % best.sum(1).astype(np.uint64)
        actions: Actions = (best.cumsum(1) > skipped[:, None]).argmax(1)
        return actions

    def _network_for(self, game: Game) -> Network:
        return self._network


class PretrainedAgent(NetworkAgent):
    """The shipped network of whichever game it is asked to play."""

    def __init__(self, seed: int | None = None) -> None:
        Agent.__init__(self, "pretrained", seed)

    def check(self, game: Game) -> None:
        self._network_for(game)

    def _network_for(self, game: Game) -> Network:
        return _shipped_network(shipped_checkpoint(game))


def shipped_checkpoint(game: Game) -> Path:
    if weights := game_entry(game.name).weights:
        return weights
    raise InputError(f"{game.title} has no pretrained agent. Train one, and give its checkpoint.")


@functools.cache
def _shipped_network(path: Path) -> Network:
    return load_network(path)[0]


def make_network(game: Game, architecture: Architecture, factory: Factory | None = None) -> Network:
    """With fresh weights, and ready to play. `factory` is for a user's own network."""
    if architecture.network != "graph":
        factory = factory or functools.partial(ResNet, architecture=architecture)
        return PlainNetwork.build(factory, game, architecture.network)
    if graph_network := game_entry(game.name).network:
        return graph_network.load()(architecture).eval()
    raise InputError(f"{game.title} has no graph network. Use --network resnet, or your own.")


def load_network(path: StrPath, networks: Networks = None) -> tuple[Network, CheckpointInfo]:
    info, arrays, _ = read_checkpoint(path)
    with torch.random.fork_rng(devices=[]):  # loading leaves the user's random state alone
        network = make_network(info.game, info.architecture, find_factory(info.architecture, networks, path))
    set_weights(network, arrays, path)
    return network, info


def get_weights(network: Network) -> dict[str, NDArray[Any]]:
    weights = {name: tensor.cpu() for name, tensor in network.state_dict().items()}
    return {name: (each.float() if each.is_floating_point() else each).numpy().copy() for name, each in weights.items()}


def set_weights(network: Network, arrays: Arrays, source: StrPath) -> None:
    """Arrays that aren't the network's, such as an optimiser's, are ignored."""
    try:
        network.load_state_dict({name: torch.from_numpy(arrays[name]) for name in network.state_dict()})
    except (KeyError, RuntimeError, TypeError):
        raise InputError(f"can't use the checkpoint {source}: its weights don't fit its network.") from None
