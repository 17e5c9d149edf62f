"""Running a model file on many photos and videos."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property, partial
from pathlib import Path

from workbench.agronomy.season import Season
from workbench.agronomy.severity import PhotoSeverity
from workbench.agronomy.survey import Flag, Photos, Survey, SurveyedPhoto
from workbench.domain.boxes import Boxes
from workbench.domain.errors import UserError, error_message
from workbench.domain.i18n import tr, tr_n
from workbench.domain.manifest import replacing_results
from workbench.domain.parallel import THREADS, prefetch
from workbench.domain.progress import Progress, no_progress
from workbench.domain.scale import Scale
from workbench.imaging.problems import FileProblem
from workbench.inference import outputs, severity_outputs
from workbench.inference.card import ModelCard
from workbench.inference.model_file import ModelFile
from workbench.inference.older_record import record_in
from workbench.inference.predictor import DISK_FULL, PhotoDetections, Places, Predictor
from workbench.inference.result_recognition import recognise_results
from workbench.inference.results import Origin, Results
from workbench.inference.screening import Bursts
from workbench.inference.sources import is_video, named_files, source_names, title_of_names

ReportWriter = Callable[[Results, Path], None]
"""Writes the report's files into a folder."""
_TableWriter = Callable[[str, Boxes, PhotoSeverity | None], None]


@dataclass(frozen=True)
class Options:
    confidence: float | None = None
    """One threshold for all classes, in place of the model file's."""
    marked: bool = False
    """Whether to write the photos and videos with their boxes."""
    places: Places = field(default_factory=dict)
    report: ReportWriter | None = None
    scale: Scale | None = None
    """Severities are also given in its classes."""
    keep_unfamiliar: bool = False
    day: date | None = None
    """For the photos that have no date."""


@dataclass
class Summary:
    model: str
    """The model file's name."""
    sources: tuple[str, ...]
    """The names of the folders and files that were given."""
    card: ModelCard
    confidence: float
    """The one that was asked for, or else the model file's pooled threshold."""
    out: Path
    examined: list[PhotoDetections] = field(default_factory=list)
    """Without exact copies, which `photos` counts too."""
    photos: int = 0
    frames: int = 0
    detections: int = 0
    problems: list[FileProblem | str] = field(default_factory=list)
    """`str` gives each one's sentence. An older stored survey has the sentences themselves."""
    by_class: bool = False
    """Whether the model file's thresholds for each class held, and not `confidence`."""
    keeps_unfamiliar: bool = False

    @cached_property
    def survey(self) -> Survey:
        return survey_of(
            self.card,
            [each.photo for each in self.examined],
            confidence=None if self.by_class else self.confidence,
            keeps_unfamiliar=self.keeps_unfamiliar,
        )

    def results(self, scale: Scale | None = None) -> Results:
        origin = Origin(
            title=title_of_names(self.sources),
            model=self.model,
            card=self.card,
            confidence=None if self.by_class else self.confidence,
            frames=self.frames,
            problems=self.problems,
        )
        return Results(
            season=Season.of([self.survey]),
            origins=[origin],
            detections=lambda at: self.examined[at[1]],
            scale=scale,
        )

    def __str__(self) -> str:
        counts = {
            "detections": tr_n("{count} detection", "{count} detections", self.detections),
            "photos": tr_n("{count} photo", "{count} photos", self.photos),
            "frames": tr_n("{count} frame", "{count} frames", self.frames),
        }
        if self.photos and self.frames:
            sentences = [tr("{detections} in {photos} and {frames}.", **counts)]
        elif self.frames:
            sentences = [tr("{detections} in {frames}.", **counts)]
        else:
            sentences = [tr("{detections} in {photos}.", **counts)]
        if copies := self.photos - len(self.examined):
            sentences.append(
                tr_n(
                    "The survey leaves out exact copies: {count} photo.",
                    "The survey leaves out exact copies: {count} photos.",
                    copies,
                )
            )
        if self.frames:
            sentences.append(
                tr("Frames are not independent samples, so the survey leaves them out.")
            )
        return " ".join(sentences)


def survey_of(
    card: ModelCard,
    photos: Sequence[SurveyedPhoto],
    *,
    confidence: float | None,
    keeps_unfamiliar: bool,
) -> Survey:
    """The model's record holds only at the card's own thresholds."""
    holds = confidence is None or {confidence} == set(card.class_thresholds)
    return Survey(card.groups, Photos(photos), record_in(card) if holds else None, keeps_unfamiliar)


