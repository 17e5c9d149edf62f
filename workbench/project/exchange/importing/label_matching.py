"""Hands each label file to the formats, and matches the labels that they read to photos."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from workbench.api.format import MISSHAPEN, Format, Labels, Reading
from workbench.api.label_files import BadLabels, Fault, LabelFile, cause_of, fault_message
from workbench.api.layout import parts_of, split_named
from workbench.domain.i18n import tr, tr_n
from workbench.imaging.files import is_photo
from workbench.project.exchange.importing import pairing
from workbench.project.exchange.importing.imported_split import Declared
from workbench.project.exchange.importing.problems import Problem
from workbench.project.exchange.importing.sources import ImportSource

_OTHER_COPY = Fault(
    tr(
        "The file and its photo differ by Roboflow's ending to the name, and Roboflow may have "
        "flipped or cropped its copy, so the boxes need a look."
    ),
    cause="other-copy",
)
_UNKNOWN_FORMAT = Fault(
    tr("The file is not in a label format that can be read here."), cause="unknown-format"
)
_LACKS_PARTS = Fault(tr("The file lacks parts that its format needs."), cause="lacks-parts")
_DATA_SUFFIXES = (".json", ".xml", ".csv", ".tsv")
"""Any other file that no format knows may be a mere note, unless it is named after a photo."""


@dataclass(frozen=True)
class LabelMatch:
    """One file's labels for one photo."""

    file: PurePosixPath
    labels: Labels
    closeness: tuple[int, ...]


class LabelReader:
    def __init__(
        self, source: ImportSource, new: Sequence[PurePosixPath], known: Sequence[PurePosixPath]
    ) -> None:
        self._nearby = source.nearby
        self._names = new, known
        self._indexes = pairing.Index(new), pairing.Index(known)
        self.new: dict[PurePosixPath, list[LabelMatch]] = defaultdict(list)
        """The labels that match each of the photos being imported."""
        self.known: dict[int, list[LabelMatch]] = defaultdict(list)
        """Likewise for the project's photos, by their position in `known`."""
        self.embedded: dict[PurePosixPath, Callable[[], bytes]] = {}
        """Photos that exist only inside their label files."""
        self.formats: Counter[Format] = Counter()
        """How many photos each has labelled."""
        self.declared: list[Declared] = []
        self.listed: dict[str, None] = {}
        """The names in the class lists, in their order."""
        self.problems: dict[Problem, None] = {}
        """Each once, in their order."""

    def read(self, file: LabelFile, formats: Sequence[Format]) -> None:
        """Every real reader gets its turn, also after another's failure, and then the fallbacks."""
        suffix = file.name.suffix.lower()
        faults: list[Fault] = []
        for format in sorted(formats, key=lambda format: format.is_fallback):
            if suffix not in format.suffixes or (format.is_fallback and faults):
                continue
            try:
                if reading := format.read(file):
                    self.add_reading(file.name, format, reading)
                    return
            except BadLabels as error:
                faults.append(error.fault)
            except MISSHAPEN:
                faults.append(_LACKS_PARTS)
        fault = faults[0] if faults else _UNKNOWN_FORMAT
        has_photo = self._match_to_photo(file.name, Labels(beside=True, faults=[fault]))
        if not has_photo and (faults or suffix in _DATA_SUFFIXES):
            self._report(file.name, fault)

    def keep_closest_matches(self) -> None:
        """Keep each photo's closest matches, the one with the most shapes first.

        Masks come after the others, and take the place of those that have no boxes.
        """
        for name, matches in list(self.new.items()):
            self.new[name] = self._keep_closest(name, matches)
        for position, matches in self.known.items():
            self.known[position] = self._keep_closest(self._names[1][position], matches)

    def _keep_closest(self, name: PurePosixPath, matches: Sequence[LabelMatch]) -> list[LabelMatch]:
        masks = self._closest(name, [each for each in matches if each.labels.is_mask])
        others = [each for each in matches if not (each.labels.adds or each.labels.is_mask)]
        kept = self._closest(name, others)
        if masks and not any(each.labels.shapes or each.labels.faults for each in kept):
            kept = []
        return kept + masks + [each for each in matches if each.labels.adds]

    def _closest(self, name: PurePosixPath, matches: Sequence[LabelMatch]) -> list[LabelMatch]:
        ranked = sorted(
            matches,
            key=lambda label_match: (label_match.closeness, len(label_match.labels.shapes)),
            reverse=True,
        )
        kept = [
            label_match for label_match in ranked if label_match.closeness == ranked[0].closeness
        ]
        for label_match in ranked[len(kept) :]:
            if not self._use_embedded_photo(label_match.file, label_match.labels):
                problem = tr(
                    "The file was not used, as {photo} has its labels in {other}.",
                    photo=name,
                    other=ranked[0].file,
                )
                self._report(label_match.file, Fault(problem, cause="outranked"))
        return kept

    def add_reading(self, file: PurePosixPath, format: Format, reading: Reading) -> None:
        unmatched = [labels for labels in reading.labels if not self._match_to_photo(file, labels)]
        taken = len(reading.labels) - len(unmatched)
        if taken and not reading.labels[0].adds:
            self.formats[format] += taken
        if taken or not reading.labels:
            self.listed |= dict.fromkeys(reading.classes)
            self.declared += [(file, written, split) for written, split in reading.splits]
        for other, fault in reading.depends_on if taken or file not in self._nearby else ():
            self._add_problem(other, fault)
        for problem in reading.problems:
            if taken or file not in self._nearby or self._is_named_after_a_photo(file):
                self._add_problem(file, problem)
        if len(unmatched) > 1:
            problem = tr_n(
                "The file has {format} labels for {count} photo that is not here, such as {photo}.",
                "The file has {format} labels for {count} photos that are not here, such as "
                "{photo}.",
                len(unmatched),
                format=format.title,
                photo=unmatched[0].photo,
            )
            self._report(file, Fault(problem, cause="photos-missing"))
        elif unmatched and (
            unmatched[0].shapes or not split_named(file.stem)
        ):  # val.txt may list none.
            problem = tr(
                "The file has labels, but no photo {photo} is here.",
                photo=unmatched[0].photo or file.stem,
            )
            self._report(file, Fault(problem, cause="photo-missing"))

    def _match_to_photo(self, file: PurePosixPath, labels: Labels) -> bool:
        """Whether the labels have found their photo, or have been reported as ambiguous."""
        # Of nearby files, only the chosen photos' labels were asked for.
        indexes = self._indexes[:1] if file in self._nearby else self._indexes
        try:
            found = pairing.find(indexes, labels, file)
        except BadLabels as error:
            if not self._use_embedded_photo(file, labels):
                self._report(file, error.fault)
            return True
        if found is None:
            return self._use_embedded_photo(file, labels)
        index, match = found
        if match.other_copy:
            labels = replace(labels, faults=[*labels.faults, _OTHER_COPY])
        matches = self.known[match.photo] if index else self.new[self._names[0][match.photo]]
        matches.append(LabelMatch(file, labels, match.closeness))
        return True

    def _use_embedded_photo(self, file: PurePosixPath, labels: Labels) -> bool:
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

    def _report(self, file: PurePosixPath, fault: str) -> None:
        if file not in self._nearby:
            self._add_problem(file, fault)

    def _add_problem(self, file: PurePosixPath, fault: str) -> None:
        self.problems[Problem(str(file), fault_message(file, fault), cause_of(fault))] = None
