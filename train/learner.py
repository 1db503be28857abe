"""What an algorithm works with: a network, its optimiser and its games."""

import math
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol, TypeVar, cast

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from chaoszoo.agents.agent import Agent, outcomes
from chaoszoo.agents.networks.interface import WIN, Inputs, Network, as_numbers
from chaoszoo.envs.positions import Actions, Positions
from chaoszoo.errors import TrainingError
from chaoszoo.train.config import Config
from chaoszoo.train.past_selves import PastSelves
from chaoszoo.train.returns import Floats
from chaoszoo.train.runs.logs import Meter
from chaoszoo.train.runs.ranks import Ranks
from chaoszoo.train.self_play import SelfPlay
from chaoszoo.train.soap import Soap
from chaoszoo.train.values import Trace

F = TypeVar("F", bound=Callable[..., Any])
Algorithm = Callable[["Learner"], None]  # one iteration, in which it makes `horizon` moves in every game
Loss = tuple[Tensor, Mapping[str, Tensor]]  # its value, and its parts by name

_OPTIMISERS = {"soap": Soap, "adamw": torch.optim.AdamW}
_WARM_UP_ITERATIONS = 8
_MAX_GRADIENT_NORM = 10.0
_MAX_OUTPUT = 1e6  # far beyond any logit or value that was learnt, and far short of the mask's


class Batch(Protocol):
    """An algorithm's moves, for one call of the network."""

    @property
    def inputs(self) -> Inputs: ...


