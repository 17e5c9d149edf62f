"""Reads the label files and works out what an import would do, without changing the project."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from sqlalchemy import select

from workbench.api import discovery
from workbench.api.format import MISSHAPEN, Format, Labels, Reading, side_named
from workbench.api.label_files import BadLabels, LabelFile
from workbench.domain.errors import UserError
from workbench.domain.photo import Split
from workbench.domain.progress import Progress, unwatched
from workbench.domain.words import and_more, counted
from workbench.imaging.files import is_photo
from workbench.project import classes
from workbench.project.folder import Project
from workbench.project.importing import sides
from workbench.project.importing.pairing import Index
from workbench.project.importing.sources import Gathered
from workbench.project.photos import sort_key
from workbench_db.tables import photos

_NOT_READ = (
    (".zip .7z .rar .tar .gz", "an archive inside an import is not opened; unpack it first"),
    (".dng .cr2 .cr3 .nef .arw .orf .raf .rw2", "raw photos are not read; save them as JPEG"),
    (".mp4 .mov .avi .mkv", "videos are not imported; save frames from them as JPEG"),
)


@dataclass(frozen=True)
class Claim:
    """One file's labels for one photo."""

    file: PurePosixPath
    labels: Labels
    closeness: tuple[int, ...]


@dataclass(frozen=True)
class Arrival:
    name: PurePosixPath
    claims: Sequence[Claim]
    split: Split | None
    unfinished: bool = False
    known_hash: str | None = None
    """Set where only labels arrive, for a photo that the project has."""


@dataclass
class Plan:
    source: Gathered
    arrivals: list[Arrival] = field(default_factory=list)
    formats: Counter[str] = field(default_factory=Counter)
    classes: dict[str, str] = field(default_factory=dict)
    """Each class's name by its key, in the order of the source."""
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def labels(self) -> Iterator[Labels]:
        return (arrival.claims[0].labels for arrival in self.arrivals if arrival.claims)

    def boxes_by_class(self) -> Counter[str]:
        return Counter(classes.key(s.class_name) for each in self.labels() for s in each.shapes)

    def only_listed(self) -> int:
        """Photos that are either healthy or were never labelled."""
        return sum(each.only_listed and not (each.shapes or each.faults) for each in self.labels())


def make(project: Project, source: Gathered, progress: Progress = unwatched) -> Plan:
    formats = discovery.formats()
    masks = {name for format in formats.loaded.values() for name in format.not_photos}
    names = [n for n in source.contents if is_photo(n) and not masks.intersection(n.parts)]
    names.sort(key=lambda name: sort_key(str(name)))
    with project.reading() as db:
        known = db.execute(select(photos.c.name, photos.c.hash).where(~photos.c.removed)).all()
    plan = Plan(source, problems=[*formats.broken, *source.problems])
    reader = _Reader(plan, names, [PurePosixPath(name) for name, _ in known])

    folder = source.folder
    plan.problems += _passed_over(source)
    suffixes = {suffix for format in formats.loaded.values() for suffix in format.suffixes}
    for done, file in enumerate(folder.files(*suffixes)):
        progress(done / (len(source.contents) - len(names)), "Reading labels")
        reader.read(file, list(formats.loaded.values()))

    splits = sides.of_photos(folder, names, reader.new, reader.declared)
    unfinished = sides.unfinished(folder, reader.new)
    for position, name in enumerate(names):
        arrival = reader.arrival(position, name, splits[position])
        plan.arrivals.append(replace(arrival, unfinished=position in unfinished))
    for position, (name, digest) in enumerate(known, len(names)):
        if position in reader.claims:
            arrival = reader.arrival(position, PurePosixPath(name), None)
            plan.arrivals.append(replace(arrival, known_hash=digest))
    if not plan.arrivals and not plan.problems:
        raise UserError(
            "There are no photos or labels there; choose JPEG, PNG, HEIC, WebP or TIFF files."
        )

    used = [shape.class_name for labels in plan.labels() for shape in labels.shapes]
    for named in (*reader.listed, *sorted(set(used), key=sort_key)) if reader.claims else ():
        if classes.key(named):
            plan.classes.setdefault(classes.key(named), classes.tidy(named))
    return plan


