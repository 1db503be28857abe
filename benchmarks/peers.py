"""The peers' cases, each in the fastest way of using it that we found."""

import itertools
import random
from functools import partial
from time import perf_counter
from typing import Any

import jax
import jax.numpy as jnp
import mctx
import pettingzoo
import pgx
import pyspiel
from open_spiel.python.observation import make_observation
from pgx.experimental import auto_reset

from benchmarks.timing import (
    BATCH,
    GUIDED_SIMULATIONS,
    OPENING,
    SIMULATIONS,
    TREES,
    Cases,
    Laps,
    agent_iter_loop,
    serve,
)


def pgx_batch(name: str) -> Laps:
    env = pgx.make(name)
    step = jax.jit(jax.vmap(auto_reset(env.step, env.init)), donate_argnums=0)

    @jax.jit
    def choose(key: jax.Array, mask: jax.Array) -> tuple[jax.Array, jax.Array, jax.Array]:
        key, for_actions, for_resets = jax.random.split(key, 3)
        actions = jax.random.categorical(for_actions, jnp.where(mask, 0.0, -jnp.inf))
        return key, actions, jax.random.split(for_resets, BATCH)

    key = jax.random.key(0)
    state = jax.jit(jax.vmap(env.init))(jax.random.split(key, BATCH))
    while True:
        key, actions, keys = jax.block_until_ready(choose(key, state.legal_action_mask))
        start = perf_counter()
        state = jax.block_until_ready(step(state, actions, keys))
        yield BATCH, perf_counter() - start


def open_spiel_steps(name: str, *, reuse_buffer: bool) -> Laps:
    """Random games are played beforehand, so that choosing moves costs nothing, as in a batch."""
    game, rng, histories = pyspiel.load_game(name), random.Random(0), []
    for _ in range(200):
        state = game.new_initial_state()
        while not state.is_terminal():
            state.apply_action(rng.choice(state.legal_actions()))
        histories.append(state.history())
    observation = make_observation(game)
    for history in itertools.cycle(histories):
        start = perf_counter()
        state = game.new_initial_state()
        for action in history:
            if reuse_buffer:
                observation.set_from(state, state.current_player())
            else:
                state.observation_tensor()
            state.legal_actions()
            state.apply_action(action)
            state.is_terminal()
        yield len(history), perf_counter() - start


def open_spiel_search(name: str) -> Laps:
    game = pyspiel.load_game(name)
    evaluator = pyspiel.RandomRolloutEvaluator(n_rollouts=1, seed=0)
    bot = pyspiel.MCTSBot(
        game, evaluator, uct_c=2.0, max_simulations=SIMULATIONS, max_memory_mb=1000, solve=False, seed=0, verbose=False
    )
    state = game.new_initial_state()
    while True:
        start = perf_counter()
        bot.step(state)
        yield SIMULATIONS, perf_counter() - start


def mctx_search(name: str, policy: Any) -> Laps:
    """The guide is a table of random numbers. Nodes hold no observation, so XLA works none out."""
    env, key = pgx.make(name), jax.random.key(0)
    states, step = jax.vmap(env.init)(jax.random.split(key, TREES)), jax.jit(jax.vmap(env.step))
    for each in jax.random.split(key, OPENING):
        moved = step(states, jax.random.categorical(each, jnp.where(states.legal_action_mask, 0.0, -jnp.inf)))
        states = jax.vmap(lambda over, old, new: jax.lax.cond(over, lambda: old, lambda: new))(
            moved.terminated, states, moved
        )
    logits = jnp.log(jax.random.uniform(key, states.legal_action_mask.shape))
    values, blank = jax.random.uniform(key, (TREES,), minval=-0.1, maxval=0.1), jnp.zeros_like(states.observation)

    def expand(_parameters: None, _key: jax.Array, actions: jax.Array, before: Any) -> tuple[Any, Any]:
        after = step(before.replace(observation=blank), actions)
        return mctx.RecurrentFnOutput(
            reward=after.rewards[jnp.arange(TREES), before.current_player],
            discount=jnp.where(after.terminated, 0.0, -1.0),
            prior_logits=jnp.where(after.legal_action_mask, logits, -1e9),
            value=jnp.where(after.terminated, 0.0, values),
        ), after.replace(observation=None)

    @jax.jit
    def search(key: jax.Array, roots: Any) -> tuple[jax.Array, jax.Array]:
        root = mctx.RootFnOutput(prior_logits=logits, value=values, embedding=roots.replace(observation=None))
        found = policy(None, key, root, expand, GUIDED_SIMULATIONS, invalid_actions=~roots.legal_action_mask)
        return found.action, found.action_weights

    while True:
        start = perf_counter()
        jax.block_until_ready(search(key, states))
        yield TREES * GUIDED_SIMULATIONS, perf_counter() - start


CASES: Cases = {
    "pgx_connect_four": partial(pgx_batch, "connect_four"),
    "pgx_go": partial(pgx_batch, "go_9x9"),
    "open_spiel_go": partial(open_spiel_steps, "go(board_size=9)", reuse_buffer=True),
    "open_spiel_go_lists": partial(open_spiel_steps, "go(board_size=9)", reuse_buffer=False),
    "pettingzoo_connect_four": lambda: agent_iter_loop(pettingzoo.make("aec", "classic/connect_four-v3")),
    "pettingzoo_go": lambda: agent_iter_loop(pettingzoo.make("aec", "classic/go-v6", board_size=9)),
    "open_spiel_search_mnk": partial(open_spiel_search, "mnk(m=6,n=6,k=5)"),
    "open_spiel_search_go": partial(open_spiel_search, "go(board_size=7)"),
    "pgx_gumbel_connect_four": partial(mctx_search, "connect_four", mctx.gumbel_muzero_policy),
    "pgx_gumbel_go": partial(mctx_search, "go_9x9", mctx.gumbel_muzero_policy),
    "pgx_puct_connect_four": partial(mctx_search, "connect_four", partial(mctx.muzero_policy, dirichlet_fraction=0.0)),
    "pgx_puct_go": partial(mctx_search, "go_9x9", partial(mctx.muzero_policy, dirichlet_fraction=0.0)),
}

if __name__ == "__main__":
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_cpu_enable_async_dispatch", False)  # on one core, a second thread only adds switches
    serve(CASES)