class Learner:
    """All chance is drawn from the seed, the rank and the iteration's number, so there is no other random state.

    The network is in training mode only while it is updated: it acts as it will when it is evaluated.
    """

    def __init__(self, config: Config, network: Network, opponents: Sequence[Agent | None], ranks: Ranks) -> None:
        """`opponents` has one for each variant, or None for the learner or its past selves."""
        self.config, self.game, self.network, self.ranks = config, config.made_game(), network, ranks
        self.iterations, self.steps, self.seconds = 0, 0, 0.0
        self.left, self.meter, self.rng = 1.0, Meter(), self._rng()  # these three belong to the iteration under way
        ranks.copy_leaders(list(network.state_dict().values()))  # a user's may not have come from torch's seed
        self.past = PastSelves(network) if any(variant.meets_past for variant in config.variants) else None
        parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
        self.optimiser = _OPTIMISERS[config.optimiser](parameters, betas=(0.9, 0.99), weight_decay=config.weight_decay)
        self._gradients = _shared_gradients(parameters)
        self._compiled: dict[object, Any] = {}
        variants = [(game, ranks.all_games(config, count)) for game, count in config.variant_games()]
        self._games_in_all = sum(count for _, count in variants)
        self.self_plays = [
            SelfPlay(
                game,
                len(ranks.share_of(count)),
                variant.opening_or(config.opening),
                self.past if variant.meets_past else opponent,
                self.rng,
            )
            for variant, opponent, (game, count) in zip(config.variants, opponents, variants, strict=True)
        ]

    @property
    def progress(self) -> float:
        """The share of the budget that is spent."""
        return self.config.share_spent(self.steps, self.seconds)

    @property
    def steps_per_iteration(self) -> int:
        return self.config.horizon * self._games_in_all

    def iterate(self, algorithm: Algorithm) -> dict[str, float]:
        """Gives the metrics."""
        self.iterations += 1
        self.left, self.meter, self.rng = 1 - self.progress, Meter(), self._rng()
        seed_torch(int(self.rng.integers(2**63)), self.ranks.device)  # for dropout
        if self.past:
            self.past.draw(self.network, self.progress, self.rng)
        for games in self.self_plays:
            games.draw_from(self.rng)
        warmth, decay = min(self.iterations / _WARM_UP_ITERATIONS, 1.0), min(self.left / self.config.decay_share, 1.0)
        rate = self.config.learning_rate * warmth * decay
        self.optimiser.param_groups[0]["lr"] = rate
        algorithm(self)
        saved = self.network.state_dict() if self.ranks.count > 1 else {}
        self.ranks.copy_leaders([buffer for name, buffer in self.network.named_buffers() if name in saved])
        self.steps += self.steps_per_iteration
        self.meter.note("policy/learning_rate", rate)
        return self.meter.read(self.steps_per_iteration)

    def compiled(self, function: F) -> F:
        """A function of tensors that calls the network, in the run's precision, and compiled if the run asks."""
        config, device = self.config, self.ranks.device.type
        if config.compile and function not in self._compiled:
            self._compiled[function] = torch.compile(function, mode="reduce-overhead" if device == "cuda" else None)

        def call(*arguments: Any) -> Any:
            if config.compile:
                torch.compiler.cudagraph_mark_step_begin()  # the last call's outputs may now be overwritten
            with self.in_precision():
                return self._compiled.get(function, function)(*arguments)

        return cast(F, call)

    def in_precision(self) -> torch.autocast:
        # Inside any other autocast, its cache of rounded weights would outlast an update.
        return torch.autocast(self.ranks.device.type, torch.bfloat16, self.config.precision == "bfloat16", False)

    def encode(self, positions: Positions, parts: int = 1) -> list[Inputs]:
        with self.meter.timing("encoding"):
            if parts == 1:
                return [self.network.encode(positions)]
            shares = np.array_split(np.arange(len(positions)), min(parts, len(positions)))
            with ThreadPoolExecutor(self.config.threads) as pool:  # one thread can't keep a GPU fed with graphs
                return list(pool.map(lambda rows: self.network.encode(positions[rows]), shares))

    def send_beside(self, inputs: list[Inputs], array: NDArray[Any]) -> tuple[Tensor, ...]:
        """An array with a row for each position, on the device and in the same parts."""
        return torch.split(self.network.send(array), [len(each.masks) for each in inputs])

    def play(self, games: SelfPlay, actions: Actions, trace: Trace) -> None:
        """Make a move in every game, and note those that end."""
        with self.meter.timing("environment"):
            done, ended = games.play(actions)
            trace.done.append(done)
            trace.endings.append(self.network.final_targets(ended.positions, self.config.win_weight))
            wins = outcomes(ended.positions)[:, WIN]
        self.meter.note("games/moves", ended.lengths)
        self.meter.note("games/player_0_score", (1 + wins) / 2)
        if games.opponent:
            self.meter.note("games/learner_score", (1 + wins * (1 - 2 * ended.seats)) / 2)

    def learn(self, rollouts: Sequence[Sequence[Batch]], loss: Callable[..., Loss], *arguments: Any) -> None:
        """Descend `loss(network, moves, config, *arguments)`, with moves of every rollout in every minibatch."""
        config, loss_of = self.config, self.compiled(loss)
        for _ in range(config.epochs):
            splits = [np.array_split(self.rng.permutation(len(rollout)), config.minibatches) for rollout in rollouts]
            for numbers in zip(*splits, strict=True):
                minibatch = [rollout[number] for rollout, own in zip(rollouts, numbers, strict=True) for number in own]
                self._update(minibatch, lambda moves: loss_of(self.network, moves, config, *arguments))

    def _update(self, minibatch: Sequence[Batch], loss_of: Callable[[Batch], Loss]) -> None:
        """One step of the optimiser, on the gradients of all ranks."""
        with self.meter.timing("gradients"):
            self._gradients.zero_()
            self.network.train()
            sums, size = torch.zeros((), device=self.ranks.device), sum(len(each.inputs.masks) for each in minibatch)
            for moves in minibatch:
                share, (loss, parts) = len(moves.inputs.masks) / size, loss_of(moves)
                sums = sums + share * torch.stack([part.detach() for part in parts.values()])
                torch.autograd.backward(share * loss)
            self.network.eval()
        with self.meter.timing("ranks"):
            self.ranks.average(self._gradients)
        with self.meter.timing("optimiser"):
            norm = self._gradients.norm()
            means = dict(zip([*parts, "loss/gradient_norm"], [*sums.tolist(), norm.item()], strict=True))
            _stop_if_diverged([f"{name} is {mean}" for name, mean in means.items() if not math.isfinite(mean)])
            if means["loss/gradient_norm"] > _MAX_GRADIENT_NORM:
                self._gradients.mul_(_MAX_GRADIENT_NORM / norm)
            self.optimiser.step()
        for name, mean in means.items():
            self.meter.note(name, mean)

    def require_sane(self, found: Floats | None = None) -> None:
        """Stop the run if the network's `extremes` show that it has diverged. Given none, look at some games."""
        if found is None:
            with torch.no_grad():
                inputs = self.network.encode(self.self_plays[0].positions[:64])
                found = extremes(inputs, *self.network(inputs)).cpu().numpy()
        sizes = zip(("the spread of the logits", "the largest value"), found.tolist(), strict=True)
        _stop_if_diverged([f"{name} is {size:.3g}" for name, size in sizes if not size < _MAX_OUTPUT])

    def _rng(self) -> np.random.Generator:
        return np.random.default_rng([self.config.seed, self.ranks.rank, self.iterations])


def extremes(inputs: Inputs, policy: Tensor, values: Tensor) -> Tensor:
    """How unlikely the least likely legal action is, and how large the largest value."""
    return torch.stack([-(policy * as_numbers(inputs.masks)).amin(), values.abs().amax()])


def seed_torch(seed: int, device: torch.device) -> None:
    """Only the generators that the run has borrowed: see `machine.tuned`."""
    torch.default_generator.manual_seed(seed)
    if device.type == "cuda":
        torch.cuda.default_generators[device.index].manual_seed(seed)


def _shared_gradients(parameters: list[torch.nn.Parameter]) -> Tensor:
    """One vector that holds all gradients, to be cleared, averaged and clipped at once. An unused one stays 0."""
    sizes = [parameter.numel() for parameter in parameters]
    gradients = parameters[0].new_zeros(sum(sizes))
    for parameter, part in zip(parameters, gradients.split(sizes), strict=True):
        parameter.grad = part.as_strided(parameter.shape, torch.empty_like(parameter).stride())
    return gradients


def _stop_if_diverged(signs: list[str]) -> None:
    if signs:
        raise TrainingError(
            f"training diverged: {', '.join(signs)}. The last checkpoint is untouched. "
            "Resume from it with --set learning_rate=… lower than before."
        )