def _passed_over(source: Gathered) -> Iterator[str]:
    for suffixes, why in _NOT_READ:
        found = [
            n
            for n in source.contents
            if n.suffix.lower() in suffixes.split() and n not in source.nearby
        ]
        if found:
            yield f"{found[0]}{and_more(len(found))}: {why}."


class _Reader:
    """Hands each file to the formats, and files what they find under its photo."""

    def __init__(
        self, plan: Plan, new: Sequence[PurePosixPath], known: Sequence[PurePosixPath]
    ) -> None:
        self.plan = plan
        self.new = Index(new)
        self._indexes = ((0, self.new), (len(new), Index(known)))
        self.claims: dict[int, list[Claim]] = defaultdict(list)
        self.declared: list[sides.Declared] = []
        self.listed: list[str] = []

    def read(self, file: LabelFile, formats: Sequence[Format]) -> None:
        try:
            for format in formats:
                if file.name.suffix.lower() in format.suffixes and (reading := format.read(file)):
                    self._take(file.name, format, reading)
                    return
            fault = "is not in a label format that can be read here"
            if file.name.suffix.lower() not in (".json", ".xml", ".csv"):
                self._claim(file.name, Labels(beside=True, faults=[fault]))  # Else it is a note.
                return
        except BadLabels as error:
            fault = str(error)
        except MISSHAPEN:
            fault = "lacks parts that its format needs"
        if not self._claim(file.name, Labels(beside=True, faults=[fault])):
            self._report(file.name, fault)

    def arrival(self, position: int, name: PurePosixPath, split: Split | None) -> Arrival:
        found = [claim for claim in self.claims.get(position, ()) if not claim.labels.adds]
        found.sort(key=lambda claim: (claim.closeness, len(claim.labels.shapes)), reverse=True)
        claims = [claim for claim in found if claim.closeness == found[0].closeness]
        for claim in found[len(claims) :]:
            self._report(claim.file, f"was not used, as {name} has its labels in {found[0].file}")
        if claims:
            file, labels = claims[0].file, claims[0].labels
            by_file = None if labels.beside else side_named(file.stem)
            split = labels.split or split or by_file or sides.of_path(file)
        claims += [claim for claim in self.claims.get(position, ()) if claim.labels.adds]
        return Arrival(name, claims, split)

    def _take(self, file: PurePosixPath, format: Format, reading: Reading) -> None:
        lost = [labels for labels in reading.labels if not self._claim(file, labels)]
        taken = len(reading.labels) - len(lost)
        if taken and not reading.labels[0].adds:
            self.plan.formats[format.title] += taken
        if taken or not reading.labels:
            self.listed += reading.classes
            self.declared += [(file, written, side) for written, side in reading.splits]
        for problem in reading.problems:
            self._report(file, problem)
        if len(lost) > 1 and not taken:
            count, first = counted(len(lost), "photo"), lost[0].photo
            self._report(
                file, f"has {format.title} labels for {count} that are not here, such as {first}"
            )
            return
        for labels in lost:
            if labels.shapes or not side_named(file.stem):  # An empty val.txt is a list of none.
                self._report(file, f"has labels, but no photo {labels.photo or file.stem} is here")

    def _claim(self, file: PurePosixPath, labels: Labels) -> bool:
        """Whether the labels have found their photo, or have been reported as ambiguous."""
        try:
            for offset, index in self._indexes:
                if match := index.find(labels, file):
                    self.claims[offset + match.photo].append(Claim(file, labels, match.closeness))
                    return True
                if file in self.plan.source.nearby:
                    break  # Only the chosen photos' labels were asked for.
        except BadLabels as error:
            self._report(file, str(error))
            return True
        return False

    def _report(self, file: PurePosixPath, problem: str) -> None:
        if file not in self.plan.source.nearby:
            self.plan.problems.append(f"{file} {problem}.")
