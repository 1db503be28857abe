import numpy as np
import pytest
import supersuit
from frameworks import trials

from chaoszoo.envs import noise_and_spiral_v0


@pytest.mark.filterwarnings("error::chaoszoo.IllegalMoveWarning")
def test_the_recipe_plays_whole_games_with_masks_and_pays_both_players():
    paid = np.reshape(trials.run_recipe("supersuit").paid, (100, 4, 2))
    assert (paid.sum(axis=2) == 0).all() and (paid != 0).any(axis=0).all()


def test_unseeded_copies_draw_their_own_boards():
    env = supersuit.pettingzoo_env_to_vec_env_v1(noise_and_spiral_v0.parallel_env(board="hex61", setup="random"))
    seen, _ = supersuit.concat_vec_envs_v1(env, 4).reset()
    assert len({planes.tobytes() for planes in seen["observation"][::2]}) > 1
