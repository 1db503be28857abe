"""Confidence intervals: for a score or a margin from paired games, and for a mean over runs."""

import functools
import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray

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


def mean_interval(samples: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Student's 95% interval for the mean over the first axis, which must hold at least two samples."""
    reach = _student_quantile(len(samples) - 1) * samples.std(axis=0, ddof=1) / math.sqrt(len(samples))
    return samples.mean(axis=0) - reach, samples.mean(axis=0) + reach


def mean_reach(counts: Mapping[float, int], share_distinct: float) -> float | None:
    """Half the width of Student's 95% interval for the mean of counted values. Under two distinct ones give none."""
    values, weights = np.array(list(counts)), np.array(list(counts.values()))
    if (freedom := weights.sum() * share_distinct - 1) < 1:
        return None
    variance = np.average((values - np.average(values, weights=weights)) ** 2, weights=weights)
    return _student_quantile(int(freedom)) * math.sqrt(variance / freedom)


@functools.lru_cache(maxsize=256)
def _student_quantile(freedom: int) -> float:
    """With t = √freedom × tan(angle), the angle's density is a power of its cosine, which is easy to sum."""
    edges = np.linspace(0, np.pi / 2, 20_001)
    mass = np.cumsum(np.cos((edges[1:] + edges[:-1]) / 2) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(np.interp(CONFIDENCE * mass[-1], mass, edges[1:]))
