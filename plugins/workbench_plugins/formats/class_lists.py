"""YOLO's class lists, and which of them holds for a label file."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Any

import yaml

from workbench.api.format import IGNORED
from workbench.api.label_files import BadLabels, Fault, Folder, LabelFile
from workbench.api.layout import parts_of, set_root
from workbench.domain.i18n import tr
from workbench.domain.photo import Split
from workbench.imaging.files import is_photo
from workbench_plugins.formats import yolo_rows

YAML = (".yaml", ".yml")
SUFFIXES = (".txt", ".names", ".labels", *YAML)
_LIST_NAME = re.compile(
    r"(.*[_ -])?(classes|class[_ -]?(names?|list))|class|categories|(obj[_ -])?names"
    r"|labels?([_ -]?(names?|list|map))?"
)
_NUMBERED = re.compile(r"(\d+)\s*[\s:,;=]\s*(\S.*)")
# A photo's name or a box on a line, a TensorFlow label map, or CVAT's colours of masks.
_NO_NAME = re.compile(r"\.(jpe?g|png)\b|([\s,;]+[\d.]+){4}|[{}]|:\d+,\d+,\d+", re.IGNORECASE)


@dataclass(frozen=True)
class ClassList:
    file: PurePosixPath
    names: Mapping[int, str] = field(default_factory=dict)
    fault: str | None = None
    """Why it cannot be read, or why its `ambiguous` numbers are so."""
    ambiguous: frozenset[int] = frozenset()
    """Numbers that may stand for another name."""
    keypoint_values: int | None = None
    """In a pose set, how many values follow each box."""
    splits: Sequence[tuple[str, Split]] = ()

    @property
    def is_last_resort(self) -> bool:
        """Damaged, or what labelImg and labelme offer in their menus."""
        is_menu = self.file.stem == "predefined_classes" or IGNORED in self.names.values()
        return is_menu or not self.names


def read(file: LabelFile) -> ClassList | None:
    """None for a file that is no class list."""
    suffix = file.name.suffix.lower()
    if suffix == ".txt" and not _LIST_NAME.fullmatch(file.name.stem.lower()):
        return None
    try:
        return _from_yaml(file) if suffix in YAML else _from_lines(file)
    except BadLabels as error:
        return ClassList(file.name, fault=error.fault)


def _from_lines(file: LabelFile) -> ClassList | None:
    lines = [line.strip() for line in file.text.strip().splitlines()]
    names = [line for line in lines if line]
    if not names or any(map(_NO_NAME.search, names)):
        return None
    numbered = [match for name in names if (match := _NUMBERED.fullmatch(name))]
    if [int(match[1]) for match in numbered] == list(range(len(names))):
        return ClassList(file.name, {int(match[1]): match[2] for match in numbered})
    listed = ClassList(file.name, dict(enumerate(names)))
    filled = [position for position, line in enumerate(lines) if line]
    if len(names) == len(lines) or filled == list(range(0, len(lines), filled[1])):
        return listed
    problem = tr(
        "The list has an empty line between names, which some tools count as a class, so photos "
        "with the later classes are not marked done; remove the line or write a name on it."
    )
    fault = Fault(problem, cause="gap-in-class-list")
    return replace(listed, fault=fault, ambiguous=frozenset(range(lines.index(""), len(names))))


def _from_yaml(file: LabelFile) -> ClassList | None:
    try:
        # BaseLoader keeps every value a text, so classes named `no` or `010` stay as they are.
        settings = yaml.load(file.text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        if "names" not in file.text:
            return None
        problem = tr("The file is not valid YAML ({error}).", error=" ".join(str(error).split()))
        raise BadLabels(problem, cause="bad-yaml") from error
    if not isinstance(settings, dict) or not {"names", "nc", "kpt_shape"} & settings.keys():
        return None
    splits = []
    for split in Split:
        places = settings.get(split.value) or []
        places = [places] if isinstance(places, str) else places
        splits += [(f"{settings.get('path', '')}/{place}", split) for place in places]
    keypoint_values = None
    if "kpt_shape" in settings:
        try:
            count, values = map(int, settings["kpt_shape"])
        except (ValueError, TypeError) as error:
            problem = tr("The file has a `kpt_shape` that is not two numbers.")
            raise BadLabels(problem, cause="bad-kpt-shape") from error
        keypoint_values = count * values
    names = _names(settings.get("names") or [])
    return ClassList(file.name, names, keypoint_values=keypoint_values, splits=splits)


def _names(written: Any) -> dict[int, str]:
    if isinstance(written, str) and written.endswith((".names", ".txt")):
        return {}  # That file is a class list of its own.
    pairs = list(written.items() if isinstance(written, dict) else enumerate(written))
    if isinstance(written, str) or not all(
        str(index).isdecimal() and isinstance(name, str) for index, name in pairs
    ):
        problem = tr(
            "The file has `names` that are neither a list nor a numbered map; write each on a "
            "line of its own, with a space after the colon, as in “0: scab”."
        )
        raise BadLabels(problem, cause="bad-names")
    return dict(sorted((int(index), name) for index, name in pairs))


def for_labels_in(folder: Folder, place: PurePosixPath) -> ClassList | None:
    """The nearest class list above `place`, or else one that lies elsewhere in the same set."""
    above, in_set = _lists_by_folder(folder)
    own_set = set_root(place)
    for at in (place, *place.parents):
        if at in above:
            return _merge(above[at])
        if at == own_set and at in in_set:
            return _merge(in_set[at])
    return None


ListsByFolder = dict[PurePosixPath, list[ClassList]]


@lru_cache(maxsize=1)
def _lists_by_folder(folder: Folder) -> tuple[ListsByFolder, ListsByFolder]:
    """The lists that hold for all below a folder, and those in a part of each set."""
    lists = [each for file in folder.files(*SUFFIXES) if (each := read(file))]
    lists.sort(key=lambda each: each.file.suffix.lower() not in YAML)
    with_photos = {name.parent for name in folder.contents if is_photo(name)}
    with_labels: set[PurePosixPath] = set()
    for file in folder.files(".txt"):
        with suppress(BadLabels):
            if file.name.parent not in with_labels and yolo_rows.are_rows(file.text.splitlines()):
                with_labels.add(file.name.parent)
    labelled = {at for each in with_labels for at in (each, *each.parents)}
    in_use = labelled | {at for each in with_photos for at in (each, *each.parents)}
    above: ListsByFolder = defaultdict(list)
    in_set: ListsByFolder = defaultdict(list)
    for each in lists:
        scope = each.file.parent
        while scope.parts and scope not in in_use:  # A folder such as `config`.
            scope = scope.parent
        scope = _named_set(each, scope, labelled) or scope
        above[scope].append(each)
        in_set[set_root(scope)].append(each)
    return dict(above), dict(in_set)


def _named_set(
    listed: ClassList, scope: PurePosixPath, labelled: set[PurePosixPath]
) -> PurePosixPath | None:
    """The one set below `scope` that a YAML file's paths lead to, as apples.yaml's to `apples`."""
    sets = set()
    for written, _ in listed.splits:
        parts = parts_of(written.removesuffix(".txt"))
        endings = (set_root(scope.joinpath(*parts[start:])) for start in range(len(parts)))
        sets.add(next((at for at in endings if at in labelled), scope))
    named = sets.pop() if len(sets) == 1 else scope
    return named if scope in named.parents else None


def _merge(lists: Sequence[ClassList]) -> ClassList:
    """Lists that hold for one folder. The first is taken where they differ."""
    poses = (each.keypoint_values for each in lists if each.keypoint_values)
    named = [each for each in lists if each.names or each.fault] or lists
    first, *others = [each for each in named if not each.is_last_resort] or named[:1]
    merged = replace(first, keypoint_values=next(poses, None))
    for other in others:
        differing = {
            index
            for index, name in other.names.items()
            if merged.names.get(index, name).casefold().split() != name.casefold().split()
        }
        merged = replace(merged, names={**other.names, **merged.names})
        if differing:
            problem = tr(
                "This list and {other} give different names for the same class numbers; the "
                "first was taken, and those classes' photos are not marked done; remove the "
                "wrong list.",
                other=other.file,
            )
            fault = Fault(problem, cause=f"class-lists-differ/{other.file}")
            merged = replace(merged, fault=fault, ambiguous=merged.ambiguous | differing)
    return merged
