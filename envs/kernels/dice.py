"""Random numbers for kernels: SplitMix64, whose whole state is the one uint64 at `dice[0]`."""

import numpy as np

from chaoszoo.envs.kernels.compiling import inline
from chaoszoo.envs.kernels.intrinsics import Pointer, count_bits, lowest_bit


@inline
def roll(dice: Pointer) -> np.uint64:
    dice[0] += np.uint64(0x9E3779B97F4A7C15)
    bits: np.uint64 = dice[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inline
def below(dice: Pointer, limit: int) -> int:
    """A uniform integer in [0, limit), for a limit far under 2**32."""
    return int(np.int64(roll(dice) >> np.uint64(32)) * limit >> 32)


@inline
def any_bit(dice: Pointer, bits: int) -> int:
    """The index of one of the set bits, each as likely as the next."""
    for _ in range(below(dice, count_bits(bits))):
        bits &= bits - 1
    return int(lowest_bit(bits))
