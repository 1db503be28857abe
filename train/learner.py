"""Everything that changes as a run trains, and one iteration of it."""

import functools
import zlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from chaoszoo.agents.agent import Agent
from chaoszoo.agents.checkpoint import Arrays, CheckpointInfo, read_checkpoint, write_checkpoint
from chaoszoo.agents.network import make_network
from chaoszoo.agents.network_agent import get_weights, set_weights
from chaoszoo.envs import checks
from chaoszoo.envs.errors import InputError
from chaoszoo.envs.files import StrPath
from chaoszoo.train.config import Config
from chaoszoo.train.errors import TrainingError, require_finite
from chaoszoo.train.monitor import Meter
from chaoszoo.train.optimiser import Soap
from chaoszoo.train.ppo import ppo_loss
from chaoszoo.train.ranks import Ranks
from chaoszoo.train.rollout import Rollout, collect, look
from chaoszoo.train.table import Rows, Table

_WARM_UP_ITERATIONS = 8
_MAX_GRADIENT_NORM = 10.0
_MAX_STATE_BYTES = 2**34  # more than the largest network and its optimiser take


class Learner:
    """All chance is drawn from the seed, the rank and the iteration's number, so there is no other random state."""

    def __init__(self, config: Config, opponent: Agent | None, ranks: Ranks) -> None:
        self.config, self.game, self.ranks = config, config.made_game(), ranks
        self.iterations, self.steps, self.seconds = 0, 0, 0.0
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(config.seed)
            self.network = make_network(self.game, config.architecture()).to(ranks.device)
        self._optimiser = Soap(self.network.parameters(), config.weight_decay)
        self._tables = [Table(game, count, config.opening, opponent, self._rng()) for game, count in config.tables()]
        halved = config.precision == "bfloat16"
        self._precision = functools.partial(torch.autocast, ranks.device.type, torch.bfloat16, halved)

    @property
    def progress(self) -> float:
        """The share of the budget that is spent."""
        return self.config.share_spent(self.steps, self.seconds)

    def warm_up(self) -> None:
        """Compile the kernels that an iteration needs, and change nothing."""
        rng = self._rng()
        collect(self.network, Table(self.game, 2, 1, None, rng), self.config, rng, Meter())

    def iterate(self) -> dict[str, float]:
        """Play, then learn from those moves. Gives the metrics."""
        config, meter, left = self.config, Meter(), 1 - self.progress
        self.iterations += 1
        rng = self._rng()
        learning_rate = config.learning_rate * min(self.iterations / _WARM_UP_ITERATIONS, 1.0) * left
        entropy_weight = config.final_entropy + (config.entropy - config.final_entropy) * left

        with self._precision():
            rollouts = [collect(self.network, table, config, rng, meter) for table in self._tables]
        for _ in range(config.epochs):
            splits = [np.array_split(rng.permutation(len(rollout.masks)), config.minibatches) for rollout in rollouts]
            for minibatch in zip(*splits, strict=True):
                with meter.timing("gradients"):
                    self._find_gradients(rollouts, minibatch, entropy_weight, meter)
                with meter.timing("optimiser"):
                    self._optimiser.step(learning_rate)

        samples = sum(len(rollout.masks) for rollout in rollouts) * self.ranks.count
        self.steps += samples
        meter.note("policy/learning_rate", learning_rate)
        return meter.read(samples)

    def _find_gradients(
        self, rollouts: Sequence[Rollout], minibatch: Sequence[Rows], entropy_weight: float, meter: Meter
    ) -> None:
        self.network.zero_grad(set_to_none=False)
        means: dict[str, float] = {}
        for rollout, rows in zip(rollouts, minibatch, strict=True):
            share = len(rows) / sum(map(len, minibatch))
            with self._precision():
                loss, parts = ppo_loss(self.network, rollout, rows, self.config, entropy_weight)
            torch.autograd.backward(share * loss)
            means = {name: means.get(name, 0.0) + share * part.item() for name, part in parts.items()}
        self.ranks.average([parameter.grad for parameter in self.network.parameters() if parameter.grad is not None])
        means["loss/gradient_norm"] = torch.nn.utils.clip_grad_norm_(
            self.network.parameters(), _MAX_GRADIENT_NORM, foreach=True
        ).item()
        require_finite(means)
        for name, mean in means.items():
            meter.note(name, mean)

    def games_in_progress(self) -> dict[str, NDArray[Any]]:
        """Every rank's. It raises if the network has diverged, so that such a state is never saved."""
        with self._precision():
            look(self.network, self._tables[0])
        fingerprint = zlib.crc32(b"".join(array.tobytes() for array in get_weights(self.network).values()))
        if len(set(self.ranks.gather(fingerprint))) > 1:
            raise TrainingError("the ranks' weights have drifted apart. Resume on hosts with one kind of processor.")
        mine = {
            f"games.{self.ranks.rank}.{number}.{name}": array
            for number, table in enumerate(self._tables)
            for name, array in table.save().items()
        }
        return {name: array for ranks in self.ranks.gather(mine) for name, array in ranks.items()}

    def write_weights(self, path: StrPath) -> None:
        write_checkpoint(path, self._info(), get_weights(self.network))

    def write_state(self, path: StrPath, games: Arrays) -> None:
        optimiser = {f"optimiser.{name}": tensor.cpu().numpy() for name, tensor in self._optimiser.state.items()}
        arrays = {**get_weights(self.network), **optimiser, **games}
        write_checkpoint(path, self._info(), arrays, iterations=self.iterations, seconds=self.seconds)

    def read_state(self, path: StrPath) -> None:
        info, arrays, description = read_checkpoint(path, _MAX_STATE_BYTES)
        set_weights(self.network, arrays, path)
        try:
            self.steps, self.iterations = info.steps, int(description["iterations"])
            self.seconds = float(description["seconds"])
            for name, tensor in self._optimiser.state.items():
                tensor.copy_(torch.from_numpy(arrays[f"optimiser.{name}"]))
            for number, table in enumerate(self._tables):
                # A rank that the run didn't have before keeps its new games.
                if saved := _under(f"games.{self.ranks.rank}.{number}.", arrays):
                    table.restore(saved)
        except (KeyError, IndexError, RuntimeError, TypeError, ValueError):
            raise InputError(
                f"{path} doesn't fit the run's config. Undo any change to config.toml, "
                f"or start a new run with --from {path}."
            ) from None

    def _info(self) -> CheckpointInfo:
        return CheckpointInfo(self.game, self.config.architecture(), self.steps)

    def _rng(self) -> np.random.Generator:
        return np.random.default_rng([self.config.seed, self.ranks.rank, self.iterations])


def spent(state: StrPath) -> tuple[int, float]:
    """The steps and the seconds that a saved run has had."""
    info, _, description = read_checkpoint(state, _MAX_STATE_BYTES)
    return info.steps, checks.number(f"the seconds in {state}", description.get("seconds"), 0)


def _under(prefix: str, arrays: Arrays) -> Mapping[str, NDArray[Any]]:
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