def detect(
    file: Path,
    sources: Sequence[Path],
    out: Path,
    options: Options = Options(),
    progress: Progress = no_progress,
    on_photo: Callable[[PhotoDetections], None] = lambda _: None,
) -> Summary:
    """`on_photo` gets each photo of the survey as it comes. A stop keeps the earlier results."""
    problems: list[FileProblem | str] = []
    named = named_files(sources, without=out / outputs.MARKED, on_problem=problems.append)
    suffixes = {name: ".mp4" if is_video(path) else ".jpg" for name, path in named.items()}
    model = ModelFile(file, one_core_per_photo=".mp4" in suffixes.values() or len(named) >= THREADS)
    if not named:
        nothing = tr("No photos were found; choose a folder with photos or videos.")
        raise UserError(str(problems[0]) if problems else nothing)
    confidence = model.card.threshold if options.confidence is None else options.confidence
    summary = Summary(
        model=file.name,
        sources=source_names(sources),
        card=model.card,
        confidence=confidence,
        out=out,
        problems=problems,
        by_class=options.confidence is None,
        keeps_unfamiliar=options.keep_unfamiliar,
    )
    marked = outputs.marked_names(suffixes) if options.marked else {}
    names = [*outputs.TABLES, *marked.values()]
    names += (outputs.REPORT, outputs.PDF) if options.report else ()
    names += severity_outputs.TABLES if model.card.segmented else ()
    with replacing_files(out, names) as staging:
        predictor = Predictor(
            model,
            confidence=options.confidence,
            places=options.places,
            marked={name: staging / path for name, path in marked.items()},
            scale=options.scale,
            day=options.day,
        )
        with _writing_tables(staging, model.card, options.scale) as write:
            _examine_all(
                named, predictor, summary, write=write, progress=progress, on_photo=on_photo
            )
        if not summary.photos + summary.frames:
            raise UserError(tr("Nothing could be read: {problem}", problem=summary.problems[0]))
        progress(1.0, tr("Saving the survey"))
        outputs.write_survey(staging, summary.survey)
        if options.report:
            options.report(summary.results(options.scale), staging)
    return summary


@contextmanager
def _writing_tables(out: Path, card: ModelCard, scale: Scale | None) -> Iterator[_TableWriter]:
    with ExitStack() as files:
        add_boxes = files.enter_context(outputs.writing_detections(out, card.classes))
        if card.segmented:
            add_severity = files.enter_context(severity_outputs.writing_severity(out, card, scale))

        def write(name: str, boxes: Boxes, severity: PhotoSeverity | None) -> None:
            add_boxes(name, boxes)
            if severity is not None:
                add_severity(name, severity)

        yield write


@contextmanager
def replacing_files(
    out: Path, names: Sequence[str], *, keep_earlier: bool = False
) -> Iterator[Path]:
    """Yields a folder for these results. They replace earlier ones, and no file of the user's."""
    recognise = partial(recognise_results, out, planned=names)
    try:
        with replacing_results(
            out, names, command="detect", recognise=recognise, keep_earlier=keep_earlier
        ) as staging:
            yield staging
    except OSError as error:
        if error.errno in DISK_FULL or isinstance(error, PermissionError):
            raise UserError(error_message(error)) from error
        raise UserError(
            tr(
                "The results cannot be written to {folder} ({detail}); choose another folder.",
                folder=out,
                detail=error.strerror,
            )
        ) from error


def _examine_all(
    named: Mapping[str, Path],
    predictor: Predictor,
    summary: Summary,
    *,
    write: _TableWriter,
    progress: Progress,
    on_photo: Callable[[PhotoDetections], None],
) -> None:
    """The photos, several at a time, and then the videos. Adds each to the summary."""
    videos = {name: path for name, path in named.items() if is_video(path)}
    photos = [(name, path) for name, path in named.items() if name not in videos]
    seen, bursts = set[str](), Bursts()
    with closing(prefetch(lambda pair: predictor.examine_photo(*pair), photos)) as results:
        for done, (examined, problems) in enumerate(results):
            progress(
                done / len(named),
                tr(
                    "Looking at photo {number} of {total}",
                    number=f"{done + 1:,}",
                    total=f"{len(photos):,}",
                ),
            )
            summary.problems += problems
            if examined is None:
                continue
            result, snapshot = examined
            write(result.photo.name, result.boxes, result.severity)
            summary.photos += 1
            summary.detections += len(result.boxes)
            if (photo := result.photo).digest in seen:
                continue
            seen.add(photo.digest)
            counts = not photo.flags or summary.keeps_unfamiliar
            if counts and bursts.is_repeat(photo.block, snapshot):
                result = replace(result, photo=replace(photo, flags=int(photo.flags | Flag.BURST)))
            summary.examined.append(result)
            on_photo(result)
    for done, (name, path) in enumerate(videos.items(), len(photos)):
        with closing(predictor.examine_video(name, path, summary.problems.append)) as frames:
            for number, (share, boxes) in enumerate(frames, 1):
                progress((done + share) / len(named), tr("Looking at {name}", name=name))
                write(f"{name}#{number}", boxes, None)
                summary.frames += 1
                summary.detections += len(boxes)
