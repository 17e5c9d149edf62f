"""Every text for people goes through gettext."""

import json
import os
import re
import subprocess
import sys

import pytest
from support import messages
from support.factories import yolo_set
from support.paths import ROOT

_KEYS = r"(Ctrl|Shift|Alt)(\+\S+)?|Esc|Return|Enter|Space|Del|Backspace|Left|Right|Up|(Pg)?Down"
_NAMES = (
    r"Orchard Workbench|GFCD-YOLOXS|FTR-YOLO|gfcd-yoloxs|ResNet-\d+|DINOv2\S*|MobileNetV3"
    r"|Faster R-CNN|RetinaNet|Pascal VOC|labelme"
)
_THE_USERS_OWN = r"rot|mildew|\S*[/\\]\S*|\S+\.(jpg|txt|onnx|html|db)"
_TYPED_IN_COMMANDS = r"object  |adamw|sgd|backbone own, .*|flip 0\.5, .*|orchard \w+ .*"
"""A class's kind as `--set` takes it, a recipe's values as its record names them, and commands."""
_EXEMPT = "|".join([_KEYS, _NAMES, _THE_USERS_OWN, _TYPED_IN_COMMANDS])
NOT_TRANSLATED = re.compile(rf"<[^>]*>|(?<!\w)({_EXEMPT})(?!\w)")


def test_the_source_has_no_sentence_outside_gettext():
    assert list(messages.faults(messages.SOURCES)) == []


def test_a_bare_sentence_and_a_glued_one_are_found(tmp_path):
    file = tmp_path / "page.py"
    file.write_text('label("No photos yet")\nlabel(tr("Found ") + tr(f"{n} boxes"))\ntr("Fine.")')
    assert len(list(messages.faults([file]))) == 3


@pytest.mark.slow
def test_in_a_pseudo_locale_the_commands_and_the_window_show_no_english(trained, tmp_path):
    environment = os.environ | messages.write_pseudo_locale(tmp_path / "locale")
    photos = yolo_set(tmp_path / "3", 4, first=12)
    command = [sys.executable, "-m", "support.text_tour", trained, photos, tmp_path]
    subprocess.run(command, cwd=ROOT / "tests", env=environment | {"PYTHONUTF8": "1"}, check=True)
    texts = json.loads((tmp_path / "texts.json").read_bytes())
    assert len(texts) > 400
    assert [text for text in texts if re.search("[a-z]{3}", NOT_TRANSLATED.sub("", text))] == []
