import json
from dataclasses import replace

import numpy as np
import pytest
from support.colour_model import CARD

from workbench.agronomy.class_groups import ANY_FINDING, ClassGroups
from workbench.agronomy.measures import INCIDENCE, Tally
from workbench.domain.boxes import Boxes
from workbench.domain.classes import ClassKind, ClassRole
from workbench.inference.card import DamagedModelFile, ModelCard


def incidences(*classes):
    """Each class is its name, kind, organ and number of boxes, which all lie apart."""
    names, kinds, organs, counts = zip(*classes, strict=True)
    indexes = np.repeat(np.arange(len(names)), counts)
    boxes = Boxes.of([(10 * n, 0, 10 * n + 9, 9) for n in range(len(indexes))], indexes)
    return incidences_of(boxes, names, tuple(map(ClassRole, map(ClassKind, kinds), organs)))


def incidences_of(boxes, names, roles):
    groups = ClassGroups(names, roles)
    return {
        group.name: 100 * own[Tally.DISEASED] / own[Tally.ORGANS]
        for group, own in zip(groups.listed, groups.tally(boxes), strict=True)
        if INCIDENCE in group.measures and own[Tally.ORGANS]
    }


def test_a_leaf_counts_once_however_many_lesions_and_names_it_has():
    kinds = {"leaf": "organ", "rust": "lesion", "scab": "lesion", "esca": "diseased"}
    leaves = [(100 * n, 0, 100 * n + 90, 90) for n in range(10)]
    spots = [(4 * n, 10, 4 * n + 3, 13) for n in range(20)]
    on_no_leaf, on_the_first = (0, 200, 9, 209), (50, 50, 60, 60)
    corners = [*leaves, *spots, on_no_leaf, on_the_first, leaves[9]]
    boxes = Boxes.of(corners, [0] * 10 + [1] * 21 + [2, 3])
    roles = tuple(ClassRole(ClassKind(kind), "leaf") for kind in kinds.values())
    assert incidences_of(boxes, tuple(kinds), roles) == pytest.approx(
        {ANY_FINDING: 20, "rust": 10, "scab": 10, "esca": 10}
    )


def test_incidence_is_among_the_boxes_of_the_same_organ():
    assert incidences(
        ("mildew", "diseased", "leaf", 1),
        ("esca", "diseased", "Leaf", 2),
        ("sound leaf", "healthy", "leaf", 7),
        ("rot", "diseased", "bunch", 3),
        ("sound bunch", "healthy", "bunch", 1),
        ("spot", "lesion", "leaf", 50),
        ("post", "object", "", 9),
    ) == pytest.approx({"mildew": 10, "esca": 20, "rot": 75, "spot": 0})


def test_a_healthy_class_without_an_organ_counts_for_any():
    assert incidences(
        ("mildew", "diseased", "leaf", 1), ("esca", "diseased", "leaf", 1), ("ok", "healthy", "", 2)
    ) == pytest.approx({ANY_FINDING: 50, "mildew": 25, "esca": 25})


@pytest.mark.parametrize(
    "other",
    [("bunch", "healthy", "bunch", 5), ("ok", "healthy", "leaf", 0)],
)
def test_no_incidence_without_healthy_or_diseased_organs_to_count(other):
    assert incidences(("mildew", "diseased", "leaf", min(other[-1], 1)), other) == {}


def test_a_model_file_carries_roles_beside_the_healthy_key():
    roles = ClassRole(), ClassRole(ClassKind.HEALTHY, "leaf"), ClassRole(ClassKind.LESION, "leaf")
    card = replace(CARD, roles=roles)
    metadata = card.to_metadata()
    assert (metadata["orchard_format"], metadata["healthy"]) == ("1", '["green"]')
    assert json.loads(metadata["roles"])[2] == {"kind": "lesion", "organ": "leaf"}
    assert ModelCard.from_metadata(metadata, "a.onnx") == card
    with pytest.raises(DamagedModelFile):
        ModelCard.from_metadata(metadata | {"roles": '[{"kind": "healthy"}]'}, "a.onnx")

    del metadata["roles"]
    older = ModelCard.from_metadata(metadata, "a.onnx")
    assert [role.kind for role in older.survey_roles] == ["diseased", "healthy", "diseased"]
