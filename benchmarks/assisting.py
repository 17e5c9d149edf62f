"""What help with labelling saves. All but `first` count actions and hits, whatever the hardware.

python benchmarks/assisting.py labeller|first|order|mistakes SET [--seed N]
"""

import argparse
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from threading import Event

import numpy as np

from workbench.api.pretrained import DINOV2, MOBILENET
from workbench.domain.boxes import Boxes, iou
from workbench.domain.photo import Split
from workbench.domain.snapshot import Snapshot
from workbench.evaluation.label_errors import LabelErrorKind, find_label_errors
from workbench.evaluation.score import score
from workbench.evaluation.suggestions import FIRST_THRESHOLD, best_threshold, filter_suggestions
from workbench.jobs.events import Detected
from workbench.jobs.job import WEIGHTS, CrossValidationJob, TrainJob
from workbench.project.assist import background_jobs
from workbench.project.train import pretrained
from workbench.worker.assist.active_learning import PhotoEmbeddings, rank_by_usefulness
from workbench.worker.assist.background import DRAFT_STEPS
from workbench.worker.assist.background_trainer import BackgroundTrainer
from workbench.worker.assist.cross_validation import cross_validate
from workbench.worker.weights import save_weights
from workbench_plugins.detectors.quick import DETECTOR


class Background:
    """The background model, for a labeller who is slow enough for it to keep up."""

    def __init__(self, classes: tuple[str, ...], files: dict[str, Path], scratch: Path) -> None:
        self.classes, self.files, self.scratch = classes, files, scratch
        self.trainer, self.last, self.network = BackgroundTrainer(), None, None

    def train(self, done: list) -> None:
        now, folder = Snapshot(self.classes, tuple(done)), self.scratch / str(len(done))
        if job := background_jobs.next_job(
            DETECTOR, now, self.last, fetch=pretrained.fetch, folder=folder
        ):
            *_, (_, self.network) = self.trainer.learn(job)
            self.last = job
            save_weights(self.network, folder / WEIGHTS, 0)

    def detect(self, photo) -> Boxes:
        if self.last is None:
            return Boxes.of()
        return self.trainer.detect(self.network, self.last.recipe, photo)


def actions(truth: Boxes, shown: Boxes, current: int) -> tuple[int, int]:
    """The actions that turn `shown` into `truth`, and the class that is picked after them.

    A box is right from IoU 0.5, and is fixed from 0.2. Picking a class costs one action, for a
    wrong box and for the next box to draw alike.
    """
    overlaps, count, kept = iou(truth.xyxy, shown.xyxy), 0, 0
    to_draw, spare = np.ones(len(truth), bool), len(shown)
    while overlaps.size and overlaps.max() >= 0.2:
        box, suggestion = np.unravel_index(overlaps.argmax(), overlaps.shape)
        wrong = truth.classes[box] != shown.classes[suggestion]
        loose = overlaps[box, suggestion] < 0.5
        count, kept, spare = (
            count + int(wrong) + int(loose),
            kept + (not (wrong or loose)),
            spare - 1,
        )
        current = truth.classes[box] if wrong else current
        overlaps[box], overlaps[:, suggestion], to_draw[box] = 0, 0, False
    for kind in sorted(truth.classes[to_draw], key=lambda kind: (kind != current, kind)):
        count, current = count + 1 + int(kind != current), kind
    return count + spare + bool(kept), current


def labeller(snapshot: Snapshot, background: Background, seed: int) -> str:
    photos = list(np.random.default_rng(seed).permutation(snapshot.split(Split.TRAIN))[:80])
    tried, helped, alone, picked = [], [], [], [0, 0]
    for n, photo in enumerate(photos):
        background.train(photos[:n])
        found = background.detect(photo)
        sure = found[found.scores >= best_threshold(tried)]
        shown = filter_suggestions(sure, Boxes.of(), np.zeros((0, 4)))
        for way, (counts, start) in enumerate(((helped, shown), (alone, Boxes.of()))):
            count, picked[way] = actions(photo.boxes, start, picked[way])
            counts.append(count)
        tried += [(photo.boxes, found)] * bool(background.last)
    return (
        f"{sum(helped)} actions against {sum(alone)}: {sum(helped) / sum(alone):.0%}; "
        f"{sum(helped[40:]) / sum(alone[40:]):.0%} over the last 40 photos"
    )


