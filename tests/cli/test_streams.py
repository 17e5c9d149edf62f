"""Closed and full streams, and links that lead to themselves."""

import os
import subprocess
import sys

import pytest
from support.factories import orchard

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")


@pytest.mark.parametrize(
    ("words", "redirection", "status", "said"),
    [
        ("--help", ">&-", 0, ""),
        ("--help", "", 0, ""),
        ("--help", ">/dev/full", 2, "The output cannot be printed"),
        ("", ">&- <&-", 0, ""),
        ("wrong words --json", "", 2, "Argument COMMAND"),
        ("wrong words --json", ">/dev/full 2>/dev/full", 2, ""),
        ("wrong words", "2>&-", 2, ""),
    ],
)
def test_a_closed_or_full_stream_gives_no_traceback(words, redirection, status, said):
    """Unless it is redirected, stdout is a pipe whose reader has left."""
    reader, writer = os.pipe()
    os.close(reader)
    script = "import sys; from workbench.cli import main; sys.exit(main())"
    unset = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM", "PYTHONUNBUFFERED")
    ended = subprocess.run(
        ["sh", "-c", f'exec "$0" -c "$1" {words} {redirection}', sys.executable, script],
        env={name: value for name, value in os.environ.items() if name not in unset},
        stdout=writer,
        stderr=subprocess.PIPE,
        text=True,
    )
    os.close(writer)
    assert ended.returncode == status
    assert ended.stderr.startswith(said)
    assert len(ended.stderr.splitlines()) == bool(said)


@pytest.mark.parametrize(
    "words",
    [
        "runs loop",
        "sample loop/below",
        "import p loop",
        "import p gone/../loop",
        "detect m.onnx . --out loop",
        "train p --weights loop",
    ],
)
def test_a_link_to_itself_is_explained(tmp_path, monkeypatch, words):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "loop").symlink_to("loop")
    assert "leads back to itself" in orchard(*words.split(), status=2)["error"]
