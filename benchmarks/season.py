"""Times the Survey page and the report on a made-up season, with a spot check in every survey.

python benchmarks/season.py [--photos 20000] [--surveys 10] [--blocks 40] [--classes 7] [--keep DIR]
"""

import argparse
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

import numpy as np
from material import orchard
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from windowed import pause, timed, until, window

from workbench.agronomy.survey import SurveyedPhoto
from workbench.domain.boxes import Boxes
from workbench.domain.classes import ClassKind, ClassRole
from workbench.inference.batch import Summary
from workbench.inference.card import ClassErrors, ModelCard, ModelScores
from workbench.inference.predictor import PhotoDetections
from workbench.project.store.folder import Project
from workbench.project.survey import seasons, spot_checks, surveys


def make(folder: Path, *, photos: int, count: int, blocks: int, classes: int) -> None:
    rng, picture = np.random.default_rng(0), folder.with_suffix(".jpg")
    Image.effect_noise((4000, 3000), 30).convert("RGB").save(picture)
    kinds = [ClassKind.HEALTHY] + [ClassKind.DISEASED] * (classes - 1)
    card = ModelCard(
        classes=(
            "healthy",
            *(f"leaf spot of the lower canopy, form {n}" for n in range(1, classes)),
        ),
        detector="quick",
        size=640,
        threshold=0.5,
        nms_iou=0.7,
        roles=tuple(ClassRole(kind, "leaf") for kind in kinds),
        tested=ModelScores(
            "test", 200, 0.8, 0.5, (ClassErrors(90, 15, 85, 10, 50, 5, 150, 6),) * classes
        ),
    )
    with Project.create(folder) as project:
        for visit in range(count):
            day, examined = str(date(2026, 5, 1) + timedelta(7 * visit)), []
            for n in range(photos // count):
                block = n % blocks
                sick = rng.random(4) < 0.04 * (visit + 1) * (block + 1) / blocks
                corners = [(900 * k, 500, 900 * k + 800, 1500) for k in range(4)]
                boxes = Boxes.of(corners, sick * rng.zipf(2, 4).clip(1, classes - 1))
                photo = SurveyedPhoto(
                    name=f"{block}/IMG_{n}.jpg",
                    block=f"Hillside estate, the terraces above the old reservoir, block {block}",
                    day=day,
                    position=tuple((45, 7) + (divmod(block, 8) + 0.7 * rng.random(2)) / 1000),
                    tallies=card.groups.tally(boxes),
                    digest=f"{visit} {n}",
                )
                examined.append(PhotoDetections(photo, picture, 4000, boxes, card))
            surveys.store(
                project, Summary("m.onnx", (day,), card, 0.5, folder, examined, by_class=True)
            )
        stored = seasons.load(project)
        for visit in range(count):
            stored = spot_checks.draw(stored, visit, 30)
            answers = {
                n: stored.detections((visit, n)).boxes for n in stored.surveys[visit].waiting
            }
            stored = spot_checks.save_answers(stored, visit, answers)


def seconds(act, is_done) -> tuple[float, float]:
    """Until it is done, and the window's longest stall meanwhile."""
    began = time.perf_counter()
    stall = max(timed(act), until(is_done))
    return time.perf_counter() - began, stall


def time_page(folder: Path) -> None:
    shown = window()
    shown.activateWindow()
    shown.open_project(folder)
    pause(4)  # The window's idle imports.
    bench = shown.bench
    figures, _ = seconds(
        bench.tabs["survey"].click, lambda: bench.page("survey").latest.conclusion.text()
    )
    page = bench.page("survey")
    chart, _ = seconds(shown.update, lambda: page.latest.panel.chart.current)
    print(f"The figures show after {figures:.2f} s, and their chart after {figures + chart:.2f} s")
    for name, chart in (("season", page.curves.chart), ("map", page.map.chart), ("photos", None)):
        drawn, stall = seconds(page.tabs.buttons[name].click, lambda c=chart: not c or c.current)
        print(f"{name}: drawn after {drawn:.2f} s, with a stall of {1000 * stall:.0f} ms")
    page.tabs.buttons["spot_check"].click()
    page.spot_check.begin_button.click()
    canvas, times = page.spot_check.judge.canvas, []
    for _ in range(30):
        pause(0.4)
        until(lambda: canvas.shows_photo)
        before = page.spot_check.progress.text()
        times.append(1000 * timed(lambda: QTest.keyClick(canvas, Qt.Key.Key_Space)))
        assert page.spot_check.progress.text() != before
    print(f"An answer: {np.median(times):.0f} ms, and {max(times):.0f} at most")
    bench.shut_down()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for option, default in (("photos", 20_000), ("surveys", 10), ("blocks", 40), ("classes", 7)):
        parser.add_argument(f"--{option}", type=int, default=default)
    parser.add_argument("--keep", type=Path, help="make the project and its report here")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (given.keep or Path(scratch)) / "project"
        folder.parent.mkdir(exist_ok=True)
        make(
            folder,
            photos=given.photos,
            count=given.surveys,
            blocks=given.blocks,
            classes=given.classes,
        )
        time_page(folder)
        print(
            f"The report: {timed(lambda: orchard('report', folder, '--out', folder / 'out')):.1f} s"
        )