def first(snapshot: Snapshot, background: Background, seed: int) -> str:
    """The first job on ten photos: its first draft and its end, on the validation photos."""
    done = np.random.default_rng(seed).permutation(snapshot.split(Split.TRAIN))[:10]
    now, validation = Snapshot(snapshot.classes, tuple(done)), snapshot.split(Split.VAL)
    job = background_jobs.next_job(
        DETECTOR, now, None, fetch=pretrained.fetch, folder=background.scratch
    )
    lines, began = [], time.perf_counter()
    for step, (share, network) in enumerate(background.trainer.learn(job), 1):
        if step == DRAFT_STEPS[0] or share >= 1:
            seconds = time.perf_counter() - began
            found = [background.trainer.detect(network, job.recipe, p) for p in validation]
            scored = score([p.boxes for p in validation], found, len(snapshot.classes))
            right, reached = scored.at(FIRST_THRESHOLD)
            lines.append(f"after {seconds:.0f} s, {right:.0%} right and {reached:.0%} found")
            began = time.perf_counter() - seconds
    return "; ".join(lines)


def order(snapshot: Snapshot, background: Background, seed: int) -> str:
    """After ten random photos, 30 more are chosen each way. Scored on validation photos."""
    pool = list(np.random.default_rng(seed).permutation(snapshot.split(Split.TRAIN)))
    done, waiting, validation = pool[:10], pool[10:210], snapshot.split(Split.VAL)
    background.train(done)
    embedder = PhotoEmbeddings(background.files[DINOV2.source], background.trainer.hardware)
    embeddings = np.array([embedder.of(photo) for photo in waiting + done])
    best = rank_by_usefulness(
        list(map(background.detect, waiting)), embeddings, [p.boxes for p in done]
    )
    start, figures = background.last, []
    for chosen in (range(30), best[:30]):
        background.last = start
        background.train(done + [waiting[n] for n in chosen])
        found = list(map(background.detect, validation))
        figures.append(score([p.boxes for p in validation], found, len(snapshot.classes)).map50)
    return f"mAP50 at 40 photos: random {100 * figures[0]:.1f}, suggested {100 * figures[1]:.1f}"


def wrong_classes(snapshot: Snapshot, background: Background, seed: int) -> str:
    rng, count = np.random.default_rng(seed), len(snapshot.classes)
    photos = [replace(p, boxes=Boxes.joined([p.boxes])) for p in snapshot.split(Split.TRAIN)]
    every = [(n, box) for n, photo in enumerate(photos) for box in range(len(photo.boxes))]
    spoiled = {every[n] for n in rng.choice(len(every), round(0.05 * len(every)), replace=False)}
    for n, box in spoiled:
        photos[n].boxes.classes[box] = (
            photos[n].boxes.classes[box] + rng.integers(1, count)
        ) % count
    now = Snapshot(snapshot.classes, tuple(photos))
    start, recipe = background_jobs.plan_cross_validation(DETECTOR, now)
    files = {each.source: background.files[each.source] for each in start.weights}
    heard = []
    cross_validate(
        CrossValidationJob(TrainJob(DETECTOR.module, recipe, now, Path(), 0, files)),
        heard.append,
        Event(),
    )
    seen = {each.photo: each.boxes for each in heard if isinstance(each, Detected)}
    queue = find_label_errors([p.boxes for p in photos], [seen[p.id] for p in photos], count)
    hits = [
        each.kind == LabelErrorKind.WRONG_CLASS and (each.photo, each.box) in spoiled
        for each in queue
    ]
    return (
        f"{sum(hits[:40])} of the first 40 entries; {sum(hits)} of {len(spoiled)} in all "
        f"{len(queue)}"
    )


TRIALS = {"labeller": labeller, "first": first, "order": order, "mistakes": wrong_classes}


def main() -> None:
    from material import snapshot_of

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trial", choices=TRIALS)
    parser.add_argument("set", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    files = {each.source: pretrained.fetch(each) for each in (DINOV2, MOBILENET)}
    with tempfile.TemporaryDirectory() as scratch:
        snapshot = snapshot_of(arguments.set, Path(scratch, "project"))
        background = Background(snapshot.classes, files, Path(scratch))
        result = TRIALS[arguments.trial](snapshot, background, arguments.seed)
    print(f"{arguments.set.name}, seed {arguments.seed}: {result}")


if __name__ == "__main__":
    main()
