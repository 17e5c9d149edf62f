"""Repeats a spot check on real detections, with a YOLO set's labels as the answers.

python benchmarks/spot_checking.py FILE.onnx SET [--split test] [--answers 30] [--repeats 500]

It prints how often an interval holds the labels' figure, and how many photos, judged without a
model, would give as small an error or as narrow an interval. Photos that the survey leaves out are
in the labels' figure all the same.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from material import orchard

from workbench.agronomy.measures import MEASURES
from workbench.agronomy.sampling import Domains, sampling_moments
from workbench.agronomy.severity import severity_of_outlines
from workbench.agronomy.survey import Answer
from workbench.agronomy.two_phase import draw_order
from workbench.inference import batch
from workbench.project.dataset import snapshots
from workbench.project.store.folder import Project


def surveyed(model: Path, source: Path, split: str) -> tuple:
    """The survey; each photo's answer; and its true tallies, with the areas of its outlines."""
    with tempfile.TemporaryDirectory() as scratch:
        summary = batch.detect(model, [source / "images" / split], Path(scratch, "out"))
        orchard("import", Path(scratch, "project"), source)
        with Project(Path(scratch, "project")) as project:
            labelled = snapshots.split_and_read(project).snapshot.photos
    by_name, card = {Path(photo.name).name: photo for photo in labelled}, summary.card
    answers, true = [], []
    for each in summary.examined:
        photo = by_name[each.photo.name]
        answers.append(card.groups.tally_answer(photo.boxes, each.severity, each.width))
        outlined = severity_of_outlines(photo.boxes, card.roles, photo.width, photo.height)
        true.append(card.groups.tally(photo.boxes, outlined if card.segmented else None))
    return summary.survey, answers, np.array(true)


def repeat(survey, answers: list, true: np.ndarray, judged: int, repeats: int) -> None:
    counted, photos = survey.counted, survey.photos
    print(f"{len(counted)} of {len(photos)} photos count; {judged} are judged, {repeats} times")
    whole, results = Domains.one(len(counted)), {}
    for seed in range(repeats):
        drawn = counted[draw_order(photos.weights[counted], photos.places[counted], seed)[:judged]]
        checked = replace(survey, answers={n: Answer(answers[n], True) for n in drawn.tolist()})
        for group in filter(lambda group: group.is_finding, survey.groups.listed):
            for measure in group.measures:
                each = checked.evidence(group.name, measure).estimate(whole)
                results.setdefault((group, measure), []).append([each.value, each.low, each.high])
    summed = {measure: [] for measure in MEASURES}
    for (group, measure), rows in results.items():
        pairs = measure.pairs(true[:, survey.groups.positions[group.name]])
        labels = sampling_moments(pairs, Domains.one(len(pairs)), measure)
        value, low, high = np.array(rows)[..., 0].T
        if not labels.variance[0]:
            continue
        alone, per_photo = (
            labels.intervals(bounded=measure.bounded),
            labels.variance[0] * len(pairs),
        )
        figures = (
            ((low <= labels.value) & (labels.value <= high)).mean(),
            per_photo / ((value - labels.value) ** 2).mean(),
            len(pairs) * ((alone.high - alone.low)[0] / (high - low).mean()) ** 2,
        )
        summed[measure].append(figures)
        unit = 100 if measure.bounded else 1
        print(
            f"{group.name:18}{measure.id:10} labels {unit * labels.value[0]:6.2f}, estimate "
            f"{unit * value.mean():6.2f} ({unit * low.mean():.2f} to {unit * high.mean():.2f}); "
            "covers {:.1%}; worth {:.0f} by error, {:.0f} by width".format(*figures)
        )
    for measure, rows in summed.items():
        if rows:
            covers, by_error, by_width = np.array(rows).T
            print(
                f"{measure.id}: covers {covers.mean():.1%}, at least {covers.min():.1%}; median "
                f"worth {np.median(by_error):.0f} by error, {np.median(by_width):.0f} by width"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("set", type=Path)
    parser.add_argument("--split", default="test")
    parser.add_argument("--answers", type=int, default=30)
    parser.add_argument("--repeats", type=int, default=500)
    arguments = parser.parse_args()
    given = surveyed(arguments.model, arguments.set, arguments.split)
    repeat(*given, arguments.answers, arguments.repeats)


if __name__ == "__main__":
    main()
