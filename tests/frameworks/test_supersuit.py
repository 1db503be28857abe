import numpy as np
import pytest
from frameworks import trials


@pytest.mark.filterwarnings("error::chaoszoo.IllegalMoveWarning")
def test_the_recipe_plays_whole_games_with_masks_and_pays_both_players():
    paid = np.reshape(trials.run_recipe("supersuit").paid, (100, 4, 2))
    assert (paid.sum(axis=2) == 0).all() and (paid != 0).any(axis=0).all()
