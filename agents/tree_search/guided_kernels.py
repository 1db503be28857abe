"""The kernels of a guided search: PUCT on a tree for each game, as templates that serve every game.

A simulation has two halves, with the network's call between them. `descend_all` walks each tree to a
leaf, and `back_up_all` takes in what the leaves are worth. Simulation s may make node s of its tree.
"""

import math
from typing import cast

import numpy as np

from chaoszoo.agents.lookahead import copy_state
from chaoszoo.envs.kernels.compiling import inline, kernel, template
from chaoszoo.envs.kernels.header import NO_ACTION, ONGOING
from chaoszoo.envs.kernels.intrinsics import Array, Pointer, Record, row, widen
from chaoszoo.envs.kernels.protocol import GameKernels
from chaoszoo.envs.kernels.rng import below

game = cast(GameKernels, None)  # see `compiling.specialise`

WIDTH = 80  # how many of a position's likeliest actions are kept
NODE = np.dtype(
    [
        ("total", np.float64),  # of the values found from here on, for player_0
        ("visits", np.int32),
        ("parent", np.int32),
        ("edges", np.int32),
        ("children", np.int32),  # the edges tried so far, which are the likeliest
        ("actions", np.int32, (WIDTH,)),
        ("priors", np.float32, (WIDTH,)),  # descending
        ("child", np.int32, (WIDTH,)),
    ]
)
TREE = np.dtype(
    [
        ("rng", np.uint64, (1,)),
        ("leaf", np.int64),  # where the simulation under way has stopped
        ("lowest", np.float64),  # the range of the nodes' mean values
        ("highest", np.float64),
    ]
)
ROOT, NO_NODE = 0, -1


@inline
def _mean(node: Record, sign: int) -> float:
    return float(sign * node.total / node.visits)


@inline
def _most_urgent(
    tree: Record, nodes: Array, node: Record, sign: int, exploration: float, first_play_urgency: float
) -> int:
    """An edge that has a child, or the first that has none."""
    spread = max(tree.highest - tree.lowest, 1e-6)  # so the scale of a network's values doesn't matter
    weight = exploration * spread * math.sqrt(node.visits)
    best, best_bound = 0, -np.inf
    for edge in range(min(node.children + 1, node.edges)):
        if edge < node.children:
            child = nodes[node.child[edge]]
            bound = _mean(child, sign) + weight * node.priors[edge] / (1 + child.visits)
        else:
            bound = _mean(node, sign) - first_play_urgency * spread + weight * node.priors[edge]
        if bound > best_bound:
            best, best_bound = edge, bound
    return best


@inline
def _keep_likeliest(node: Record, choices: Pointer, priors: Array, rng: Pointer) -> None:
    """Fill a node's edges. The scan starts at random, which orders equal priors."""
    action, edges = below(rng, len(priors)), 0
    for _ in range(len(priors)):
        action = action + 1 if action + 1 < len(priors) else 0
        if choices[action] and (edges < WIDTH or priors[action] > node.priors[WIDTH - 1]):
            edges = min(edges + 1, WIDTH)
            edge = edges - 1
            while edge and node.priors[edge - 1] < priors[action]:
                node.actions[edge], node.priors[edge] = node.actions[edge - 1], node.priors[edge - 1]
                edge -= 1
            node.actions[edge], node.priors[edge] = action, priors[action]
    node.edges = edges


@template(kernel)
def descend_all(
    tables: Array,
    roots: Array,
    trees: Array,
    forest: Array,
    simulation: int,
    leaves: Array,
    exploration: float,
    first_play_urgency: float,
) -> None:
    """Write to `leaves` a position that is new to each tree, or else a finished one."""
    rules = game.read_rules(tables, 0)
    for index in range(len(roots)):
        copy_state(leaves, index, roots, index)
        state, tree, nodes = game.read_state(leaves, index), trees[index], forest[index]
        here, parent = ROOT, NO_NODE
        while here != simulation and state.reason == ONGOING:
            node = nodes[here]
            edge = _most_urgent(tree, nodes, node, 1 - 2 * state.player, exploration, first_play_urgency)
            if edge == node.children:
                node.child[edge] = simulation
                node.children += 1
            game.play(rules, state, widen(node.actions[edge]))
            here, parent = node.child[edge], here
        if here == simulation:
            leaf = nodes[here]
            leaf.total, leaf.visits, leaf.parent, leaf.edges, leaf.children = 0.0, 0, parent, 0, 0
        tree.leaf = here


@template(kernel)
def back_up_all(
    tables: Array,
    trees: Array,
    forest: Array,
    leaves: Array,
    priors: Array,
    values: Array,
    concession: int,
    choices: Array,
) -> None:
    """`values` has player_0's for every leaf. `priors` has a row for each leaf that isn't finished."""
    rules, unfinished = game.read_rules(tables, 0), 0
    for index in range(len(trees)):
        state, tree, nodes = game.read_state(leaves, index), trees[index], forest[index]
        if state.reason == ONGOING:
            game.write_mask(rules, state, row(choices, 0))
            if concession != NO_ACTION:
                choices[concession] = 0
            _keep_likeliest(nodes[tree.leaf], row(choices, 0), priors[unfinished], row(tree.rng, 0))
            unfinished += 1
        here = tree.leaf
        while here != NO_NODE:
            node = nodes[here]
            node.total += values[index]
            node.visits += 1
            tree.lowest, tree.highest = min(tree.lowest, _mean(node, 1)), max(tree.highest, _mean(node, 1))
            here = node.parent


@template(kernel)
def most_visited_all(roots: Array, forest: Array, actions: Array) -> None:
    for index in range(len(roots)):
        nodes, sign = forest[index], 1 - 2 * game.read_state(roots, index).player
        root, best = nodes[ROOT], 0
        for edge in range(1, root.children):
            child, rival = nodes[root.child[edge]], nodes[root.child[best]]
            if (child.visits, _mean(child, sign)) > (rival.visits, _mean(rival, sign)):
                best = edge
        actions[index] = root.actions[best]
