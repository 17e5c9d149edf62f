"""Running a model file on many photos and videos."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from workbench.agronomy.survey import Survey, SurveyedPhoto
from workbench.domain.boxes import Boxes
from workbench.domain.errors import UserError, error_message
from workbench.domain.manifest import replacing_results
from workbench.domain.parallel import THREADS, prefetch
from workbench.domain.progress import Progress, no_progress
from workbench.domain.words import counted
from workbench.inference import outputs
from workbench.inference.card import ModelCard
from workbench.inference.model_file import ModelFile
from workbench.inference.predictor import DISK_FULL, PhotoDetections, Places, Predictor
from workbench.inference.result_recognition import recognised
from workbench.inference.sources import is_video, named_files

ReportWriter = Callable[["Summary", Path], None]


@dataclass(frozen=True)
class Options:
    confidence: float | None = None
    marked: bool = False
    """Whether to write the photos and videos with their boxes."""
    places: Places = field(default_factory=dict)
    report: ReportWriter | None = None


@dataclass
class Summary:
    card: ModelCard
    confidence: float
    out: Path
    examined: list[SurveyedPhoto] = field(default_factory=list)
    """Each once, though there may be copies."""
    photos: int = 0
    frames: int = 0
    detections: int = 0
    problems: list[str] = field(default_factory=list)

    @property
    def survey(self) -> Survey:
        return survey_of(self.card, self.examined)

    def __str__(self) -> str:
        seen = [
            counted(n, kind) for n, kind in ((self.photos, "photo"), (self.frames, "frame")) if n
        ]
        found = counted(self.detections, "detection")
        text = f"{found} in {' and '.join(seen)}."
        if copies := self.photos - len(self.examined):
            text += f" The survey leaves out exact copies: {counted(copies, 'photo')}."
        if self.frames:
            text += " Frames are not independent samples, so the survey leaves them out."
        return text


def survey_of(card: ModelCard, examined: Sequence[SurveyedPhoto]) -> Survey:
    return Survey(card.classes, tuple(name in card.healthy for name in card.classes), examined)


def detect(
    file: Path,
    sources: Sequence[Path],
    out: Path,
    options: Options = Options(),
    progress: Progress = no_progress,
    found: Callable[[PhotoDetections], None] = lambda _: None,
) -> Summary:
    """`found` gets each photo of the survey as it comes. A stop keeps the earlier results."""
    problems: list[str] = []
    named = named_files(sources, without=out / outputs.MARKED, problems=problems)
    suffixes = {name: ".mp4" if is_video(path) else ".jpg" for name, path in named.items()}
    model = ModelFile(file, side_by_side=".mp4" in suffixes.values() or len(named) >= THREADS)
    if not named:
        nothing = "No photos were found; choose a folder with photos or videos."
        raise UserError(problems[0] if problems else nothing)
    confidence = model.card.threshold if options.confidence is None else options.confidence
    summary = Summary(model.card, confidence, out, problems=problems)
    marked = outputs.marked_names(suffixes) if options.marked else {}
    names = [*outputs.TABLES, *([outputs.REPORT] if options.report else []), *marked.values()]
    with _replacing(out, names) as new:
        examiner = Predictor(
            model,
            confidence=confidence,
            places=options.places,
            marked={name: new / path for name, path in marked.items()},
        )
        with outputs.detection_files(new, model.card.classes) as write:
            _examine_all(named, examiner, summary, write=write, progress=progress, found=found)
        if not summary.photos + summary.frames:
            raise UserError(f"Nothing could be read: {summary.problems[0]}")
        progress(1.0, "Saving the survey")
        outputs.write_survey(new, summary.survey)
        if options.report:
            options.report(summary, new / outputs.REPORT)
    return summary


def add_report(summary: Summary, out: Path, write: ReportWriter) -> Path:
    """Write the report beside the results that are in `out`."""
    with _replacing(out, [outputs.REPORT], keep_earlier=True) as new:
        write(summary, new / outputs.REPORT)
    return out / outputs.REPORT


@contextmanager
def _replacing(out: Path, names: Sequence[str], *, keep_earlier: bool = False) -> Iterator[Path]:
    recognise = partial(recognised, out, planned=names)
    try:
        with replacing_results(
            out, names, command="detect", recognise=recognise, keep_earlier=keep_earlier
        ) as new:
            yield new
    except OSError as error:
        if error.errno in DISK_FULL or isinstance(error, PermissionError):
            raise UserError(error_message(error)) from error
        raise UserError(
            f"The results cannot be written to {out} ({error.strerror}); choose another folder."
        ) from error


def _examine_all(
    named: Mapping[str, Path],
    examiner: Predictor,
    summary: Summary,
    *,
    write: Callable[[str, Boxes], None],
    progress: Progress,
    found: Callable[[PhotoDetections], None],
) -> None:
    """The photos, several at a time, and then the videos. Adds each to the summary."""
    videos = {name: path for name, path in named.items() if is_video(path)}
    photos = [(name, path) for name, path in named.items() if name not in videos]
    seen = set[str]()
    with closing(prefetch(lambda pair: examiner.examine_photo(*pair), photos)) as results:
        for done, (result, problems) in enumerate(results):
            progress(done / len(named), f"Looking at photo {done + 1:,} of {len(photos):,}")
            summary.problems += problems
            if result is None:
                continue
            write(result.examined.name, result.boxes)
            summary.photos += 1
            summary.detections += len(result.boxes)
            if result.digest[:16] not in seen:
                seen.add(result.digest[:16])
                summary.examined.append(result.examined)
                found(result)
    for done, (name, path) in enumerate(videos.items(), len(photos)):
        with closing(examiner.examine_video(name, path, summary.problems)) as frames:
            for number, (share, boxes) in enumerate(frames, 1):
                progress((done + share) / len(named), f"Looking at {name}")
                write(f"{name}#{number}", boxes)
                summary.frames += 1
                summary.detections += len(boxes)
