import json
from dataclasses import replace

import pytest
from support.colour_model import CARD

from workbench.agronomy.measures import INCIDENCE
from workbench.agronomy.survey import ANY_FINDING, Survey, SurveyedPhoto
from workbench.domain.classes import ClassKind, ClassRole
from workbench.inference.card import DamagedModelFile, ModelCard


def incidences(*classes):
    """Each class is its name, kind, organ and number of boxes."""
    names, kinds, organs, counts = zip(*classes, strict=True)
    photo = SurveyedPhoto("a.jpg", "east", "2026-06-01", None, trained=False, counts=counts)
    survey = Survey(names, tuple(map(ClassRole, map(ClassKind, kinds), organs)), [photo])
    return {
        cell.group.name: cell.estimates[INCIDENCE].value
        for cell in survey.cells()
        if INCIDENCE in cell.estimates
    }


def test_incidence_is_among_the_boxes_of_the_same_organ():
    assert incidences(
        ("mildew", "diseased", "leaf", 1),
        ("esca", "diseased", "Leaf", 2),
        ("sound leaf", "healthy", "leaf", 7),
        ("rot", "diseased", "bunch", 3),
        ("sound bunch", "healthy", "bunch", 1),
        ("spot", "lesion", "leaf", 50),
        ("post", "object", "", 9),
    ) == pytest.approx({"mildew": 10, "esca": 20, "rot": 75})


def test_a_healthy_class_without_an_organ_counts_for_any():
    assert incidences(
        ("mildew", "diseased", "leaf", 1), ("esca", "diseased", "leaf", 1), ("ok", "healthy", "", 2)
    ) == pytest.approx({ANY_FINDING: 50, "mildew": 25, "esca": 25})


@pytest.mark.parametrize(
    "other",
    [("bunch", "healthy", "bunch", 5), ("leaf", "organ", "leaf", 5), ("ok", "healthy", "leaf", 0)],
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
