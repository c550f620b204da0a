"""Where values fall along a chart, in percent, so that a chart stretches and its text does not."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

MARGIN = 0.04
MOST_STEPS = 7
ROOM = 28  # letters of labels, across a phone
SUFFIXES = ("", "k", "M", "B", "T")
FINEST = 1e-9  # of the values' size; a narrower span is rounding error


@dataclass(frozen=True)
class Axis:
    """A linear scale from `start`, at 0%, to `end`, at 100%.

    >>> axis = Axis(0, 50)
    >>> axis.at(10), [label for _, label in axis.ticks()]
    (20.0, ['0', '10', '20', '30', '40', '50'])
    """

    start: float
    end: float

    @classmethod
    def around(cls, *groups: Iterable[float]) -> Self:
        """Wide enough for every finite value, with a margin."""
        finite = [float(value) for group in groups for value in group if math.isfinite(value)]
        low, high = min(finite, default=0.0), max(finite, default=1.0)
        size = max(abs(low), abs(high))
        margin = MARGIN * (high - low if high - low > FINEST * size else size or 1)
        return cls(low - margin, high + margin)

    def flipped(self) -> "Axis":
        return Axis(self.end, self.start)

    def at(self, value: float) -> float:
        return round(100 * (float(value) - self.start) / (self.end - self.start), 2) + 0.0

    def ticks(self) -> list[tuple[float, str]]:
        """Round values and their labels, which have just the digits that tell them apart."""
        low, high = sorted((self.start, self.end))
        least = (high - low) / MOST_STEPS
        power = 10.0 ** math.floor(math.log10(least))
        step = next(size * power for size in (1, 2, 5, 10) if size * power >= least * (1 - FINEST))
        values = [step * k for k in range(math.ceil(low / step), math.floor(high / step) + 1)]
        ticks = [(value, _label(value, step, max(-low, high))) for value in values]
        crowded = len(ticks) > 2 and sum(len(label) for _, label in ticks) > ROOM
        return ticks[::2] if crowded else ticks


def _label(value: float, step: float, largest: float) -> str:
    last, first = (math.floor(math.log10(size) + FINEST) for size in (step, max(step, largest)))
    if value == 0:
        return "0"
    if last < -5 or first >= 15:
        return f"{value:.{first - last + 1}g}"
    thousands = first // 3 if last >= 4 else 0
    return f"{value / 1000**thousands:,.{max(0, 3 * thousands - last)}f}{SUFFIXES[thousands]}"
