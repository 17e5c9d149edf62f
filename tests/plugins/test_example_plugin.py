"""The example in `examples/plugin`, installed from its wheel as a stranger's package would be."""

import json
import os
import subprocess
import sys
from zipfile import ZipFile

from support.factories import contents, spotted, write
from support.paths import ROOT


def test_a_separate_package_adds_a_detector_and_a_format(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT / "examples" / "plugin", check=True, capture_output=True)
    with ZipFile(*tmp_path.glob("*.whl")) as wheel:
        wheel.extractall(tmp_path / "site")

    def orchard(*words):
        command = [sys.executable, ROOT / "main.py", *map(str, words), "--json"]
        env = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
        done = subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    for n, spot in enumerate(spotted(tmp_path / "in", 20)):
        write(tmp_path / "in" / f"vine {n}.boxes", f"{' '.join(map(str, spot))} black rot\n")
    assert orchard("import", "p", "in")["boxes"] == 20
    orchard("export-labels", "p", "out", "--format", "lines")
    orchard("import", "again", "out")
    assert contents(tmp_path / "again") == contents(tmp_path / "p")

    orchard("train", "p", "--detector", "tiny", "--epochs", 150)
    assert orchard("evaluate", "p", 1)["map50"] > 0.8
    orchard("export", "p", 1, "tiny.onnx")
    assert orchard("detect", "tiny.onnx", "in", "--out", "found")["detections"] >= 15
