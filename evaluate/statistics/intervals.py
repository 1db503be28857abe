"""A confidence interval for a score, from paired games."""

import numpy as np
from numpy.typing import ArrayLike

PAIR_SCORES = np.linspace(0, 1, 5)  # what two games can average
CONFIDENCE = 0.95

_DRAWS = 20_000


def score_interval(pair_counts: ArrayLike) -> tuple[float, float]:
    """The 95% interval of the mean, given how many pairs scored each of `PAIR_SCORES`.

    Each end is a quantile of the mean under Dirichlet weights, after adding one pair that is as bad, or
    as good, as a pair can be. Where pairs are only won or lost this is the Clopper–Pearson interval, so
    it keeps its width on a clean sweep. It narrows where the two games of a pair cancel out.
    """
    counts = np.asarray(pair_counts, float)
    return _lower_end(counts), 1 - _lower_end(counts[::-1])


def _lower_end(counts: np.ndarray) -> float:
    shapes = counts + (PAIR_SCORES == 0)
    seen = shapes > 0
    weights = np.random.default_rng(0).dirichlet(shapes[seen], _DRAWS)
    return float(np.quantile(weights @ PAIR_SCORES[seen], (1 - CONFIDENCE) / 2))
