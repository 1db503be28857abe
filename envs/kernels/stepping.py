"""Starting, stepping and observing rows of game states: templates that serve every game."""

from typing import cast

import numpy as np

from chaoszoo.envs.kernels.compiling import inline, kernel, template
from chaoszoo.envs.kernels.dice import below
from chaoszoo.envs.kernels.header import FORFEIT, GAME_OVER, LEGAL, NO_SUCH_ACTION, ONGOING, finish
from chaoszoo.envs.kernels.intrinsics import Array, Pointer, Record, prefetch, row, scratch
from chaoszoo.envs.kernels.protocol import GameKernels

game = cast(GameKernels, None)  # see `compiling.specialise`

MOVER = -1  # as an observer: whoever is to move
_CACHE_LINE = 64


@template(inline)
def judge(rules: Record, state: Record, action: int) -> int:
    if not 0 <= action < rules.num_actions:
        return NO_SUCH_ACTION
    if state.reason != ONGOING:
        return GAME_OVER
    return game.refusal(rules, state, action)


@template(inline)
def resolve(rules: Record, state: Record, action: int, refusal: int) -> None:
    """Play an action, or forfeit the game if it was refused."""
    if refusal == LEGAL:
        game.play(rules, state, action)
    else:
        game.tally(rules, state)
        state.player = 1 - state.player
        finish(state, state.player, FORFEIT, True)


@template(inline)
def show(rules: Record, state: Record, observer: int, planes: Pointer, mask: Pointer) -> None:
    game.write_observation(rules, state, observer, planes)
    if observer == state.player and state.reason == ONGOING:
        game.write_mask(rules, state, mask)
    else:
        for action in range(rules.num_actions):
            mask[action] = 0


@template(kernel)
def start_all(tables: Array, states: Array, seeds: Array) -> None:
    for index in range(len(states)):
        state = game.read_state(states, index)
        state.dice[0] = seeds[index]
        game.start(game.read_rules(tables, 0), state)


@template(kernel)
def judge_all(tables: Array, states: Array, actions: Array, refusals: Array) -> int:
    """Write each action's refusal, and count those that aren't `LEGAL`."""
    rules = game.read_rules(tables, 0)
    refused = 0
    for index in range(len(states)):
        refusal = judge(rules, game.read_state(states, index), actions[index])
        refusals[index] = refusal
        refused += refusal != LEGAL
    return refused


@template(kernel)
def resolve_all(tables: Array, states: Array, actions: Array, refusals: Array) -> None:
    for index in range(len(states)):
        resolve(game.read_rules(tables, 0), game.read_state(states, index), actions[index], refusals[index])


@template(kernel)
def show_all(tables: Array, states: Array, observer: int, planes: Array, masks: Array) -> None:
    rules = game.read_rules(tables, 0)
    for index in range(len(states)):
        state = game.read_state(states, index)
        seat = state.player if observer == MOVER else observer
        show(rules, state, seat, row(planes, index), row(masks, index))


@template(kernel)
def tally_all(tables: Array, states: Array) -> None:
    for index in range(len(states)):
        game.tally(game.read_rules(tables, 0), game.read_state(states, index))


@template(kernel)
def opening_moves(tables: Array, states: Array, seeds: Array, actions: Array) -> None:
    dice = scratch(np.uint64, 1)
    for index in range(len(states)):
        dice[0] = seeds[index]
        actions[index] = game.opening_move(game.read_rules(tables, 0), game.read_state(states, index), dice)


@template(kernel)
def random_moves(tables: Array, states: Array, seeds: Array, mask: Array, actions: Array) -> None:
    """A uniform legal action for each game. `mask` is room to work in."""
    rules = game.read_rules(tables, 0)
    dice = scratch(np.uint64, 1)
    for index in range(len(states)):
        dice[0] = seeds[index]
        game.write_mask(rules, game.read_state(states, index), row(mask, 0))
        legal = 0
        for action in range(len(mask)):
            legal += mask[action]
        skip = below(dice, legal)
        action = 0
        while skip >= mask[action]:
            skip -= mask[action]
            action += 1
        actions[index] = action


@template(kernel)
def play_one(tables: Array, states: Array, action: int, forfeit: bool) -> tuple[int, int, bool, float]:
    """Judge and resolve in one call. Gives the refusal, who moves, whether it's over, and the reward."""
    rules, state = game.read_rules(tables, 0), game.read_state(states, 0)
    refusal = judge(rules, state, action)
    if refusal == LEGAL or (forfeit and refusal not in (GAME_OVER, NO_SUCH_ACTION)):
        resolve(rules, state, action, refusal)
    return refusal, state.player, state.reason != ONGOING, state.reward


@template(kernel)
def step_all(
    tables: Array,
    states: Array,
    actions: Array,
    refusals: Array,
    planes: Array,
    masks: Array,
    players: Array,
    rewards: Array,
    done: Array,
    endings: Array,
) -> None:
    """Resolve judged actions, restart finished games, and observe.

    `endings` takes as many bytes of each finished state as it has room for.
    """
    rules = game.read_rules(tables, 0)
    for index in range(len(states)):
        state = game.read_state(states, index)
        for byte in range(0, states.shape[1], _CACHE_LINE):
            prefetch(row(states, index + 1), byte)
        resolve(rules, state, actions[index], refusals[index])
        rewards[index, 0] = state.reward
        rewards[index, 1] = 0.0 - state.reward
        done[index] = state.reason != ONGOING
        if state.reason != ONGOING:
            ending, final = row(endings, index), row(states, index)
            for byte in range(endings.shape[1]):
                ending[byte] = final[byte]
            game.start(rules, state)
        players[index] = state.player
        game.write_observation(rules, state, state.player, row(planes, index))
        game.write_mask(rules, state, row(masks, index))
