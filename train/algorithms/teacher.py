"""Learning from a teacher: a dataset, or an agent that labels the games that it and the student play.

The student's own moves lead to the positions that it will meet, as in DAgger (Ross et al., arXiv 1011.0686).
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from chaoszoo.agents.networks.checkpoints import Arrays
from chaoszoo.agents.networks.interface import AUXILIARY, MARGIN, Inputs, Network
from chaoszoo.agents.tree_search.guided_forest import WIN_WEIGHT
from chaoszoo.envs.game import Game
from chaoszoo.envs.positions import Positions, Rows, draw_seeds
from chaoszoo.errors import InputError
from chaoszoo.evaluate.exact.suite import in_suites
from chaoszoo.train import targets
from chaoszoo.train.algorithms.interface import Algorithm, Loss, OnlineAlgorithm, Play
from chaoszoo.train.buffer import ILLEGAL, Examples, ReplayBuffer
from chaoszoo.train.collector import BareRollout, Choice
from chaoszoo.train.labels import Teacher, exact_value_and_margin, one_hot, value_and_margin
from chaoszoo.train.model import Model
from chaoszoo.train.recipes.config import Config
from chaoszoo.train.returns import Floats

_EASY_SHARE = 0.1  # of the positions that the student can't get wrong, kept so that it doesn't forget them
_HELD_OUT_EVERY, _MOST_HELD_OUT = 20, 8192  # one in so many of a dataset's games, up to so many moves


class TeacherSamples(NamedTuple):
    inputs: Inputs
    policies: Tensor
    values: Tensor
    margins: Tensor


class Imitation(Algorithm):
    """What both kinds of teacher share: the loss, and the encoding of examples."""

    def loss(self, network: Network, samples: TeacherSamples) -> Loss:
        policy, values = network.policy_and_values(samples.inputs)
        cross_entropy = -(samples.policies * policy).sum() / len(policy)
        mean = values[:, :AUXILIARY].mean(1)
        error = _squared_error(mean, samples.values)
        # Where the margin is known too, the win and the margin are each learnt. A network with one value ignores this.
        split = _squared_error(values[:, MARGIN] - mean, samples.margins - samples.values)
        agrees = samples.policies.gather(1, policy.argmax(1, keepdim=True))[:, 0] >= samples.policies.amax(1)
        parts = {"loss/policy": cross_entropy, "loss/value": error, "policy/agreement": agrees.float().mean()}
        return cross_entropy + self.config.forecast_weight * (error + split), parts

    def _encode(self, game: Game, examples: Examples) -> TeacherSamples:
        network, policies = self.model.network, examples.policies.astype(np.float32)
        inputs = network.encode(game, examples.observations, policies != ILLEGAL)
        return TeacherSamples(inputs, *map(network.send, (policies.clip(0), examples.values, examples.margins)))


class AgentTeacher(Imitation, OnlineAlgorithm):
    def __init__(self, model: Model, config: Config, teacher: Teacher, games: Sequence[tuple[Game, int]]) -> None:
        """`games` has each variant's game, and how many of it this rank plays."""
        super().__init__(model, config)
        self._teacher, counts = teacher, Counter[Game]()
        for game, count in games:
            counts[game] += count
        self._buffers = {
            game: ReplayBuffer(game, max(config.buffer_size * count // config.games, 1))
            for game, count in counts.items()
        }

    def act(self, positions: Positions, rng: np.random.Generator) -> Choice:
        observations, masks = positions.observe()
        priors = self.model.assess(self.model.encode(positions))[0]
        labels = self._teacher.label(positions, priors, draw_seeds(rng, len(positions)))
        playing = np.where(rng.random((len(positions), 1)) < self.config.student_share, priors, labels.policies)
        running = (playing * masks).cumsum(1)
        actions = (running < (1 - rng.random((len(positions), 1), np.float32)) * running[:, -1:]).sum(1)
        policies = np.where(masks, labels.policies, ILLEGAL).astype(np.float16)
        return actions, labels._asdict() | {"observations": observations, "policies": policies}

    def samples(self, rollout: BareRollout, rng: np.random.Generator, progress: float) -> list[TeacherSamples]:
        config, buffer, extras = self.config, self._buffers[rollout.game], rollout.extras
        values = extras["values"]
        if np.isnan(values).any():
            values = np.where(np.isnan(values), self._returns(rollout), values)
        arrays = extras["observations"], extras["policies"], values, extras["margins"]
        examples = Examples._make(array.reshape(-1, *array.shape[2:]) for array in arrays)
        kept = ~extras["easy"].ravel() | (rng.random(examples.size) < _EASY_SHARE) | (not buffer)
        buffer.add(_without_suites(rollout.game, examples.take(np.flatnonzero(kept))))
        size = max(round(values.size * config.replay_ratio / config.minibatches), 1)
        drawn = (buffer.draw(size, rng).turned(rollout.game, rng) for _ in range(config.minibatches))
        return [self._encode(rollout.game, examples) for examples in drawn]

    def save(self) -> dict[str, NDArray[Any]]:
        contents = enumerate(buffer.saved() for buffer in self._buffers.values())
        return {f"{number}.{name}": array for number, each in contents for name, array in each._asdict().items()}

    def restore(self, saved: Arrays) -> None:
        for number, buffer in enumerate(self._buffers.values()):
            buffer.restore(Examples._make(saved[f"{number}.{name}"] for name in Examples._fields))

    def _returns(self, rollout: BareRollout) -> Floats:
        """Where the teacher gives no value, the student learns the games' λ-returns."""
        network, extras = self.model.network, rollout.extras
        seen = zip(extras["observations"], extras["policies"] != ILLEGAL, strict=True)
        inputs = [network.encode(rollout.game, *each) for each in [*seen, rollout.next_positions.observe()]]
        values = self.model.assess(inputs)[1].reshape(*rollout.movers.shape, -1)
        final_values = network.final_targets(rollout.final_positions, WIN_WEIGHT)
        returns = targets.value_targets(rollout, values, final_values, self.config.forecast_lambda)
        return targets.reward(returns, WIN_WEIGHT)


class DatasetTeacher(Imitation):
    def __init__(self, model: Model, config: Config, arrays: Arrays, steps: int) -> None:
        """`steps` is how many moves this rank learns from in an iteration."""
        super().__init__(model, config)
        self._game, self._arrays, self._size = config.made_game(), arrays, max(steps // config.minibatches, 1)
        self._training_rows, self._held_out_rows = _split(arrays)

    def gather(self, play: Play, rng: np.random.Generator, progress: float) -> list[list[TeacherSamples]]:
        picks = rng.choice(self._training_rows, (self.config.minibatches, self._size))
        return [[self._encode(self._game, self._examples(rows).turned(self._game, rng)) for rows in picks]]

    @torch.no_grad()
    def validate(self) -> dict[str, float]:
        rows, means = self._held_out_rows, defaultdict[str, float](float)
        for part in np.array_split(rows, -(-len(rows) // self._size)):
            for name, term in self.loss(self.model.network, self._encode(self._game, self._examples(part)))[1].items():
                means[name.replace("/", "/held_out_")] += term.item() * len(part) / len(rows)
        return dict(means)

    def _examples(self, rows: Rows) -> Examples:
        own = {name: array[rows] for name, array in self._arrays.items()}
        policies = one_hot(own["action"], self._game)
        values = value_and_margin(own["outcome"], own["margin"], self._game)
        values[:, ~own["finished"]] = np.nan
        if "solved" in own:
            solved, action_values = own["solved"], own["action_values"][own["solved"]]
            points = np.nanmax(action_values, axis=1, initial=-np.inf)
            best = action_values == points[:, None]
            policies[solved] = best / best.sum(1, keepdims=True)
            exact = exact_value_and_margin(points, own["observation"][solved], self._game)
            values[:, solved] = np.where(np.isnan(exact), values[:, solved], exact)
        masked = np.where(own["action_mask"], policies, ILLEGAL).astype(np.float16)
        return _without_suites(self._game, Examples(own["observation"], masked, *values))


def check_teacher(teacher: Teacher | Arrays | None, config: Config) -> None:
    """Refuse one that the run couldn't learn from. The trial also compiles an agent's kernels."""
    if isinstance(teacher, Teacher):
        for game, _ in config.variant_games():
            positions = Positions.start(game, range(2))
            teacher.label(positions, positions.observe()[1].astype(np.float32), np.arange(2, dtype=np.uint64))
    elif teacher:
        if any(variant.against or variant.starts for variant in config.played_variants()):
            raise InputError("a run that learns from a dataset plays no games. Leave out against and starts.")
        _split(teacher)


def _without_suites(game: Game, examples: Examples) -> Examples:
    """Blank, in place, the labels of the suites' positions. A grade would mean little if the student had seen them."""
    graded = in_suites(game, examples.observations)
    examples.policies[graded], examples.values[graded] = examples.policies[graded].clip(max=0), np.nan
    return examples


def _squared_error(values: Tensor, wanted: Tensor) -> Tensor:
    """The mean over all rows, in which one that wants NaN counts as right."""
    return ((values - wanted.nan_to_num()).square() * ~wanted.isnan()).mean()


def _split(arrays: Arrays) -> tuple[Rows, Rows]:
    """The rows to learn from, and some from games that are held out. A forced move teaches nothing, unless solved."""
    rows = np.flatnonzero(~arrays["forced"] | arrays.get("solved", False))
    games = np.unique(arrays["game"][rows])
    if len(games) < 2:
        raise InputError("a dataset needs two or more games with moves that weren't forced, since one is held out.")
    # A match's games come in pairs that share an opening, so the two are held out together.
    groups = arrays["game"][rows] // 2 if games[-1] // 2 > games[0] // 2 else arrays["game"][rows]
    held_out = np.isin(groups, np.unique(groups)[1::_HELD_OUT_EVERY])
    return rows[~held_out], rows[held_out][:: 1 + held_out.sum() // _MOST_HELD_OUT]
