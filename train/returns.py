"""λ-returns for two players, whose turns need not alternate."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


def lambda_returns(
    forecasts: Floats, movers: NDArray[np.int8], done: NDArray[np.bool_], truths: Floats, lambda_: float
) -> Floats:
    """What each value should have been, for its own mover: [T, games, columns].

    `forecasts` [T + 1, games, columns] are the values, each for the player in `movers` [T + 1, games]. Where `done`
    [T, games], that move ended its game, and `truths` [T, games, columns] are its final targets, for player_0.
    """
    sides = (1 - 2 * movers[..., None]).astype(np.float32)
    for_player_0 = forecasts * sides
    returns, later = np.empty_like(truths), for_player_0[-1]
    for time in reversed(range(len(done))):
        going_on = (1 - lambda_) * for_player_0[time + 1] + lambda_ * later
        later = returns[time] = np.where(done[time, :, None], truths[time], going_on)
    return returns * sides[:-1]
