"""What a run shows of itself: a progress bar, scores against the baselines, and TensorBoard logs."""

import collections
import os
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter
from tqdm import tqdm


class Meter:
    """Means of named numbers, and seconds spent, over one iteration."""

    def __init__(self) -> None:
        self._numbers: dict[str, list[float]] = collections.defaultdict(list)
        self._seconds: dict[str, float] = collections.defaultdict(float)
        self._started = time.perf_counter()

    def note(self, name: str, numbers: ArrayLike) -> None:
        self._numbers[name].extend(np.ravel(numbers).tolist())

    @contextmanager
    def timing(self, name: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self._seconds[name] += time.perf_counter() - started

    def read(self, samples: int) -> dict[str, float]:
        whole = time.perf_counter() - self._started
        means = {name: sum(numbers) / len(numbers) for name, numbers in self._numbers.items() if numbers}
        shares = {f"time/{name}": seconds / whole for name, seconds in self._seconds.items()}
        return {**means, **shares, "time/samples_per_second": samples / whole}


class Monitor(ExitStack):
    """With no folder, as on all ranks but the first, it shows and writes nothing."""

    def __init__(self, folder: Path | None, steps: int, progress: float, show: bool) -> None:
        super().__init__()
        self._show = show = show and folder is not None
        log = folder / f"events.out.tfevents.{time.time_ns()}" if folder else Path(os.devnull)
        # TensorBoard's own writer has a thread, which would hide a full disk from the run.
        self._writer = RecordWriter(self.enter_context(log.open("wb", buffering=0)))
        self._write(file_version="brain.Event:2")
        self._write(step=steps + 1, session_log=SessionLog(status=SessionLog.START))  # hides what a crash lost
        self._bar = self.enter_context(
            tqdm(
                total=1.0,
                initial=min(progress, 1.0),
                bar_format="{percentage:3.0f}%|{bar}| {remaining} left{postfix}",
                disable=not show,
                mininterval=0.5 if sys.stderr.isatty() else 30,
                maxinterval=30,
                smoothing=0,
            )
        )

    def iteration(self, steps: int, progress: float, metrics: Mapping[str, float]) -> None:
        self._log(steps, metrics)
        self._bar.set_postfix_str(f"{steps:,} steps, {metrics['time/samples_per_second']:,.0f}/s", refresh=False)
        self._bar.update(min(progress, 1.0) - self._bar.n)

    def evaluation(self, steps: int, scores: Mapping[str, float]) -> None:
        self._log(steps, {f"score/{opponent}": score for opponent, score in scores.items()})
        self.say(f"{steps:>13,} steps: " + ", ".join(f"{score:.0%} against {name}" for name, score in scores.items()))

    def say(self, line: str) -> None:
        if self._show:
            self._bar.write(line, file=sys.stderr)

    def _log(self, steps: int, metrics: Mapping[str, float]) -> None:
        values = [Summary.Value(tag=name, simple_value=number) for name, number in metrics.items()]
        self._write(step=steps, summary=Summary(value=values))

    def _write(self, **fields: object) -> None:
        self._writer.write(Event(wall_time=time.time(), **fields).SerializeToString())
