"""Masks as pictures of their own: binary, indexed or in colour, one a photo or one a class."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from workbench.api.format import Format, Labels, Reading, Shape
from workbench.api.label_files import BadLabels, Fault, Folder, LabelFile, fault_message
from workbench.domain.i18n import tr
from workbench.domain.outline import Outline
from workbench.domain.progress import Progress
from workbench.imaging.masks import outline_of
from workbench_plugins.formats.masks import finding, legend, nesting
from workbench_plugins.formats.masks.colours import Classes, classes_of
from workbench_plugins.formats.masks.finding import Found
from workbench_plugins.formats.masks.legend import Legend
from workbench_plugins.formats.masks.pixels import Mask

_MAX_PIECES = 1000
"""Of one class on one photo. More are a diffuse symptom, and become one box."""

ClassesByFile = Mapping[PurePosixPath, Classes | Fault]


def read_masks(
    folder: Folder, known: Sequence[PurePosixPath], progress: Progress
) -> dict[PurePosixPath, Reading]:
    found = finding.find(folder, known, progress)
    readings = {each.file: Reading() for each in found}
    classes = _classes_by_file(folder, found, readings)
    by_photo: dict[str, list[Found]] = defaultdict(list)
    for each in found:
        by_photo[each.photo.casefold()].append(each)
    lengths: nesting.Borders = Counter()
    for done, files in enumerate(by_photo.values()):
        progress(done / len(by_photo) / 2, tr("Tracing masks"))
        lengths.update(nesting.borders(_layers(files, classes)))
    lying = nesting.lying_on_others(lengths)
    for done, files in enumerate(by_photo.values(), len(by_photo)):
        progress(done / len(by_photo) / 2, tr("Tracing masks"))
        readings[files[0].file] = Reading([_labels(files, classes, lying)])
    return readings


def _classes_by_file(
    folder: Folder, found: Sequence[Found], readings: dict[PurePosixPath, Reading]
) -> ClassesByFile:
    """Masks with one legend and one name for their class are read as a set.

    Each legend that is used is added to `readings`.
    """
    legend_files = legend.files_in(folder)
    by_file: dict[PurePosixPath, Classes | Fault] = {}
    sets: dict[tuple[PurePosixPath | None, str], dict[PurePosixPath, Mask]] = defaultdict(dict)
    for each in found:
        if isinstance(each.content, Mask):
            nearest = legend.nearest(each.file, legend_files)
            sets[nearest, each.class_name][each.file] = each.content
        else:
            by_file[each.file] = each.content
    for (name, class_name), masks in sets.items():
        names = None
        try:
            if name is not None and (names := legend.read(LabelFile(folder, name))):
                readings[name] = Reading()
        except BadLabels as error:
            assert name is not None
            readings[name] = Reading()
            fault = Fault(fault_message(name, error.fault), cause=error.fault.cause)
            by_file |= dict.fromkeys(masks, fault)
            continue
        try:
            classes = classes_of(list(masks.values()), names or Legend(), class_name)
            by_file |= dict.fromkeys(masks, classes)
        except BadLabels as error:
            by_file |= dict.fromkeys(masks, error.fault)
    return by_file


def _layers(files: Sequence[Found], classes: ClassesByFile) -> nesting.Layers:
    """All at the size of the largest."""
    layers: dict[str, NDArray[np.bool_]] = {}
    size = _size(files)
    for each in files:
        mask, known = each.content, classes[each.file]
        if not (size and isinstance(mask, Mask) and isinstance(known, Classes)):
            continue
        names = [known.names[colour] for colour in mask.colours.tolist()]
        for name in dict.fromkeys(filter(None, names)):
            layer = mask.where(np.array([other == name for other in names]))
            if mask.size != size:
                layer = (
                    np.asarray(Image.fromarray(layer).resize(size, Image.Resampling.NEAREST)) > 0
                )
            layers[name] = layers[name] | layer if name in layers else layer
    return layers


def _size(files: Sequence[Found]) -> tuple[int, int] | None:
    return max(
        (each.content.size for each in files if isinstance(each.content, Mask)), default=None
    )


def _labels(files: Sequence[Found], classes: ClassesByFile, lying: set[str]) -> Labels:
    """In shares, so that a mask of another size is stretched over its photo."""
    size = _size(files)
    labels = Labels(files[0].photo, size=size, relative=True, is_mask=True)
    for each in files:
        known = classes[each.file]
        if isinstance(known, Classes):
            labels.notes += known.notes
        else:
            part = "" if each is files[0] else str(each.file)
            labels.faults.append(Fault(known, part=part))
    for name, layer in nesting.with_what_lies_on_them(_layers(files, classes), lying).items():
        if not (size and (traced := outline_of(layer))):
            continue
        whole = traced.scaled(1 / size[0], 1 / size[1])
        pieces = [Outline((points,)) for points in reversed(whole.polygons)]
        if len(pieces) > _MAX_PIECES:
            pieces = [whole]
            labels.notes.append(
                tr("A class in over {limit:,} pieces became one box.", limit=_MAX_PIECES)
            )
        labels.shapes += [Shape.of_outline(name, piece) for piece in pieces]
    return labels


FORMAT = Format(tr("PNG mask"), (), lambda _: None, read_masks=read_masks, api_version=2)
