"""What a run keeps on disk."""

import itertools
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from chaoszoo.agents.networks.checkpoints import RUN_CHECKPOINTS, RUN_CONFIG, RUN_FINAL
from chaoszoo.errors import InputError
from chaoszoo.files import StrPath, checked_path, locked

_LOCK = ".lock"


class RunFolder:
    def __init__(self, path: StrPath) -> None:
        self.path = checked_path(path, "run folder")
        self.config = self.path / RUN_CONFIG
        self.state = self.path / "resume.safetensors"
        self.metrics = self.path / "metrics.csv"
        self.final = self.path / RUN_FINAL
        self.first_weights = self.path / "start.safetensors"
        self.opponent = self.path / "opponent.safetensors"
        self._checkpoints = self.path / RUN_CHECKPOINTS

    def check_new(self) -> None:
        if not self.path.exists():
            return
        if not self.path.is_dir() or any(not _is_litter(file) for file in self.path.iterdir()):
            mend = f", or go on with it: --resume {self.path}" if self.config.exists() else ""
            raise InputError(f"{self.path} already exists, and is never overwritten. Choose another --out{mend}.")

    def check_resumable(self) -> None:
        if not os.path.isfile(self.config):  # noqa: PTH113  (Path raises on a name that is too long)
            raise InputError(f"{self.path} is not a run folder: it has no config.toml. Check the path.")
        if not self.state.exists() and (self.final.exists() or self._kept()):
            raise InputError(f"{self.state} is missing. Start a new run from a checkpoint, with --from.")

    @contextmanager
    def locked(self) -> Iterator[None]:
        self.path.mkdir(parents=True, exist_ok=True)
        with locked(self.path / _LOCK, f"another process is training in {self.path}. Stop it, or wait for it to end."):
            for partial in [*self.path.glob(".*.partial"), *self._checkpoints.glob(".*.partial")]:
                partial.unlink()
            yield

    def checkpoint(self, steps: int) -> Path:
        self._checkpoints.mkdir(exist_ok=True)
        return self._checkpoints / f"step_{steps:012d}.safetensors"

    def thin(self, keep: int) -> None:
        """Leave the newest checkpoint, and others spread over the whole run, to rate its progress by."""
        kept = self._kept()
        while len(kept) > keep:
            gaps = [after - before for before, after in zip([0, *kept], kept[1:], strict=False)]
            self.checkpoint(kept.pop(gaps.index(min(gaps)))).unlink()

    def _kept(self) -> list[int]:
        pattern = f"step_{'[0-9]' * 12}.safetensors"
        return sorted(int(file.stem.removeprefix("step_")) for file in self._checkpoints.glob(pattern))


def unused_folder(name: str) -> Path:
    return next(path for n in itertools.count(1) if not (path := Path("runs", f"{name}-{n}")).exists())


def _is_litter(file: Path) -> bool:
    """What macOS leaves behind, or a run that was killed before it wrote anything."""
    return file.name in (_LOCK, ".DS_Store") or file.match(".*.partial") or file.match("._*")
