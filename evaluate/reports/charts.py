"""A report's charts, as inline SVG. Their colours are in the report's style sheet."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

from chaoszoo.evaluate.reports.markup import tag
from chaoszoo.evaluate.round_robin import Rating

_SERIES_COLOURS = 6
_LABEL_HEIGHT = 15
_LABEL_LETTERS = 24
_MOST_BARS_A_SIDE = 20
_LEAST_SIGHT = 400  # in Elo


class Scale(NamedTuple):
    """From values between `low` and `high` to pixels between `start` and `end`."""

    low: float
    high: float
    start: float
    end: float

    def __call__(self, value: float) -> float:
        return self.start + (value - self.low) / ((self.high - self.low) or 1) * (self.end - self.start)

    def ticks(self, most: int, finest: float = 1) -> list[float]:
        """Round numbers within the range, at least `finest` apart."""
        least = max((self.high - self.low) / most, finest)
        power = 10.0 ** math.floor(math.log10(least))
        step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least)
        return [count * step for count in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)]


class Point(NamedTuple):
    steps: float
    value: float
    low: float  # of its interval
    high: float
    title: str = ""  # a point that has one gets a dot


def whisker(value: float, interval: tuple[float, float], span: tuple[float, float], level: float) -> Element:
    """A value and its interval on a line that covers `span`, with a mark at `level`."""
    x = Scale(*span, 6, 174)
    return _svg(
        (180, 16),
        "the value and its 95% interval",
        tag("line", x1=x.start, x2=x.end, y1=8, y2=8, class_="grid"),
        tag("line", x1=x(level), x2=x(level), y1=0, y2=16, class_="level"),
        tag("line", x1=x(interval[0]), x2=x(interval[1]), y1=8, y2=8, class_="interval"),
        tag("circle", cx=x(value), cy=8, r=3.5, class_="series-0"),
    )


def margin_histogram(margins: Mapping[float, int], reach: float) -> Element:
    """How many games ended with each lead, from `-reach` to `reach`. No bar mixes leads with deficits."""
    width = max(math.ceil(reach / _MOST_BARS_A_SIDE), 1)
    bars: Counter[int] = Counter()
    for margin, count in margins.items():
        bars[int(math.copysign(math.ceil(abs(margin) / width), margin))] += count
    edge = (math.ceil(reach / width) + 0.5) * width
    x, y = Scale(-edge, edge, 40, 436), Scale(0, max(bars.values()), 130, 10)
    marks = _grid(x, y, most_across=8, most_up=4)
    for bar, count in sorted(bars.items()):
        left, right = x((bar - 0.5) * width), x((bar + 0.5) * width)
        side = "ahead" if bar > 0 else "behind" if bar < 0 else "even"
        box = {"x": left + 0.5, "y": y(count), "width": right - left - 1, "height": y.start - y(count)}
        marks.append(tag("rect", tag("title", f"{count:,} games"), class_=side, **box))
    return _svg((440, 152), "games by their lead in points", *marks)


def training_curves(ratings: Sequence[Rating]) -> Element:
    """Elo against steps for each run, in its 95% band. Other players within sight are level lines."""
    runs: defaultdict[str, list[tuple[int, Rating]]] = defaultdict(list)
    for rating in sorted(ratings, key=lambda rating: rating.steps or 0):
        if rating.run is not None:
            runs[rating.run].append((rating.steps or 0, rating))
    heights = [end for rating in ratings if rating.run is not None for end in rating.interval]
    low, high = min(heights), max(heights)
    sight = max(high - low, _LEAST_SIGHT)  # a player that is further off would flatten the curves
    rivals = [rating for rating in ratings if rating.run is None and low - sight <= rating.elo <= high + sight]
    heights += [rival.elo for rival in rivals]
    bottom = max(330, _LABEL_HEIGHT * (len(rivals) + len(runs) + 1))
    x = Scale(0, max(rating.steps or 0 for rating in ratings), 52, 730)
    y = Scale(min(heights) - 20, max(heights) + 20, bottom, 12)
    marks, labels = _grid(x, y, most_across=8, most_up=8), []
    for rival in rivals:
        marks.append(tag("line", x1=x.start, x2=x.end, y1=y(rival.elo), y2=y(rival.elo), class_="level"))
        labels.append((y(rival.elo), rival.name, "rival"))
    for number, (run, points) in enumerate(runs.items()):
        series = _series(number)
        curve = [Point(steps, each.elo, *each.interval, f"{each.name}: {each.elo:.0f}") for steps, each in points]
        marks.append(tag("g", *_curve(curve, x, y), class_=series))
        labels.append((y(points[-1][1].elo), run, series))
    marks += _spread_labels(labels, x.end + 10, y)
    marks.append(tag("text", "training steps", x=(x.start + x.end) / 2, y=bottom + 36, text_anchor="middle"))
    return _svg((920, bottom + 42), "Elo against training steps", *marks)


def mean_curves(curves: Mapping[int, Sequence[Point]], description: str) -> Element:
    """Curves against steps, each in its band. They go by their numbers in a `legend`."""
    points = [point for curve in curves.values() for point in curve]
    low, high = min(point.low for point in points), max(point.high for point in points)
    room = (high - low) / 20 or abs(high) / 20 or 1
    x, y = Scale(0, max(point.steps for point in points), 56, 420), Scale(low - room, high + room, 200, 10)
    marks = _grid(x, y, most_across=5, most_up=5, finest_up=room / 10)
    marks += [tag("g", *_curve(curve, x, y), class_=_series(number)) for number, curve in curves.items()]
    return _svg((440, 224), description, *marks)


def legend(names: Sequence[str]) -> Element:
    swatches = (_svg((16, 12), "", tag("circle", cx=6, cy=6, r=5, class_=_series(n))) for n in range(len(names)))
    return tag("ul", *(tag("li", *entry) for entry in zip(swatches, names, strict=True)), class_="legend")


def _series(number: int) -> str:
    return f"series-{number % _SERIES_COLOURS}"


def _curve(points: Sequence[Point], x: Scale, y: Scale) -> list[Element]:
    def path(heights: Sequence[float]) -> list[str]:
        return [f"{x(point.steps):.1f},{y(height):.1f}" for point, height in zip(points, heights, strict=True)]

    _, values, lows, highs, _ = zip(*points, strict=True)
    return [
        tag("polygon", points=" ".join(path(lows) + path(highs)[::-1])),
        tag("polyline", points=" ".join(path(values))),
        *(
            tag("circle", tag("title", each.title), cx=x(each.steps), cy=y(each.value), r=3.5)
            for each in points
            if each.title
        ),
    ]


def _spread_labels(labels: Sequence[tuple[float, str, str]], left: float, y: Scale) -> list[Element]:
    """Each label at its own height, or as near as it can be without covering another."""
    marks, free = [], y.end
    for number, (height, text, style) in enumerate(sorted(labels)):
        place = min(max(height, free), y.start - _LABEL_HEIGHT * (len(labels) - 1 - number))
        short = text if len(text) <= _LABEL_LETTERS else "…" + text[1 - _LABEL_LETTERS :]
        marks.append(tag("text", short, x=left, y=place + 4, class_=style))
        free = place + _LABEL_HEIGHT
    return marks


def _grid(x: Scale, y: Scale, most_across: int, most_up: int, finest_up: float = 1) -> list[Element]:
    marks = [tag("line", x1=x.start, x2=x.end, y1=y.start, y2=y.start, class_="grid")]
    for tick in y.ticks(most_up, finest_up):
        marks.append(tag("line", x1=x.start, x2=x.end, y1=y(tick), y2=y(tick), class_="grid"))
        marks.append(tag("text", _brief(tick), x=x.start - 6, y=y(tick) + 4, text_anchor="end"))
    marks += [tag("text", _brief(at), x=x(at), y=y.start + 17, text_anchor="middle") for at in x.ticks(most_across)]
    return marks


def _brief(number: float) -> str:
    if abs(number) >= 10**6:
        return f"{number / 10**6:g}M"
    return f"{number / 10**3:g}k" if abs(number) >= 10**4 else f"{number:.6g}"


def _svg(size: tuple[int, int], description: str, *marks: Element) -> Element:
    return tag("svg", *marks, viewBox="0 0 {} {}".format(*size), width=size[0], role="img", aria_label=description)
