"""Work for every core, where it is mostly done by kernels, which release the GIL."""

from collections.abc import Callable, Sequence
from multiprocessing.pool import ThreadPool
from typing import TypeVar

from tqdm import tqdm

from chaoszoo.host import usable_cores

Item = TypeVar("Item")
Result = TypeVar("Result")


def map_in_threads(
    function: Callable[[Item], Result], items: Sequence[Item], threads: int | None = None, progress: str | None = None
) -> list[Result]:
    """`progress` is the label of a bar, if one is wanted."""
    # Unlike an executor, this pool doesn't wait for the work under way after an error or Ctrl-C.
    with ThreadPool(max(min(threads or usable_cores(), len(items)), 1)) as pool:
        return list(tqdm(pool.imap(function, items), progress, len(items), leave=False, disable=not progress, delay=1))
