"""Why a run can't go on."""

import math
from collections.abc import Mapping

from chaoszoo.envs.errors import InputError


class TrainingError(InputError):
    """A run stopped on a fault. What it last saved is whole."""


def require_finite(numbers: Mapping[str, float]) -> None:
    broken = [f"{name} is {number}" for name, number in numbers.items() if not math.isfinite(number)]
    if broken:
        raise TrainingError(
            f"training diverged: {', '.join(broken)}. The last checkpoint is untouched. "
            "Resume from it with --set learning_rate=… lower than before."
        )
