"""An ordinal scale of severity: named classes, each up to a percentage."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from workbench.domain.errors import UserError
from workbench.domain.i18n import tr


@dataclass(frozen=True)
class Scale:
    """A class holds what is above the limit before it, up to and including its own."""

    names: tuple[str, ...]
    limits: tuple[float, ...]
    """In percent, rising from 0 to 100, so the first class is for exactly 0.

    The last two may both be 100. The last class is then for exactly 100.
    """

    @classmethod
    def parse(cls, rows: Sequence[tuple[str, str]]) -> "Scale":
        """From each class's name and upper limit as they are typed, such as “2,5 %”."""
        limits = []
        for name, limit in rows:
            try:
                limits.append(float(limit.replace(",", ".").strip().removesuffix("%")))
            except ValueError as error:
                raise UserError(
                    tr(
                        "The upper limit of “{name}” is no number; give a percentage.",
                        name=name or limit,
                    )
                ) from error
        scale = cls(tuple(name.strip() for name, _ in rows), tuple(limits))
        scale.check()
        return scale

    def position(self, percent: float) -> int:
        """Of the class that holds this percentage."""
        return len(self.limits) - 1 if percent >= 100 else bisect_left(self.limits, percent)

    def name_of(self, percent: float) -> str:
        return self.names[self.position(percent)]

    def bounds(self, position: int) -> tuple[float, float]:
        return self.limits[max(position - 1, 0)], self.limits[position]

    def midpoint(self, position: int) -> float:
        """The percentage that stands for a class in means and in concordance."""
        return sum(self.bounds(position)) / 2

    def find(self, name: str) -> int | None:
        """The position of the class of this name, whatever its letter case and outer spaces."""
        keys = [_key(each) for each in self.names]
        return keys.index(_key(name)) if _key(name) in keys else None

    def check(self) -> None:
        """Raises a `UserError` that says what is wrong with the scale, if anything is."""
        if len(self.names) != len(self.limits) or not all(map(_key, self.names)):
            raise UserError(tr("Each class needs a name and an upper limit; fill in both."))
        for position, name in enumerate(self.names):
            if self.find(name) != position:
                raise UserError(tr("Two classes are named “{name}”; rename one.", name=name))
        if not self.limits or self.limits[0] != 0:
            raise UserError(tr("The first class is for no disease; give it the upper limit 0."))
        if self.limits[-1] != 100:
            raise UserError(tr("The last class must reach 100%; give it the upper limit 100."))
        rising = self.limits[:-1] if self.limits[-2] == 100 else self.limits
        for name, (lower, upper) in zip(self.names[1:], pairwise(rising), strict=False):
            if not lower < upper:
                raise UserError(
                    tr(
                        "The upper limit of “{name}” is not above the one before it; "
                        "list the classes from least to most disease.",
                        name=name,
                    )
                )


def _key(name: str) -> str:
    return name.strip().casefold()


def _numbered(first: int, *limits: float) -> Scale:
    return Scale(tuple(str(first + n) for n in range(len(limits))), tuple(map(float, limits)))


PRESETS = {
    "0-5": _numbered(0, 0, 5, 10, 25, 50, 100),
    "horsfall-barratt": _numbered(1, 0, 3, 6, 12, 25, 50, 75, 88, 94, 97, 100, 100),
}
"""Starting points, by id."""
PRESET_TITLES = {"0-5": tr("0 to 5"), "horsfall-barratt": tr("Horsfall-Barratt")}
