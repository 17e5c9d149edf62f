"""An orchard of flat photos for the colour model, whose truth a test knows."""

import csv
from dataclasses import replace

from support.colour_model import CARD, exif_bytes, write_model, write_photo
from support.factories import orchard, photo, write
from workbench.domain.classes import ClassKind, ClassRole
from workbench.inference.card import ClassErrors, ModelScores

SCAB, SOUND = "=scab", "sound"
_KINDS = ClassKind.DISEASED, ClassKind.HEALTHY, ClassKind.DISEASED
UNTESTED = replace(
    CARD, classes=(SCAB, SOUND, "mildiú"), roles=tuple(ClassRole(each, "leaf") for each in _KINDS)
)
_ERRORS = (
    ClassErrors(80, 0, 144, 64, 80, 0, 320, 64),
    ClassErrors(320, 64, 256, 0, 320, 64, 80, 0),
    ClassErrors(0, 0, 0, 0, 0, 0, 400, 0),
)
TESTED = replace(UNTESTED, tested=ModelScores("test", 400, 0.8, 0.5, _ERRORS))
"""It finds all scab, and takes one sound leaf in five for scabby."""


def write_block(folder, red, photos, day="2026:06:01", position=None, tone=0):
    """The first `red` photos show scab to the model. Each `tone` gives other files."""
    for n in range(photos):
        colour = (255 - tone, n, 0) if n < red else (n, 255 - tone, 0)
        write_photo(folder / f"{n:02}.png", colour, exif=exif_bytes(day, position))
    return folder


def survey(tmp_path, folder, *options, card=TESTED):
    """Into the project `p`. Gives the survey's number."""
    if not (tmp_path / "p").exists():
        orchard("import", tmp_path / "p", photo(tmp_path / "a.jpg"))
    model, out = write_model(tmp_path / "m.onnx", card.to_metadata()), tmp_path / "detected"
    words = model, folder, "--out", out, "--project", tmp_path / "p", *options
    return orchard("detect", *words)["survey"]


def write_answers(path, names, sick):
    """The photos numbered below `sick` truly have scab."""
    classes = (f"'{SCAB}" if int(name[-6:-4]) < sick else SOUND for name in names)
    rows = (f"{name},{kind},8,16,32,60" for name, kind in zip(names, classes, strict=True))
    return write(path, "\n".join(["photo,class,x1,y1,x2,y2", *rows]))


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
