"""What an algorithm works with: a network, its optimiser and its games."""

import functools
import math
from collections.abc import Callable, Iterable, Mapping

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from chaoszoo.agents.agent import Agent
from chaoszoo.agents.networks.agent import make_network
from chaoszoo.agents.networks.interface import WIN
from chaoszoo.envs.game import Game
from chaoszoo.envs.positions import Actions
from chaoszoo.errors import TrainingError
from chaoszoo.train.config import Config
from chaoszoo.train.returns import Floats
from chaoszoo.train.runs.logs import Meter
from chaoszoo.train.runs.ranks import Ranks
from chaoszoo.train.self_play import SelfPlay
from chaoszoo.train.soap import Soap

Algorithm = Callable[["Learner"], int]  # one iteration, which gives the number of moves that it learnt from
Loss = tuple[float, Tensor, Mapping[str, Tensor]]  # its share of a minibatch, its value, and its parts by name

_WARM_UP_ITERATIONS = 8
_MAX_GRADIENT_NORM = 10.0


class Learner:
    """All chance is drawn from the seed, the rank and the iteration's number, so there is no other random state."""

    def __init__(self, config: Config, opponent: Agent | None, ranks: Ranks) -> None:
        self.config, self.game, self.ranks = config, config.made_game(), ranks
        self.iterations, self.steps, self.seconds = 0, 0, 0.0
        self.left, self.meter, self.rng = 1.0, Meter(), self._rng()
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(config.seed)
            self.network = make_network(self.game, config.architecture()).to(ranks.device)
        self.optimiser = Soap(self.network.parameters(), weight_decay=config.weight_decay)
        self.self_plays = [
            SelfPlay(game, count, config.opening, opponent, self._rng()) for game, count in config.variant_games()
        ]
        self.precision = functools.partial(
            torch.autocast, ranks.device.type, torch.bfloat16, config.precision == "bfloat16"
        )

    @property
    def progress(self) -> float:
        """The share of the budget that is spent."""
        return self.config.share_spent(self.steps, self.seconds)

    def warm_up(self) -> None:
        """Compile the kernels that an iteration needs, and change nothing."""
        games = SelfPlay(self.game, 2, 1, None, self._rng())
        self.play(games, self.act(self.game, *games.positions.observe())[0].argmax(1))

    def iterate(self, algorithm: Algorithm) -> dict[str, float]:
        """Gives the metrics."""
        self.iterations += 1
        self.left, self.meter, self.rng = 1 - self.progress, Meter(), self._rng()
        rate = self.config.learning_rate * min(self.iterations / _WARM_UP_ITERATIONS, 1.0) * self.left
        self.optimiser.param_groups[0]["lr"] = rate
        samples = algorithm(self) * self.ranks.count
        self.steps += samples
        self.meter.note("policy/learning_rate", rate)
        return self.meter.read(samples)

    def act(self, game: Game, observations: NDArray[np.int8], masks: NDArray[np.int8]) -> tuple[Floats, Floats]:
        """The network's probabilities and values."""
        with self.meter.timing("acting"), torch.inference_mode():
            with self.precision():
                policy, values = self.network(game, observations, masks)
            probabilities, numbers = policy.softmax(1).cpu().numpy(), values.float().cpu().numpy()
        require_finite({"the policy": probabilities[:, 0].sum(), "the value": numbers.sum()})
        return probabilities, numbers

    def play(self, games: SelfPlay, actions: Actions) -> tuple[NDArray[np.bool_], Floats]:
        """Make a move in every game. Gives which of them ended, and the final targets of those."""
        with self.meter.timing("environment"):
            rows, ended = games.play(actions)
            targets = self.network.final_targets(ended.positions)
        self.meter.note("games/moves", ended.lengths)
        self.meter.note("games/player_0_score", (1 + targets[:, WIN]) / 2)
        if self.config.against:
            self.meter.note("games/learner_score", (1 + targets[:, WIN] * (1 - 2 * ended.seats)) / 2)
        return np.isin(np.arange(len(actions)), rows), targets

    def update(self, losses: Iterable[Loss]) -> None:
        """One step of the optimiser, on the gradients of all ranks."""
        with self.meter.timing("gradients"):
            self.network.zero_grad(set_to_none=False)
            means: dict[str, float] = {}
            for share, loss, parts in losses:
                torch.autograd.backward(share * loss)
                means = {name: means.get(name, 0.0) + share * part.item() for name, part in parts.items()}
            parameters = list(self.network.parameters())
            self.ranks.average([parameter.grad for parameter in parameters if parameter.grad is not None])
            means["loss/gradient_norm"] = torch.nn.utils.clip_grad_norm_(
                parameters, _MAX_GRADIENT_NORM, foreach=True
            ).item()
        require_finite(means)
        for name, mean in means.items():
            self.meter.note(name, mean)
        with self.meter.timing("optimiser"):
            self.optimiser.step()

    def _rng(self) -> np.random.Generator:
        return np.random.default_rng([self.config.seed, self.ranks.rank, self.iterations])


def require_finite(numbers: Mapping[str, float]) -> None:
    broken = [f"{name} is {number}" for name, number in numbers.items() if not math.isfinite(number)]
    if broken:
        raise TrainingError(
            f"training diverged: {', '.join(broken)}. The last checkpoint is untouched. "
            "Resume from it with --set learning_rate=… lower than before."
        )
