"""`search`: PUCT or Gumbel search, led by a guide, for a batch of positions."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chaoszoo import checks
from chaoszoo.agents.agent import Agent, Guide
from chaoszoo.agents.tree_search import guided_kernels
from chaoszoo.agents.tree_search.guided_methods import Floats, Gumbel, Puct
from chaoszoo.agents.tree_search.guided_trees import EDGES, LEAST_PRIOR, NODE, TREE, WIDTH
from chaoszoo.envs.game import Game
from chaoszoo.envs.kernels.compiling import specialise
from chaoszoo.envs.kernels.header import NO_ACTION
from chaoszoo.envs.positions import Actions, Positions, Seeds, checked_positions, draw_seeds
from chaoszoo.errors import InputError

MAX_SIMULATIONS = 100_000  # a tree of at most 71 MB

_METHODS: dict[str, type[Puct | Gumbel]] = {"gumbel": Gumbel, "puct": Puct}
_FOREST_BYTES = 128_000_000  # a larger batch is searched a part at a time
_BYTES_PER_ACTION = 64  # of a root's arrays, and of those that working on them takes


@dataclass(frozen=True)
class SearchResult:
    """What a search found in each of n positions. Values are for the player to move."""

    action: Actions  # [n]
    policy: Floats  # [n, actions]: the guide's, improved
    visits: NDArray[np.int32]  # [n, actions], which add up to the simulations
    action_values: Floats  # [n, actions]: an estimate for a legal action with no visit, and 0 for an illegal one
    value: Floats  # [n]: what `policy` expects of `action_values`


def search(
    positions: Positions,
    guide: Guide,
    simulations: int = 32,
    method: str = "gumbel",
    *,
    seeds: ArrayLike | None = None,
    win_weight: float = 0.5,
    **options: float,
) -> SearchResult:
    """Look ahead from unfinished positions, which stay as they were. Each simulation calls `guide.assess` once.

    A result depends on its own position and seed alone. A finished game is worth `win_weight` of its win, and the rest
    of its margin. `options` are the method's: `considered`, `gumbel_scale` and `value_scale` for "gumbel", and
    `root_noise`, `dirichlet_alpha` and `temperature` for "puct".
    """
    positions = checked_positions(positions)
    _check_guide(guide)
    simulations = checks.integer("the number of simulations", simulations, 1, MAX_SIMULATIONS)
    rules, game = _method(method, options), positions.game
    win_weight = checks.number("win_weight", win_weight, 0, 1)
    checked = positions.seeds_to_move(draw_seeds(np.random.default_rng(), len(positions)) if seeds is None else seeds)
    if isinstance(guide, Agent):
        guide.check(game)

    shape = len(positions), game.num_actions
    found = SearchResult(
        np.empty(shape[0], np.int64),
        np.empty(shape, np.float32),
        np.zeros(shape, np.int32),
        np.zeros(shape, np.float32),
        np.empty(shape[0], np.float32),
    )
    size = _FOREST_BYTES // (
        (simulations + 1) * (NODE.itemsize + EDGES.itemsize) + game.num_actions * _BYTES_PER_ACTION
    )
    for start in range(0, len(positions), size):
        part = slice(start, start + size)
        own = SearchResult(*(array[part] for array in vars(found).values()))
        _search_part(positions[part], checked[part], guide, simulations, rules, win_weight, own)
    return found


class GuidedSearchAgent(Agent):
    """`search:N:CHECKPOINT`. It plays the move of a `search`, by default PUCT's most visited."""

    def __init__(
        self, network_agent: Guide, simulations: int, seed: int | None = None, *, method: str = "puct", **options: float
    ) -> None:
        _check_guide(network_agent)
        self.simulations = checks.integer("the number of simulations", simulations, 1, MAX_SIMULATIONS)
        rules = _method(method, options)
        self.guide, self._method, self._options = network_agent, method, options
        manner = "" if rules == Puct() else f" by {rules}"
        super().__init__(f"search:{self.simulations}:{_name(network_agent)}{manner}", seed)
        self.game = getattr(network_agent, "game", None)

    @property
    def tournament_key(self) -> str:
        name = _name(self.guide)
        return self.name.replace(name, getattr(self.guide, "tournament_key", name))

    def check(self, game: Game) -> None:
        if isinstance(self.guide, Agent):
            self.guide.check(game)

    def choose(self, positions: Positions, seeds: Seeds) -> Actions:
        return search(positions, self.guide, self.simulations, self._method, seeds=seeds, **self._options).action


