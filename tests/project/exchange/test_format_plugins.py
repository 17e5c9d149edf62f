"""A format plugin beside the built-in ones, and the kinds of the classes that an import adds."""

from dataclasses import replace

import pytest
from support.factories import orchard
from support.label_files import DONE, import_files, lay_out, voc

from workbench.api import discovery
from workbench.api.format import Format, Labels, Reading, Shape
from workbench.domain.classes import ClassKind, ClassRole
from workbench.project.exchange import sample
from workbench.project.exchange.importing import plan, sources, store
from workbench.project.labels import classes
from workbench.project.store.folder import Project


@pytest.mark.parametrize(
    ("name", "content", "named"),
    [
        ("via.json", {"a.jpg123": {"filename": "a.jpg", "regions": []}}, "VIA"),
        ("via.csv", "filename,file_size,region_id,region_shape_attributes\na.jpg,1,0,{}", "VIA"),
        ("boxes.json", [{"image": "a.jpg", "annotations": []}], "CreateML"),
        ("boxes.jsonl", "{}\n{}", "not read"),
        ("tracks.xml", "<annotations><track/></annotations>", "video tracks"),
    ],
)
def test_a_plugin_takes_over_a_format_that_is_only_named(
    tmp_path, monkeypatch, name, content, named
):
    files = {"a.jpg": 0, name: content}
    assert named in import_files(tmp_path, files)[1]

    def read(file):
        return Reading([Labels("a.jpg", shapes=[Shape("rot", (50, 25, 150, 75))])])

    plugin = Format("Mine", (name[name.index(".") :],), read)
    last_of_all = replace(discovery.formats(), loaded={**discovery.formats().loaded, "zz": plugin})
    monkeypatch.setattr(discovery, "formats", lambda: last_of_all)
    found, said = import_files(tmp_path, files)
    assert found == {"a.jpg": DONE}
    assert name not in said


def test_faults_of_one_cause_are_one_message_whatever_they_quote(tmp_path):
    rows = {"a.txt": "0 .5 .5 .5 x", "b.txt": "0 .5 .5 .5 .5\n0 .5 .5 y .5"}
    source = lay_out(tmp_path / "in", {"a.jpg": 0, "b.jpg": 1} | rows)
    assert orchard("import", tmp_path / "p", source)["problems"] == [
        "a.txt, line 1: It has “x” where a number belongs. The photo is not marked done. "
        "This occurs 2 times, also in b.txt."
    ]


def test_a_new_class_gets_the_chosen_kind_also_under_another_name(tmp_path):
    role = ClassRole(ClassKind.DISEASED, "bunch")
    choices = store.Choices(names={"rot": "Sour rot"}, roles={"rot": role})
    folder = lay_out(tmp_path / "in", {"a.jpg": 0, "a.xml": voc()})
    with Project.create(tmp_path / "p") as project, sources.open_sources([folder]) as source:
        store.store(project, plan.make(project, source), choices)
        (added,) = classes.listed(project)
    assert (added.name, added.kind, added.organ) == ("Sour rot", role.kind, role.organ)


def test_the_samples_classes_are_lesions_on_a_leaf(tmp_path, monkeypatch):
    monkeypatch.setattr(sample, "LABELLED", 1)
    monkeypatch.setattr(sample, "UNLABELLED", 0)
    sample.create_project(tmp_path / "p")
    with Project(tmp_path / "p") as project:
        roles = [(each.kind, each.organ) for each in classes.listed(project)]
    assert roles == [(ClassKind.LESION, "vine leaf")] * 3 + [(ClassKind.ORGAN, "vine leaf")]
