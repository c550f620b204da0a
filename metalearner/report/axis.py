"""Where values fall along a chart, in percent, so that a chart stretches and its text does not."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

MARGIN = 0.04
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

    def ticks(self, most: int = 6) -> list[tuple[float, str]]:
        """Round values and their labels, which have just the digits that tell them apart."""
        low, high = sorted((self.start, self.end))
        least = (high - low) / (most - 1)
        power = 10.0 ** math.floor(math.log10(least))
        step = next(size * power for size in (1, 2, 5, 10) if size * power >= least * (1 - FINEST))
        values = [step * k for k in range(math.ceil(low / step), math.floor(high / step) + 1)]
        last, first = (math.floor(math.log10(x) + FINEST) for x in (step, max(-low, high, step)))
        form = f",.{max(0, -last)}f" if last > -6 and first < 7 else f".{first - last + 1}g"
        return [(value, format(value, form)) for value in values]