def _method(name: str, options: Mapping[str, Any]) -> Puct | Gumbel:
    kind = _METHODS[checks.choice("method", name, _METHODS)]
    checks.known_keys(f"option of {name}", options, [field.name for field in dataclasses.fields(kind)])
    return kind(**options)


def _search_part(
    roots: Positions,
    seeds: Seeds,
    guide: Guide,
    simulations: int,
    rules: Puct | Gumbel,
    win_weight: float,
    found: SearchResult,
) -> None:
    game, leaves, owners = roots.game, roots.states.copy(), np.empty(len(roots), np.int64)
    kernels, shape = specialise(guided_kernels, game.kernels), (len(roots), simulations + 1)
    forest = trees, nodes, _ = np.zeros(len(roots), TREE), np.empty(shape, NODE), np.empty(shape[::-1], EDGES)
    trees["rng"][:, 0], trees["lowest"], trees["highest"] = seeds, np.inf, -np.inf
    trees["considered"], trees["ranking"] = rules.considered, 1 + np.arange(WIDTH)
    scales = float(rules.value_scale), win_weight, float(game.score_scale)
    room = np.empty(game.num_actions, np.int8), np.empty(game.num_actions, np.int64)
    for simulation in range(simulations + 1):  # the first assesses the roots
        if count := kernels.descend_all(game.tables, roots.states, *forest, scales, simulation, leaves, owners):
            priors, values = _assess(guide, Positions(game, leaves[:count].copy()))
            if not simulation:
                priors, legal = _normalised(priors, guide), _choices(roots)
                np.multiply(priors, legal, out=found.policy)
                priors = rules.explored(priors, legal, seeds)
            if not kernels.expand_all(game.tables, *forest, leaves, owners, priors, values, game.concession, *room):
                raise _unsound(guide)
    kernels.read_roots(roots.states, trees, nodes, scales[0], tuple(vars(found).values()))
    found.action[:] = rules.action(found.action, found.visits, seeds)


def _choices(positions: Positions) -> NDArray[np.bool_]:
    legal = positions.observe()[1].view(np.bool_)
    if positions.game.concession != NO_ACTION:
        legal[:, positions.game.concession] = False
    return legal


def _normalised(priors: Floats, guide: Guide) -> Floats:
    totals = priors.sum(1, keepdims=True)
    if not (priors.min() >= 0 and 0 < totals.min() <= totals.max() < np.inf):
        raise _unsound(guide)
    normalised: Floats = np.maximum(priors / totals, np.float32(LEAST_PRIOR))
    return normalised


def _unsound(guide: Guide) -> InputError:
    return InputError(f"{_name(guide)} must assess positions with finite values and probabilities.")


def _assess(guide: Guide, positions: Positions) -> tuple[Floats, NDArray[np.float64]]:
    """The priors and the values, in arrays that a kernel can read."""
    shape = len(positions), positions.game.num_actions
    answer: Any = guide.assess(positions)
    try:
        priors, values = answer
        priors, values = np.asarray(priors, np.float32, "C"), np.array(values, np.float64)
    except (TypeError, ValueError, RuntimeError):
        raise InputError(
            f"{_name(guide)} must assess positions with two arrays, not {checks.quoted(answer)}."
        ) from None
    if priors.shape != shape or values.shape != shape[:1]:
        raise InputError(
            f"{_name(guide)} must assess positions with shapes {shape} and {shape[:1]}, "
            f"not {priors.shape} and {values.shape}."
        )
    return priors if priors.flags.behaved else priors.copy(), values


def _check_guide(guide: object) -> None:
    if not isinstance(guide, Guide):
        raise InputError(
            f"{checks.quoted(guide)} can't guide a search. Give a checkpoint's agent, or one with `assess`."
        )


def _name(guide: Guide) -> str:
    return str(getattr(guide, "name", type(guide).__name__))
