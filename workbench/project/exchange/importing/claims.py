"""Hands each label file to the formats, and files what they find under its photo."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from workbench.api.format import MISSHAPEN, Format, Labels, Reading
from workbench.api.label_files import BadLabels, LabelFile, cause_of
from workbench.api.layout import parts_of, split_named
from workbench.domain.words import counted
from workbench.imaging.files import is_photo
from workbench.project.exchange.importing import pairing
from workbench.project.exchange.importing.imported_split import Declared
from workbench.project.exchange.importing.problems import Problem
from workbench.project.exchange.importing.sources import ImportSource

_OTHER_COPY = (
    "and its photo differ by Roboflow's ending to the name, and Roboflow may have flipped or "
    "cropped its copy, so the boxes need a look"
)


@dataclass(frozen=True)
class LabelMatch:
    """One file's labels for one photo."""

    file: PurePosixPath
    labels: Labels
    closeness: tuple[int, ...]


class Reader:
    def __init__(
        self, source: ImportSource, new: Sequence[PurePosixPath], known: Sequence[PurePosixPath]
    ) -> None:
        self._nearby = source.nearby
        self._names = new, known
        self._indexes = pairing.Index(new), pairing.Index(known)
        self.new: dict[PurePosixPath, list[LabelMatch]] = defaultdict(list)
        """The claims on each of the photos that arrive."""
        self.known: dict[int, list[LabelMatch]] = defaultdict(list)
        """Those on the project's photos, by their position in `known`."""
        self.embedded: dict[PurePosixPath, Callable[[], bytes]] = {}
        """Photos that exist only inside their label files."""
        self.formats: Counter[str] = Counter()
        self.declared: list[Declared] = []
        self.listed: dict[str, None] = {}
        """The names in the class lists, in their order."""
        self.problems: dict[Problem, None] = {}
        """Each once, in their order."""

    def read(self, file: LabelFile, formats: Sequence[Format]) -> None:
        try:
            for format in formats:
                if file.name.suffix.lower() in format.suffixes and (reading := format.read(file)):
                    self._take(file.name, format, reading)
                    return
            fault = "is not in a label format that can be read here"
            if file.name.suffix.lower() not in (".json", ".xml", ".csv", ".tsv"):
                self._claim(file.name, Labels(beside=True, faults=[fault]))  # Else it is a note.
                return
        except BadLabels as error:
            fault = error.fault
        except MISSHAPEN:
            fault = "lacks parts that its format needs"
        if not self._claim(file.name, Labels(beside=True, faults=[fault])):
            self._report(file.name, fault)

    def settle(self) -> None:
        """Keep each photo's closest claims, the one with the most shapes first."""
        for name, claims in list(self.new.items()):
            self.new[name] = self._closest(name, claims)
        for position, claims in self.known.items():
            self.known[position] = self._closest(self._names[1][position], claims)

    def _closest(self, name: PurePosixPath, claims: Sequence[LabelMatch]) -> list[LabelMatch]:
        found = [claim for claim in claims if not claim.labels.adds]
        found.sort(key=lambda claim: (claim.closeness, len(claim.labels.shapes)), reverse=True)
        kept = [claim for claim in found if claim.closeness == found[0].closeness]
        for claim in found[len(kept) :]:
            if not self._unpack(claim.file, claim.labels):
                fault = f"was not used, as {name} has its labels in {found[0].file}"
                self._report(claim.file, fault, cause="outranked")
        return kept + [claim for claim in claims if claim.labels.adds]

    def _take(self, file: PurePosixPath, format: Format, reading: Reading) -> None:
        lost = [labels for labels in reading.labels if not self._claim(file, labels)]
        taken = len(reading.labels) - len(lost)
        if taken and not reading.labels[0].adds:
            self.formats[format.title] += taken
        if taken or not reading.labels:
            self.listed |= dict.fromkeys(reading.classes)
            self.declared += [(file, written, side) for written, side in reading.splits]
        for other, fault in reading.depends_on if taken or file not in self._nearby else ():
            self._add_problem(other, fault)
        for problem in reading.problems:
            if taken or file not in self._nearby or self._is_named_after_a_photo(file):
                self._add_problem(file, problem)
        if len(lost) > 1:
            count, first = counted(len(lost), "photo"), lost[0].photo
            fault = f"has {format.title} labels for {count} that are not here, such as {first}"
            self._report(file, fault, cause="no photos")
        elif lost and (lost[0].shapes or not split_named(file.stem)):  # val.txt may list none.
            fault = f"has labels, but no photo {lost[0].photo or file.stem} is here"
            self._report(file, fault, cause="no photo")

    def _claim(self, file: PurePosixPath, labels: Labels) -> bool:
        """Whether the labels have found their photo, or have been reported as ambiguous."""
        # Of nearby files, only the chosen photos' labels were asked for.
        indexes = self._indexes[:1] if file in self._nearby else self._indexes
        try:
            found = pairing.find(indexes, labels, file)
        except BadLabels as error:
            if not self._unpack(file, labels):
                self._report(file, error.fault)
            return True
        if found is None:
            return self._unpack(file, labels)
        index, match = found
        if match.other_copy:
            labels = replace(labels, faults=[*labels.faults, _OTHER_COPY])
        claims = self.known[match.photo] if index else self.new[self._names[0][match.photo]]
        claims.append(LabelMatch(file, labels, match.closeness))
        return True

    def _unpack(self, file: PurePosixPath, labels: Labels) -> bool:
        """Take the photo from inside the label file, if it holds one."""
        if labels.embedded is None or file in self._nearby:
            return False
        written = PurePosixPath(*parts_of(labels.photo))
        name = file.with_suffix(written.suffix if is_photo(written) else ".jpg")
        if name in self.new:
            return False
        self.embedded[name] = labels.embedded
        self.new[name] = [LabelMatch(file, labels, ())]
        return True

    def _is_named_after_a_photo(self, file: PurePosixPath) -> bool:
        with suppress(BadLabels):
            return self._indexes[0].find(Labels(beside=True), file) is not None
        return True

    def _report(self, file: PurePosixPath, fault: str, *, cause: str = "") -> None:
        if file not in self._nearby:
            self._add_problem(file, fault, cause=cause)

    def _add_problem(self, file: PurePosixPath, fault: str, *, cause: str = "") -> None:
        self.problems[Problem(str(file), f"{file} {fault}.", cause or cause_of(fault))] = None
