import pytest
from support.factories import orchard, yolo_set

from workbench.cli import main

NAMES = "not healthy", "healthy", "a", "a=lesion:b", "pH=7: 果"


@pytest.fixture
def folder(tmp_path):
    orchard("import", tmp_path / "p", yolo_set(tmp_path / "in", 5, NAMES))
    return tmp_path / "p"


def set_kinds(folder, *settings, status=0):
    printed = orchard("classes", folder, *(f"--set={each}" for each in settings), status=status)
    if status:
        return printed["error"]
    return [(each["kind"], each["organ"]) for each in printed["classes"]]


def test_no_kind_is_guessed_and_any_name_can_be_given_one(folder, capsys):
    assert [each["name"] for each in orchard("classes", folder)["classes"]] == list(NAMES)
    assert set_kinds(folder) == [("object", "")] * 5
    set_kinds(
        folder,
        "NOT healthy=diseased:vine leaf",
        "healthy=Healthy: Vine  Leaf",
        "a=organ:row=3:bunch",
        "a=lesion:b=lesion:berry",
        "pH=7: 果=lesion",
    )
    assert set_kinds(folder, "not healthy=lesion", "a=lesion:b=object:") == [
        ("lesion", "vine leaf"),
        ("healthy", "vine leaf"),
        ("organ", "row=3:bunch"),
        ("object", ""),
        ("lesion", ""),
    ]
    main(["classes", str(folder)])
    assert "not healthy  lesion   vine leaf" in capsys.readouterr().out


def test_one_bad_setting_is_named_and_none_is_applied(folder):
    for bad, words in (
        ("healthy", "NAME=KIND"),
        ("esca=lesion", "no class “esca”"),
        ("=lesion", "no class “”"),
        ("healthy=sick:leaf", "“sick” is no kind"),
        ("healthy=", "use one of lesion, diseased, healthy, organ, object"),
    ):
        assert words in set_kinds(folder, "a=lesion:leaf", bad, status=2)
    assert set_kinds(folder) == [("object", "")] * 5
