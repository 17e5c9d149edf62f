"""The example in `examples/plugin`, installed from its wheel as a stranger's package would be."""

import json
import os
import subprocess
import sys
from importlib.metadata import distribution
from zipfile import ZipFile

import pytest
from support.factories import contents, write, write_spotted_photos
from support.paths import ROOT


def install_example(site):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", site.parent]
    subprocess.run(build, cwd=ROOT / "examples" / "plugin", check=True, capture_output=True)
    with ZipFile(*site.parent.glob("*.whl")) as wheel:
        wheel.extractall(site)


def remove_built_in_detectors(site):
    """The program's metadata is shadowed by a copy without them, and their code cannot load."""
    program = distribution("orchard-workbench")
    shadow = site / f"orchard_workbench-{program.version}.dist-info"
    formats = program.entry_points.select(group="workbench.formats")
    lines = ["[workbench.formats]", *(f"{entry.name} = {entry.value}" for entry in formats)]
    write(shadow / "entry_points.txt", "\n".join(lines))
    write(shadow / "METADATA", program.read_text("METADATA"))
    blocker = "import sys; sys.modules['workbench_plugins.detectors'] = None"
    write(site / "sitecustomize.py", blocker)


@pytest.mark.slow
def test_the_whole_loop_works_with_the_example_as_the_only_detector(tmp_path):
    install_example(tmp_path / "site")
    remove_built_in_detectors(tmp_path / "site")
    paths = filter(None, [str(tmp_path / "site"), os.environ.get("PYTHONPATH")])
    env = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}

    def orchard(*words):
        command = [sys.executable, ROOT / "main.py", *map(str, words), "--json"]
        done = subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        assert "did not load" not in done.stderr
        return json.loads(done.stdout)

    for n, spot in enumerate(write_spotted_photos(tmp_path / "in", 20)):
        write(tmp_path / "in" / f"vine {n}.boxes", f"{' '.join(map(str, spot))} black rot\n")
    assert orchard("import", "p", "in")["boxes"] == 20
    orchard("export-labels", "p", "out", "--format", "lines")
    orchard("import", "again", "out")
    assert contents(tmp_path / "again") == contents(tmp_path / "p")
    orchard("check", "p")

    assert orchard("train", "p", "--epochs", 150)["detector"] == "tiny"
    assert orchard("evaluate", "p", 1)["map50"] > 0.8
    orchard("export", "p", 1, "tiny.onnx")
    assert orchard("detect", "tiny.onnx", "in", "--out", "found")["detections"] >= 15
