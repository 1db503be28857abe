"""Starting, stepping and observing rows of game states: templates that serve every game."""

from typing import cast

import numpy as np

from chaoszoo.envs.kernels import crew
from chaoszoo.envs.kernels.compiling import inline, kernel, template
from chaoszoo.envs.kernels.dice import below
from chaoszoo.envs.kernels.header import FORFEIT, GAME_OVER, LEGAL, NO_SUCH_ACTION, ONGOING, finish
from chaoszoo.envs.kernels.intrinsics import (
    Array,
    Pointer,
    Record,
    count_bits,
    load_word,
    prefetch,
    row,
    scratch,
    widen,
)
from chaoszoo.envs.kernels.protocol import GameKernels

game = cast(GameKernels, None)  # see `compiling.specialise`

MOVER = -1  # as an observer: whoever is to move
JUDGE, RESOLVE = range(crew.TASKS)  # the halves of a batch's step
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


@template(inline)
def judge_some(rules: Record, states: Array, first: int, last: int, actions: Pointer, refusals: Pointer) -> int:
    refused = 0
    for index in range(first, last):
        refusal = judge(rules, game.read_state(states, index), actions[index])
        refusals[index] = refusal
        refused += refusal != LEGAL
    return refused


@template(kernel)
def judge_all(tables: Array, states: Array, actions: Array, refusals: Array) -> int:
    """Write each action's refusal, and count those that aren't `LEGAL`."""
    return judge_some(game.read_rules(tables, 0), states, widen(0), len(states), row(actions, 0), row(refusals, 0))


@template(kernel)
def resolve_all(tables: Array, states: Array, actions: Array, refusals: Array) -> None:
    for index in range(len(states)):
        resolve(game.read_rules(tables, 0), game.read_state(states, index), actions[index], widen(refusals[index]))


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
        actions[index] = _any_set_byte(dice, row(mask, 0), len(mask))


@inline
def _any_set_byte(dice: Pointer, flags: Pointer, length: int) -> int:
    """The index of one of the bytes that are 1, each as likely as the next."""
    whole_words, count, index = length - length % 8, 0, 0
    for start in range(0, whole_words, 8):
        count += count_bits(load_word(flags, start))
    for start in range(whole_words, length):
        count += flags[start]
    skip = below(dice, count)
    while index < whole_words and skip >= count_bits(load_word(flags, index)):
        skip -= count_bits(load_word(flags, index))
        index += 8
    while skip >= flags[index]:
        skip -= flags[index]
        index += 1
    return index


@template(kernel)
def play_one(tables: Array, states: Array, action: int, forfeit: bool) -> tuple[int, int, bool, float]:
    """Judge and resolve in one call. Gives the refusal, who moves, whether it's over, and the reward."""
    rules, state = game.read_rules(tables, 0), game.read_state(states, 0)
    refusal = judge(rules, state, action)
    if refusal == LEGAL or (forfeit and refusal not in (GAME_OVER, NO_SUCH_ACTION)):
        resolve(rules, state, action, refusal)
    return refusal, state.player, state.reason != ONGOING, state.reward


@inline
def _fetch_row(array: Array, index: int) -> None:
    for byte in range(0, array.strides[0], _CACHE_LINE):
        prefetch(row(array, index), byte)


@template(inline)
def step_one(
    rules: Record, states: Array, index: int, action: int, refusal: int, outputs: tuple[Array, ...], endings: Array
) -> None:
    """Resolve a judged action, restart the game if it ends, and observe.

    `endings` takes as many bytes of a finished state as it has room for.
    """
    planes, masks, players, rewards, done = outputs
    _fetch_row(states, index + 1)  # whatever ran between two steps has emptied the cache
    state = game.read_state(states, index)
    resolve(rules, state, action, refusal)
    row(rewards, index)[0], row(rewards, index)[1] = state.reward, 0.0 - state.reward
    done[index] = state.reason != ONGOING
    if state.reason != ONGOING:
        ending, final = row(endings, index), row(states, index)
        for byte in range(endings.shape[1]):
            ending[byte] = final[byte]
        game.start(rules, state)
    row(players, index)[0] = state.player
    _fetch_row(masks, index)
    game.write_observation(rules, state, widen(state.player), row(planes, index))
    _fetch_row(planes, index + 1)
    game.write_mask(rules, state, row(masks, index))


@template(kernel)
def step_all(
    roster: Array,
    member: int,
    task: int,
    tables: Array,
    states: Array,
    actions: Array,
    refusals: Array,
    endings: Array,
    *outputs: Array,
) -> int:
    """One thread's part in a batch's steps: see `crew`. `outputs` are the arrays of a `Step`.

    `JUDGE` gives the number of actions refused, and goes on to `RESOLVE` if there are none.
    """
    rules, shares, job = game.read_rules(tables, 0), crew.count_shares(roster), crew.NO_JOB
    while True:
        job = crew.post(roster, task) if member == crew.CALLER else crew.await_job(roster, widen(job))
        if job == crew.NO_JOB:
            return 0
        finished = refused = 0
        for turn in range(shares):
            share = crew.share_for(roster, member, turn)
            if not crew.claim(roster, share, job):
                continue
            first, last = len(states) * share // shares, len(states) * (share + 1) // shares
            if job % crew.TASKS == JUDGE:
                refused += judge_some(rules, states, first, last, row(actions, 0), row(refusals, 0))
            else:
                for index in range(first, last):
                    action, refusal = row(actions, index)[0], widen(row(refusals, index)[0])
                    step_one(rules, states, index, action, refusal, outputs, endings)
            finished += 1
        crew.report(roster, finished, refused)
        if member == crew.CALLER:
            refused = crew.await_total(roster)
            if refused or task == RESOLVE:
                return refused
            task = RESOLVE
